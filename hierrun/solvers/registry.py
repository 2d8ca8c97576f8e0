"""What hierrun must know of a solver, and the solvers that it knows: one for each folder here."""

import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import hierrun.solvers
from hierrun.solvers.deck import Deck, Parameters
from hierrun.solvers.logs import Outcome
from hierrun.solvers.source import Source

_BANNER_BYTES = 20_000
_NOTHING = "(?!)"  # A pattern that never matches.


@dataclass(frozen=True)
class Solver:
    """The `SOLVER` of a folder. The folder, and the solver's config, have the solver's name.

    A solver whose decks, or whose logs, are not read leaves out the fields for them.
    """

    read_deck: Callable[[Source], Parameters] = lambda _: {}
    # How some line of its decks, and of no other language's, begins. Verbose, in any case.
    deck_mark: str = _NOTHING
    # What follows a run's name in the name of its deck, the likeliest first.
    deck_endings: tuple[str, ...] = ()
    # Endings that prove a file to be a deck, so that one without a log is worth reporting.
    sure_deck_endings: tuple[str, ...] = ()
    # Endings of its models that are not text. Their parameters have to be typed in.
    binary_deck_endings: tuple[str, ...] = ()
    # Takes the text of each log of a run, by its ending. None says that they are not of a solve.
    read_logs: Callable[[dict[str, str]], Outcome | None] = lambda _: None
    # A log's whole file name, in any case. Two groups take part in a match: the run's name, and
    # the ending. Either may be empty, as in `()(messag)|(.+)(\.out)`.
    log_name: str = _NOTHING
    # The whole names of logs that tell of every run in their folder, such as the mesher's.
    # `read_logs` gets them too, by their names in lower case.
    shared_log_name: str = _NOTHING
    # How a line near the top of a log begins. Verbose.
    log_banner: str = _NOTHING
    # For a log whose banner is gone, or is that of a version not seen here.
    log_closing: str = _NOTHING
    # Where a run changes its own deck, this finds what the run began with, in place of `read_deck`.
    # It takes the logs' texts too, and has the last word.
    read_past_deck: Callable[[Source, dict[str, str]], Parameters] | None = None
    # Suffixes that prove a file to be a result, and not a deck.
    result_suffixes: tuple[str, ...] = ()
    # Where the deck is a folder, the path within it of the file that stands for it.
    case_file: str | None = None
    # Where several files of a deck lead to each other, the one of lowest rank is the main one.
    rank: Callable[[Path], int] = lambda _: 0
    # A dialect shares another solver's mark, and has a reader that tells their decks apart.
    dialect_of: str | None = None
    read_either: Callable[[Source], Deck] | None = None


def late(package: str, reader: str) -> Callable[..., Any]:
    """A reader such as `log:read_logs`, imported when it is called. A job needs one solver's."""
    return lambda *given: pkgutil.resolve_name(f"{package}.{reader}")(*given)


@cache
def solvers() -> dict[str, Solver]:
    """Each folder's solver, by name."""
    modules = pkgutil.iter_modules(hierrun.solvers.__path__)
    folders = (module.name for module in modules if module.ispkg)
    return {name: import_module(f"hierrun.solvers.{name}").SOLVER for name in sorted(folders)}


def banner_solver(text: str) -> str | None:
    """The solver whose output begins like this."""
    banners = line_start({name: solver.log_banner for name, solver in solvers().items()})
    banner = banners.search(text, 0, _BANNER_BYTES)
    return banner.lastgroup if banner else None


def line_start(patterns: Mapping[str, str], flags: int = 0) -> re.Pattern[str]:
    """A search for a line that begins like any of the patterns. `lastgroup` names which."""
    either = "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())
    return re.compile(rf"\n[ \t]*+(?:{either})", re.X | re.M | flags)
