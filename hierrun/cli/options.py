"""Options that several commands share."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun.cli import output
from hierrun.errors import InputError
from hierrun.files.atomic import check_writable
from hierrun.models.edges import checked_edges
from hierrun.models.limits import MAX_SEED
from hierrun.predictor.runtime import DEFAULT_RISK, RISK_RANGE

if TYPE_CHECKING:
    # For the commands' signatures. Its module loads pandas, which `--help` must not.
    from hierrun.history import ReadOptions as ReadOptions
    from hierrun.predictor.soft import Outlived as Outlived

EXISTING_PATH = click.Path(exists=True, path_type=Path)


class OutputFile(click.ParamType):  # type: ignore[type-arg]  # Generic only in newer Click.
    """A file to write. A hopeless destination is refused before the work starts."""

    name = "file"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> Path:
        path = Path(str(value))
        check_writable(path)
        return path


def refuse_to_overwrite(out: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, or over a history inside an input folder."""
    if not (out and out.exists()):
        return
    if any(out.samefile(path) or _is_history_in(path, out) for path in inputs):
        raise InputError(f"{out} is also an input, and would be lost. Write to another file.")


def _is_history_in(folder: Path, file: Path) -> bool:
    """An earlier model or report may lie in the folder too, and may be replaced."""
    if not (file.is_file() and file.resolve().is_relative_to(folder.resolve())):
        return False
    from hierrun.files.archive import has_manifest
    from hierrun.history import read_history
    from hierrun.jobs.table import has_finished

    try:
        return not has_manifest(file) and bool(has_finished(read_history([file]).jobs).any())
    except InputError:
        return False


class OutputTable(OutputFile):
    """A table to write, whose suffix names a format that hierrun knows."""

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> Path:
        from hierrun.files.export import check_suffix

        check_suffix(Path(str(value)))
        return super().convert(value, param, ctx)


class Finite(click.FloatRange):
    """A finite number in a range. Click's own check lets NaN through."""

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class Thresholds(click.ParamType):  # type: ignore[type-arg]
    """A way to find the class edges, or the edges themselves in seconds."""

    name = "kmeans|balanced|SECONDS,..."
    _METHODS = ("kmeans", "balanced", "kmeans-constrained")

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> str | tuple[float, ...]:
        text = str(value).strip().lower()
        if text in self._METHODS:
            return text
        try:
            return checked_edges(map(float, text.split(",")))
        except InputError as error:
            self.fail(str(error))
        except ValueError:
            self.fail(f"give {', '.join(self._METHODS)}, or seconds such as 480,960,1800.")

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name


class ManyHistories(click.Command):
    """Lets `--history` take several files, as a shell's `*` gives them.

    Not while the command's own file may be still to come: it would be taken for a history.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_files = any(isinstance(param, click.Argument) for param in self.params)
        if takes_files and args and args[0].startswith("-"):
            return super().parse_args(ctx, args)
        spread: list[str] = []
        for arg in args:
            if spread[-2:-1] == ["--history"] and not arg.startswith("-"):
                spread.append("--history")
            spread.append(arg)
        return super().parse_args(ctx, spread)


def choice(flag: str, names: Sequence[str], text: str) -> Callable[[Any], Any]:
    """An option that takes one of the names. The first is the default."""
    kind = click.Choice(names, case_sensitive=False)
    return click.option(flag, type=kind, default=names[0], show_default=True, help=text)


def count(flag: str, default: int, most: int | None, text: str) -> Callable[[Any], Any]:
    """An option that takes a whole number, from 1 to `most`."""
    kind = click.IntRange(1, most)
    return click.option(flag, type=kind, default=default, show_default=True, help=text)


def cluster(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--cluster`, and runs the whole command inside the connection."""

    @click.option("--cluster", metavar="ADDRESS", help="Fit on the workers of this Dask scheduler.")
    @functools.wraps(command)
    def connected(cluster: str | None, **arguments: object) -> None:
        from hierrun.models.workers import on_cluster

        with on_cluster(cluster, output.warn) if cluster else nullcontext():
            command(**arguments)

    return connected


files = click.argument("files", nargs=-1, required=True, type=EXISTING_PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
seed = click.option(
    "--seed", type=click.IntRange(0, MAX_SEED), default=0, help="Seed for all randomness."
)
workers = click.option(
    "--jobs", "workers", type=click.IntRange(1), help="Processes to use.  [default: every core]"
)
report = click.option(
    "--report", type=OutputFile(), metavar="FILE.html", help="Write a self-contained HTML report."
)
history = click.option(
    "--history", multiple=True, type=EXISTING_PATH, metavar="FILE...", help="The site's history."
)
predictions = click.option(
    "--predictions", type=OutputTable(), metavar="FILE.csv", help="Write a row for each tested job."
)
model = click.option(
    "--model",
    "model_path",
    type=click.Path(path_type=Path),
    envvar="HIERRUN_MODEL",
    metavar="MODEL",
    help="A bundle from hierrun train.  [default: $HIERRUN_MODEL]",
)
fresh_history = click.option(
    "--history",
    multiple=True,
    type=EXISTING_PATH,
    metavar="FILE...",
    help="Jobs that started or ended since the model was trained.",
)
only_solver = click.option(
    "--solver",
    default="generic",
    callback=lambda ctx, param, name: "generic" if name.lower() == "all" else name,
    help="Only this solver's jobs.  [default: all jobs]",
)
risk = click.option(
    "--risk",
    type=Finite(*RISK_RANGE),
    default=DEFAULT_RISK,
    show_default=True,
    help="The share of jobs for which the advised request may be too small.",
)
user = click.option("--user", help="Who submits.  [default: the login name]")
time = click.option("--time", "time_text", metavar="WHEN", help="As of when.  [default: now]")
thresholds = click.option(
    "--thresholds", type=Thresholds(), help="Class edges.  [default: the quartiles]"
)
outlived = choice(
    "--outlived",
    ["request", "extend"],
    "What becomes of a soft walltime that a job outlives: the request, which needs hierrun revise "
    "in cron, or OpenPBS's own extension.",
)
token_file = click.option(
    "--token-file",
    type=click.Path(path_type=Path),
    envvar="HIERRUN_TOKEN_FILE",
    metavar="FILE",
    help="Holds the server's token.  [default: $HIERRUN_TOKEN_FILE]",
)
queue = click.option(
    "--queue",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="What is queued and running now, from qstat -f or squeue. It sharpens the wait.",
)
records = click.option(
    "--records",
    type=click.Path(path_type=Path),
    envvar="HIERRUN_RECORDS",
    metavar="DIR",
    help="Where records go.  [default: $HIERRUN_RECORDS, or ~/.local/state/hierrun/records]",
)
