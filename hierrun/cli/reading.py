"""The flags of every command that reads a history."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun.cli.output import warn
from hierrun.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from hierrun.jobs.reading.source import ReadOptions


def _pairs(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in given]
    if not all(key.strip() and value.strip() for key, _, value in pairs):
        raise click.BadParameter(f"write it as {param.metavar}.")
    return {key.strip(): value.strip() for key, _, value in pairs}


_FLAGS = [
    click.option(
        "--timezone", metavar="ZONE", help="Zone of times that name none, such as Europe/Rome."
    ),
    click.option(
        "--map",
        "column_map",
        multiple=True,
        callback=_pairs,
        metavar="COLUMN=HEADING",
        help="Where a table holds a column, such as runtime_s=Dauer. Repeatable.",
    ),
    click.option(
        "--unit",
        "units",
        multiple=True,
        callback=_pairs,
        metavar="COLUMN=UNIT",
        help="Unit of a column's bare numbers, such as runtime=min. Repeatable.",
    ),
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"]),
        help="How to read a date such as 03/04/2025.",
    ),
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="The decimal mark, where 1,500 could be either number.",
    ),
    click.option("--fields", metavar="NAME,...", help="Column names of a file without a header."),
    click.option(
        "--solver-configs",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="Your site's solver configs.  [default: $HIERRUN_SOLVERS]",
    ),
]


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command's function, which gets them as one `read_options` argument."""

    @functools.wraps(command)
    def with_read_options(*args: Any, **given: Any) -> Any:
        from hierrun.jobs.reading.source import ReadOptions
        from hierrun.jobs.solvers import load_solvers

        fields = given.pop("fields")
        read_options = ReadOptions(
            timezone=given.pop("timezone"),
            columns=given.pop("column_map"),
            units=given.pop("units"),
            date_order=given.pop("date_order"),
            decimal=given.pop("decimal"),
            fields=tuple(name.strip() for name in fields.split(",")) if fields else (),
            solvers=load_solvers(given.pop("solver_configs")),
        )
        return command(*args, read_options=read_options, **given)

    for flag in reversed(_FLAGS):
        flag(with_read_options)
    return with_read_options


def read_jobs(
    paths: Sequence[Path], read_options: "ReadOptions", *, is_own: bool = False
) -> "pd.DataFrame":
    """The job table. How it was read, and what was skipped or assumed, goes to standard error.

    The headings of a table that `is_own`, written by hierrun for this use, need no explaining.
    """
    from hierrun.history import read_history

    reading = read_history(paths, read_options)
    for warning in (*([] if is_own else reading.mapping()), *reading.warnings()):
        warn(warning)
    return reading.jobs


def read_some_jobs(paths: Sequence[Path], read_options: "ReadOptions") -> "pd.DataFrame":
    """For commands that learn. An empty queue is news, but an empty history is a mistake."""
    jobs = read_jobs(paths, read_options)
    if jobs.empty:
        raise InputError(f"{', '.join(map(str, paths))}: no jobs. Export a longer period.")
    return jobs
