"""`hierrun workflow`: runtime, memory and disk for the tasks of a workflow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun.cli import options
from hierrun.cli.output import print_json, progress_bar, show, table, warn
from hierrun.display import counted
from hierrun.errors import InputError
from hierrun.storage.atomic import write_text

if TYPE_CHECKING:
    import pandas as pd

    from hierrun.workflow.model import WorkflowModel
    from hierrun.workflow.target import Settings, TargetModel
    from hierrun.workflow.tasks import History

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_MOST_TASKS_SHOWN = 20


@dataclass
class _Runs:
    """The options that every subcommand has: which runs to read, and how to learn from them."""

    traces: tuple[Path, ...]
    joins: tuple[str, ...]
    hardware: tuple[Path, ...]
    work_dir: Path | None
    processes: tuple[str, ...]
    inputs: str
    method: str
    seed: int
    workers: int | None

    @cached_property
    def history(self) -> "History":
        from hierrun.workflow.tasks import check_processes

        if not self.traces:
            raise click.UsageError("Give a trace, a benchmark file or a folder of them.")
        history = self.read(self.traces)
        check_processes(self.processes, (task.process for task in history.tasks))
        if self.processes:
            history.tasks = [task for task in history.tasks if task.process in self.processes]
        warn("\n".join([history.summary(), *history.warnings()]))
        return history

    @property
    def settings(self) -> "Settings":
        from hierrun.workflow.target import Settings

        return Settings(self.method, self.inputs.lower().replace(",", " ").split(), self.seed)

    def read(self, paths: tuple[Path, ...]) -> "History":
        from hierrun.workflow.reading import ReadOptions, read_tasks

        return read_tasks(paths, ReadOptions(self.joins, self.hardware, self.work_dir))

    def model(self, path: Path | None) -> "WorkflowModel":
        from hierrun.workflow.model import WorkflowModel
        from hierrun.workflow.tasks import check_processes

        if path is None:
            return WorkflowModel.train(self.history, self.settings, self.workers)
        if self.inputs or self.method != "trees":
            raise click.UsageError("--inputs and --method were settled when --model was trained.")
        model = WorkflowModel.load(path)
        check_processes(self.processes, model.processes)
        wanted = self.processes or model.processes
        return replace(model, targets=[each for each in model.targets if each.process in wanted])

    def check_not_read(self, *outputs: Path | None) -> None:
        read = {path.resolve() for path in (*self.traces, *self.hardware)}
        if clash := next((path for path in outputs if path and path.resolve() in read), None):
            raise InputError(f"{clash} is one of the inputs. Write to another file.")


_RUN_OPTIONS = [
    click.argument("traces", metavar="TRACE...", nargs=-1, type=options.EXISTING_PATH),
    click.option(
        "--join",
        "joins",
        multiple=True,
        metavar="PROCESS:KEY",
        help="Give each task the inputs of PROCESS's task with the same KEY.",
    ),
    click.option(
        "--hardware", multiple=True, type=_FILE, help="Benchmarks to join to tasks by node_type."
    ),
    click.option(
        "--work-dir",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Nextflow's work folder, if the trace does not lead to it.",
    ),
    click.option("--process", "processes", multiple=True, help="Only this process."),
    click.option("--inputs", default="", metavar="KEY,...", help="Learn from only these inputs."),
    click.option(
        "--method",
        type=click.Choice(["trees", "network", "forest"]),
        default="trees",
        show_default=True,
        help="network and forest are the paper's.",
    ),
    options.seed,
    options.workers,
    options.as_json,
]


def _with_runs(function: Callable[..., None]) -> Callable[..., None]:
    @wraps(function)
    def gathered(**values: Any) -> None:
        function(_Runs(**{name: values.pop(name) for name in _Runs.__annotations__}), **values)

    decorated: Callable[..., None] = gathered
    for option in reversed(_RUN_OPTIONS):
        decorated = option(decorated)
    return decorated


def _pairs(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        key, _, value = (part.strip() for part in text.partition("="))
        if not key or not value:
            raise click.BadParameter(f"{text!r}. Write KEY=VALUE, like elements=120000.")
        pairs[key.lower()] = value
    return pairs


_model = click.option("--model", "saved", type=_FILE, help="A model that `train` saved.")
_set = click.option(
    "--set",
    "given",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="An input of the coming run.",
)


@click.group("workflow")
def command() -> None:
    """Predict runtime, memory and disk for workflow tasks.

    A TRACE is a Nextflow trace, a Snakemake benchmark file, a table of tasks, or a folder of them.
    """


@command.command("eval")
@_with_runs
@click.option(
    "--test",
    multiple=True,
    type=options.EXISTING_PATH,
    help="Score on these runs instead of by cross-validation.",
)
@click.option("--paper", is_flag=True, help="Also score the paper's network and forest (slow).")
@options.report
def evaluate(
    runs: _Runs, as_json: bool, test: tuple[Path, ...], paper: bool, report: Path | None
) -> None:
    """Score the models on tasks that they have not seen."""
    from hierrun.workflow import evaluation, wording

    runs.check_not_read(report)
    history, unseen = runs.history, runs.read(test) if test else None
    with progress_bar("Scoring") as progress:
        result = evaluation.evaluate(
            history,
            runs.settings,
            test=unseen,
            paper=paper,
            workers=runs.workers,
            progress=progress,
        )
    if unseen:
        warn("\n".join([f"To test: {unseen.summary()}", *unseen.warnings()]))
    if report:
        from hierrun.plots import workflow as plots

        write_text(report, plots.report(result, [history.summary()]))
    if as_json:
        targets = [trial.as_json() for trial in result.trials]
        bounds = [_described(target) for target in result.bounds]
        scores = {"protocol": result.protocol, "targets": targets, "bounds": bounds}
        return print_json({"tasks": history.counts(), **scores})
    if result.bounds:
        show(table(*wording.target_rows(result.bounds), left=3), "")
    if result.trials:
        show(table(*wording.score_rows(result), left=3), "", wording.SCORES_EXPLAINED, "")
    return show(wording.verdict(result))


@command.command()
@_with_runs
@click.option("--out", type=options.OutputFile(), default="workflow-model.zip", show_default=True)
@click.option(
    "--table",
    "merged",
    type=options.OutputFile(),
    metavar="FILE.csv",
    help="Also write the merged tasks with their inputs, which outlasts the work folders.",
)
def train(runs: _Runs, as_json: bool, out: Path, merged: Path | None) -> None:
    """Fit a model, or a simple bound, for each resource of each process."""
    from hierrun.storage.tables import write_table
    from hierrun.workflow import wording

    runs.check_not_read(out, merged)
    if merged and merged.suffix.lower() not in (".csv", ".tsv"):
        raise InputError(f"Cannot write the tasks to {merged}. End the name in .csv or .tsv.")
    model = runs.model(None)
    model.save(out)
    if merged:
        write_table(runs.history.table(), merged)
    if as_json:
        targets = [_described(target) for target in model.targets]
        print_json({"model": str(out), "tasks": runs.history.counts(), "targets": targets})
    else:
        show(table(*wording.target_rows(model.targets), left=3), "", f"Saved {out}.")


@command.command()
@_with_runs
@_model
@_set
@click.option(
    "--out", type=options.OutputFile(), metavar="FILE.csv", help="Write a row for each task."
)
def predict(
    runs: _Runs, as_json: bool, saved: Path | None, given: dict[str, str], out: Path | None
) -> None:
    """Predict tasks, and flag those that finished far outside their interval.

    With --set, predict a new task of each process. Otherwise predict the tasks in TRACE: by
    --model, or else each from the others.
    """
    from hierrun.storage.tables import check_suffix, write_table
    from hierrun.workflow import prediction

    runs.check_not_read(out)
    if out:
        check_suffix(out)
    if given and saved and runs.traces:
        raise click.UsageError("With --model, give either TRACE or --set, not both.")
    if given or not runs.traces:
        rows = prediction.predict_inputs(runs.model(saved), given)
    elif saved:
        rows = prediction.predict_tasks(runs.model(saved), runs.history.tasks)
    else:
        rows = prediction.review(runs.history, runs.settings, runs.workers)
    if out:
        write_table(rows, out)
    if as_json:
        print_json({"predictions": rows.to_dict("records")})
    else:
        _show_predictions(rows)


@command.command()
@_with_runs
@_model
@_set
@click.option(
    "--engine",
    type=click.Choice(["nextflow", "snakemake"]),
    help="[default: the one that made the runs]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The Nextflow config, or the Snakemake profile's folder.  [default: print it]",
)
def config(
    runs: _Runs,
    as_json: bool,
    saved: Path | None,
    given: dict[str, str],
    engine: str | None,
    out: Path | None,
) -> None:
    """Write a request for each process, which grows on retry."""
    from hierrun.workflow.configs import configure

    runs.check_not_read(out)
    if saved and runs.traces:
        raise click.UsageError("Give either TRACE or --model, not both.")
    result = configure(runs.model(saved), given, engine)
    for warning in result.warnings:
        warn(warning)
    if out:
        warn(f"Wrote {result.save(out)}. Use it with: {result.usage(out)}")
    if as_json:
        requests = [request.as_json() for request in result.requests]
        print_json({"engine": result.engine, "requests": requests, "config": result.text})
    elif not out:
        click.echo(result.text, nl=False)


def _described(target: "TargetModel") -> dict[str, Any]:
    return {
        "process": target.process,
        "resource": target.resource.name,
        "tasks": target.usage.tasks,
        "basis": target.basis,
        "inputs": target.input_names,
        f"bound_{target.resource.suffix}": None if target.regression else target.bound,
    }


def _show_predictions(rows: "pd.DataFrame") -> None:
    from hierrun.workflow import wording

    show(table(*wording.prediction_rows(rows.head(_MOST_TASKS_SHOWN)), left=3))
    if (hidden := len(rows) - _MOST_TASKS_SHOWN) > 0:
        show(f"... and {counted(hidden, 'more task')}. --out or --json gives them all.")
    for caution in wording.cautions(rows):
        warn(caution)
    if rows["flag"].notna().any():
        show("", table(*wording.flag_rows(rows), left=3))
    elif rows["runtime_s"].notna().any():
        show("", "No finished task was far outside its interval.")
