"""Options that several commands share."""

import itertools
import math
from collections.abc import Iterable
from pathlib import Path

import click

from hierrun.errors import InputError
from hierrun.runtime import DEFAULT_RISK, RISK_RANGE
from hierrun.storage.atomic import check_writable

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
    if out and out.exists() and any(out.samefile(path) for path in inputs):
        raise InputError(f"{out} is also an input, and would be lost. Write to another file.")


class OutputTable(OutputFile):
    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> Path:
        from hierrun.storage.tables import check_suffix

        check_suffix(Path(str(value)))
        return super().convert(value, param, ctx)


class Thresholds(click.ParamType):  # type: ignore[type-arg]
    """A way to find the class edges, or the edges themselves in seconds."""

    name = "kmeans|balanced|SECONDS,..."
    _METHODS = ("kmeans", "balanced", "kmeans-constrained")
    _MOST_EDGES = 15

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> str | tuple[float, ...]:
        text = str(value).strip().lower()
        if text in self._METHODS:
            return text
        try:
            edges = tuple(float(edge) for edge in text.split(","))
        except ValueError:
            self.fail(f"give {', '.join(self._METHODS)}, or seconds such as 480,960,1800.")
        rising = all(low < high for low, high in itertools.pairwise((0, *edges, math.inf)))
        if not rising or len(edges) > self._MOST_EDGES:
            self.fail(f"give up to {self._MOST_EDGES} edges in seconds, above 0 and rising.")
        return edges

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name


class ManyHistories(click.Command):
    """Lets `--history` take several files, as a shell's `*` gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for arg in args:
            if spread[-2:-1] == ["--history"] and not arg.startswith("-"):
                spread.append("--history")
            spread.append(arg)
        return super().parse_args(ctx, spread)


def _use_cluster(ctx: click.Context, param: click.Parameter, address: str | None) -> None:
    if address:
        from hierrun.models.workers import on_cluster

        ctx.with_resource(on_cluster(address))


cluster = click.option(
    "--cluster",
    metavar="ADDRESS",
    expose_value=False,
    callback=_use_cluster,
    help="Fit on the workers of this Dask scheduler.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Seed for all randomness."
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
risk = click.option(
    "--risk",
    type=click.FloatRange(*RISK_RANGE),
    default=DEFAULT_RISK,
    show_default=True,
    help="The share of jobs for which the advised request may be too small.",
)
user = click.option("--user", help="Who submits.  [default: the login name]")
time = click.option("--time", "time_text", metavar="WHEN", help="As of when.  [default: now]")
thresholds = click.option(
    "--thresholds", type=Thresholds(), help="Class edges.  [default: the quartiles]"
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
