"""What a solver's `progress.py` tells of a running job: its rows, and where they will end."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from hierrun.solvers.numbers import positive
from hierrun.solvers.read import read_deck

_Found = TypeVar("_Found")

# For patterns. `float` reads whatever it matches.
NUMBER = r"[-+]?(?:\d{1,20}+(?:\.\d{0,20}+)?|\.\d{1,20}+)(?:[Ee][-+]?0?\d\d?(?!\d))?"


@dataclass(frozen=True)
class Row:
    """One report of progress."""

    simulated: float
    # Seconds on the log's own clock, from any origin.
    clock_s: float | None = None
    # The solver's running count of cycles or iterations; or else those done since the row before.
    cycle: float | None = None
    effort: float = 1
    time_step: float | None = None
    # The load step's number, and the simulated time within it.
    step: int = 0
    step_time: float = 0


@dataclass(frozen=True)
class Course:
    """What lies ahead of a run, by its deck or its log."""

    end: float | None = None
    # Where each step finds its own increments: their lengths, by number.
    periods: Mapping[int, float] = field(default_factory=dict)
    # An implicit run may meet trouble in converging at any time, so its pace says less.
    is_implicit: bool = False
    may_converge_early: bool = False
    # For a log without a clock. A time without a zone is on the clock of the job's machine.
    started: datetime | None = None
    # Where the log's clock is CPU time, the threads that add to it.
    threads: float = 1
    note: str = ""


@dataclass(frozen=True)
class TrailFormat:
    """The `TRAIL` of a solver's `progress.py`. Text has a newline before and after each line."""

    # The names of the solver's own logs. Where runs can share a folder, a group holds the run's.
    log_name: str
    # Finds something that only its logs hold.
    signature: str
    rows: Callable[[str], Iterable[Row]]
    # Takes the log, and what was read of it.
    course: Callable[[Path, str], Course]
    completed: str
    failed: str
    # Finds where a restarted run begins to add to an old log.
    restart: str | None = None


@functools.cache
def trail_formats() -> dict[str, TrailFormat]:
    """The format of each solver that leaves a trail."""
    names = sorted(path.parent.name for path in Path(__file__).parent.glob("*/progress.py"))
    return {name: import_module(f"hierrun.solvers.{name}.progress").TRAIL for name in names}


def once_per_version(read: Callable[[Path], _Found]) -> Callable[[Path], _Found]:
    """Remember what a deck said until it is saved again, since a log is looked at many times."""
    remembered = functools.lru_cache(maxsize=1024)(lambda deck, _saved: read(deck))
    return functools.wraps(read)(lambda deck: remembered(deck, deck.stat().st_mtime_ns))


def deck_number(decks: Iterable[Path], parameter: str) -> float | None:
    """A positive parameter of the first of these decks that exists."""
    deck = next((deck for deck in decks if deck.is_file()), None)
    value = _read_deck(deck).parameters.get(parameter) if deck else None
    return positive(float(value)) if isinstance(value, int | float) else None


def written(path: Path) -> datetime | None:
    """When a file was last written, if it exists."""
    return datetime.fromtimestamp(path.stat().st_mtime).astimezone() if path.is_file() else None


_read_deck = once_per_version(read_deck)
