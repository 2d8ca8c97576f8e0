"""Results go to standard output; progress and warnings go to standard error."""

import json
import math
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import click

from hierrun.display import Table

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from hierrun.models.workers import Workers


def console(*, stderr: bool = False) -> "Console":
    """A console to print on. Markup is off, so that users' text stays text."""
    from rich.console import Console

    terminal = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = max(terminal.width, 120)
    return terminal


def show(*parts: "RenderableType | Table") -> None:
    for part in parts:
        if isinstance(part, str):
            print(part, flush=True)
        elif isinstance(part, Table):
            console().print(table(part.headings, part.rows, left=part.text_columns))
        else:
            console().print(part)


def takes_styles(descriptor: int) -> bool:
    """Whether this stream is a terminal, and its user has not turned colours off."""
    is_off = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return os.isatty(descriptor) and not is_off


def warn(message: str) -> None:
    click.echo(message, err=True)


def table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, left: int = 1
) -> "RenderableType":
    """A plain table. The first `left` columns are text, and the rest are numbers."""
    from rich import box
    from rich.table import Table

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, heading in enumerate(headings):
        grid.add_column(heading, justify="left" if position < left else "right", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def print_json(document: object, *, one_line: bool = False) -> None:
    click.echo(json.dumps(_plain(document), indent=None if one_line else 1, allow_nan=False))


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback that takes the steps done and the steps in all."""
    terminal = console(stderr=True)
    if not terminal.is_terminal:
        yield lambda done, total: None
        return
    from rich.progress import Progress

    with Progress(console=terminal, transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def working(description: str, worker_count: int | None) -> Iterator["Workers"]:
    """Yield workers whose progress and warnings reach the terminal."""
    from hierrun.models.workers import Workers

    # A scheduler or `kill` would otherwise end this process alone, and leave the workers running.
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with progress_bar(description) as progress:
            yield Workers(worker_count, progress, warn)
    finally:
        signal.signal(signal.SIGTERM, handler)


def _plain(value: object) -> object:
    """The value in JSON's own types: NaN becomes null, and NumPy's types become Python's."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z") if value == value else None
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
