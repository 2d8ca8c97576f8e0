"""The options that the workflow commands share."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun.cli import options
from hierrun.cli.output import warn, working

if TYPE_CHECKING:
    from hierrun.workflow.model import WorkflowModel
    from hierrun.workflow.target import Settings
    from hierrun.workflow.tasks import History

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@dataclass
class Runs:
    """Which runs to read, and how to learn from them."""

    traces: tuple[Path, ...]
    joins: tuple[str, ...]
    hardware: tuple[Path, ...]
    work_dir: Path | None
    processes: tuple[str, ...]
    inputs: str
    method: str
    seed: int
    workers: int | None

    @property
    def files(self) -> list[Path]:
        return [*self.traces, *self.hardware]

    def skipped(self, path: Path) -> bool:
        """Whether a file lies in a folder of runs, and yet was not read."""
        path = path.resolve()
        is_among = any(path.is_relative_to(trace.resolve()) for trace in self.traces)
        return is_among and path not in self.history.files

    @cached_property
    def history(self) -> "History":
        if not self.traces:
            raise click.UsageError("Give a trace, a benchmark file or a folder of them.")
        history = self.read(self.traces)
        if self.processes:
            history = history.only(self.processes)
        warn("\n".join([history.summary(), *history.warnings()]))
        return history

    @property
    def settings(self) -> "Settings":
        from hierrun.workflow.target import Settings

        return Settings(self.method, self.inputs.lower().replace(",", " ").split(), self.seed)

    def read(self, paths: tuple[Path, ...]) -> "History":
        from hierrun.workflow.reading import ReadOptions, read_tasks

        return read_tasks(paths, ReadOptions(self.joins, self.hardware, self.work_dir))

    def trained(self) -> "WorkflowModel":
        from hierrun.workflow.model import WorkflowModel

        history = self.history
        with working("Fitting", self.workers) as workers:
            return WorkflowModel.train(history, self.settings, workers)

    def loaded(self, path: Path) -> "WorkflowModel":
        from hierrun.workflow.store import load_model

        if self.inputs or self.method != "trees":
            raise click.UsageError("--inputs and --method were settled when --model was trained.")
        model = load_model(path)
        return model.only(self.processes) if self.processes else model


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


def with_runs(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and hand the command a `Runs` in their place. `--json` stays its own."""

    @wraps(function)
    def gathered(**values: Any) -> None:
        function(Runs(**{field.name: values.pop(field.name) for field in fields(Runs)}), **values)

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


saved_model = click.option("--model", "saved", type=_FILE, help="A model that `train` saved.")
coming_inputs = click.option(
    "--set",
    "given",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="An input of the coming run.",
)
