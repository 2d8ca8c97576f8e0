"""Options that several commands share."""

from pathlib import Path

import click

from hierrun.storage.atomic import check_writable

EXISTING_PATH = click.Path(exists=True, path_type=Path)


class OutputFile(click.Path):
    """A file to write. A hopeless destination is refused before the work starts."""

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> Path:  # type: ignore[override]
        path = Path(str(value))
        check_writable(path)
        return path


class ManyHistories(click.Command):
    """Lets `--history` take several files, as a shell's `*` gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for arg in args:
            if spread[-2:-1] == ["--history"] and not arg.startswith("-"):
                spread.append("--history")
            spread.append(arg)
        return super().parse_args(ctx, spread)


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
