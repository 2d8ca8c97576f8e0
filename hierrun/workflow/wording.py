"""Results as sentences and tables, for the terminal, the report and the app alike."""

import math
from collections.abc import Iterable

import pandas as pd

from hierrun.display import Table, counted, printable
from hierrun.files.report import listed
from hierrun.workflow.evaluation import Evaluation
from hierrun.workflow.methods import METHODS
from hierrun.workflow.resources import RESOURCES
from hierrun.workflow.target import NO_INPUTS, TargetModel

SCORES_EXPLAINED = (
    "Errors are relative to what a task used. Under is the share of tasks that needed more than "
    "the upper bound. Width is the size of the 95% intervals, and waste what the upper bounds "
    "leave unused, both relative to what the tasks used."
)
NONE_FLAGGED = "No finished task was far outside its interval."
_TEXT_COLUMNS = 3


def percent(share: float) -> str:
    if not math.isfinite(share):
        return "-"
    return f"{share:.1%}" if share < 1 else f"{share:,.0%}" if share < 100 else ">9,999%"


def verdict(evaluation: Evaluation) -> str:
    bounds = f"A simple bound covers {counted(len(evaluation.bounds), 'target')}."
    if any(bound.basis == NO_INPUTS for bound in evaluation.bounds):
        bounds += (
            " Some vary, but have no inputs to predict from: have their tasks print lines like"
            " '#TRACE elements=120000', or run Snakemake with --benchmark-extended."
        )
    if not evaluation.trials:
        return f"There is no model to score. {bounds}"
    scores = [(trial.scores(), trial.method) for trial in evaluation.trials]
    safe = sum(each[method].under_provisioned <= 0.05 for each, method in scores)
    close = sum(each[method].mape < 0.2 for each, method in scores)
    thrifty = sum(each[method].waste < each["largest"].waste for each, method in scores)
    return (
        f"Of {counted(len(scores), 'modelled target')}, scored by {evaluation.split}: "
        f"{safe} with at most 5% of tasks under-provisioned, {close} with a MAPE below 20%, "
        f"{thrifty} with less waste than the largest seen. {bounds}"
    )


def scores_table(evaluation: Evaluation) -> Table:
    rows = []
    for trial in evaluation.trials:
        target = [printable(trial.process), trial.resource.name]
        for method, each in trial.scores().items():
            shares = (
                each.mape,
                each.median_relative_error,
                each.under_provisioned,
                each.interval_width,
            )
            figures = [f"{len(trial.actual):,}", *map(percent, [*shares, each.waste])]
            rows.append([*target, METHODS[method].label, *figures])
            target = ["", ""]
    measures = ["Tasks", "MAPE", "Median error", "Under", "Width", "Waste"]
    return Table(["Process", "Resource", "Method", *measures], rows, _TEXT_COLUMNS)


def targets_table(targets: Iterable[TargetModel]) -> Table:
    rows = [
        [
            printable(target.process),
            target.resource.name,
            printable(_basis(target.basis, target.input_names)),
            f"{target.usage.tasks:,}",
            target.resource.show(target.usage.largest),
            "by task" if target.regression else target.resource.show(target.bound),
        ]
        for target in targets
    ]
    return Table(["Process", "Resource", "Basis", "Tasks", "Largest", "Bound"], rows, _TEXT_COLUMNS)


def predictions_table(predictions: pd.DataFrame) -> Table:
    rows = []
    for task in predictions.to_dict("records"):
        label = task["task"] if task["task"].startswith(task["process"]) else None
        label = printable(label or f"{task['process']} {task['task']}".strip())
        if pd.notna(task["error"]):
            rows.append([label, "", task["error"], "", "", ""])
        for name, resource in RESOURCES.items():
            if pd.notna(basis := task[f"{name}_basis"]):
                low, predicted, high = (resource.show(task[c]) for c in resource.estimate_columns)
                rows.append([label, name, printable(_basis(basis)), predicted, low, high])
                label = ""
    headings = ["Task", "Resource", "Basis", "Predicted", "At least", "At most"]
    return Table(headings, rows, _TEXT_COLUMNS)


def cautions(predictions: pd.DataFrame) -> list[str]:
    unknown = predictions.groupby(["process", "unknown_inputs"]).size().reset_index()
    lines = [
        f"{process}: {names} not given or never seen for {counted(count, 'task')}, "
        "so the interval is wider."
        for process, names, count in unknown.to_numpy()
    ]
    if strangers := sorted(set(predictions.dropna(subset="error")["process"])):
        lines.append(f"Not predicted, for want of measured tasks: {listed(strangers)}.")
    return [printable(line) for line in lines]


def flags_table(predictions: pd.DataFrame) -> Table:
    flagged = predictions.dropna(subset="flag")[["process", "task", "flag"]]
    rows = [[printable(cell) for cell in row] for row in flagged.to_numpy()]
    return Table(["Process", "Task", "Far outside its interval"], rows, _TEXT_COLUMNS)


def _basis(basis: str, inputs: Iterable[str] = ()) -> str:
    label = METHODS[basis].label if basis in METHODS else basis
    return f"{label} on {names}" if (names := ", ".join(inputs)) else label
