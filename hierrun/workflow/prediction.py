"""A row for each task: its intervals and, if it has finished far outside one, a flag."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from hierrun.models.workers import Workers
from hierrun.workflow.evaluation import out_of_fold
from hierrun.workflow.inputs import Floats
from hierrun.workflow.model import WorkflowModel, each_target, usable_targets
from hierrun.workflow.resources import RESOURCES, Resource
from hierrun.workflow.target import MIN_TASKS, Settings, Target, TargetModel
from hierrun.workflow.tasks import History, Inputs, Task, looked_up, needed

# One task in twenty leaves a 95% interval by chance, so a flag takes this factor beyond it.
FAR = 2


def predict_inputs(model: WorkflowModel, given: Inputs) -> pd.DataFrame:
    """A row for each process, for a task with these inputs."""
    inputs = model.checked(given)
    tasks = [Task(process, status="planned", inputs=inputs) for process in model.processes]
    return predict_tasks(model, tasks)


def predict_tasks(model: WorkflowModel, tasks: Sequence[Task]) -> pd.DataFrame:
    inputs = [looked_up(task.inputs, model.lookups) for task in tasks]
    return _table(tasks, inputs, [(target, None) for target in model.targets])


def review(history: History, settings: Settings, workers: Workers | None = None) -> pd.DataFrame:
    """Predict a history from itself. No task is judged by a model that has learnt from it."""
    fitted = each_target(_with_held_out, usable_targets(history, settings), settings, workers)
    return _table(history.tasks, [task.inputs for task in history.tasks], fitted)


def _with_held_out(target: Target, settings: Settings) -> tuple[TargetModel, Floats | None]:
    model = TargetModel.fit(target, settings)
    return model, out_of_fold(target, settings, model.basis) if len(target) > 1 else None


def _table(
    tasks: Sequence[Task],
    inputs: Sequence[Inputs],
    models: Iterable[tuple[TargetModel, Floats | None]],
) -> pd.DataFrame:
    columns = {"process": [task.process for task in tasks], "task": [task.name for task in tasks]}
    table = pd.DataFrame(columns | {"status": [task.status for task in tasks]})
    rows_of = table.groupby("process").indices
    actual = {name: needed(tasks, resource) for name, resource in RESOURCES.items()}
    intervals = {name: np.full((3, len(tasks)), np.nan) for name in RESOURCES}
    bases = {name: np.full(len(tasks), None) for name in RESOURCES}
    unknown: list[tuple[str, ...]] = [()] * len(tasks)
    flags: list[tuple[str, ...]] = [()] * len(tasks)
    for model, held_out in models:
        name = model.resource.name
        rows = np.asarray(rows_of.get(model.process, []), dtype=int)
        bases[name][rows], unseen = model.basis, rows
        if held_out is not None:
            is_measured = ~np.isnan(actual[name][rows])
            intervals[name][:, rows[is_measured]], unseen = held_out, rows[~is_measured]
        intervals[name][:, unseen] = model.interval([inputs[row] for row in unseen])
        gaps = model.unknown_inputs([inputs[row] for row in rows])
        for row, names in zip(rows, gaps, strict=True):
            unknown[row] += tuple(names)
            if model.usage.tasks >= MIN_TASKS:
                flags[row] += _flag(model.resource, actual[name][row], *intervals[name][::2, row])
    for name, resource in RESOURCES.items():
        table[list(resource.estimate_columns)] = intervals[name].T
        table[f"{name}_basis"], table[resource.column] = bases[name], actual[name]
    has_model = table[[f"{name}_basis" for name in RESOURCES]].notna().any(axis=1)
    table["unknown_inputs"] = [", ".join(sorted(set(names))) or None for names in unknown]
    table["flag"] = ["; ".join(found) or None for found in flags]
    table["error"] = [None if known else "no measured task of this process" for known in has_model]
    return table


def _flag(resource: Resource, actual: float, low: float, high: float) -> tuple[str, ...]:
    # A few seconds or megabytes are nobody's concern, whatever the factor.
    slack = resource.least_request / 10
    if actual > max(FAR * high, high + slack):
        return (f"{resource.name} {resource.show(actual)}, far above {resource.show(high)}",)
    if actual < min(low / FAR, low - slack):
        return (f"{resource.name} {resource.show(actual)}, far below {resource.show(low)}",)
    return ()
