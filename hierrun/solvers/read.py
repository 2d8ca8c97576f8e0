"""Hand a deck to the reader of its language."""

from pathlib import Path

from hierrun.errors import InputError, unknown_name
from hierrun.solvers.abaqus import read_abaqus
from hierrun.solvers.adams import read_adams
from hierrun.solvers.deck import Deck
from hierrun.solvers.detect import deck_language
from hierrun.solvers.nastran import read_nastran
from hierrun.solvers.radioss import read_radioss
from hierrun.solvers.source import Source

_LANGUAGES = {
    "nastran": "nastran",
    "optistruct": "nastran",
    "abaqus": "abaqus",
    "radioss": "radioss",
    "adams": "adams",
}
_READERS = {"abaqus": read_abaqus, "radioss": read_radioss, "adams": read_adams}


def read_deck(path: Path, solver: str | None = None, *, confined_to: Path | None = None) -> Deck:
    """Read a deck and its includes. With `confined_to`, no file outside that folder is opened."""
    return read_source(Source(path, confined_to), solver)


def read_source(source: Source, solver: str | None = None) -> Deck:
    if solver is not None and (solver := solver.strip().lower()) not in _LANGUAGES:
        raise unknown_name("deck solver", solver, _LANGUAGES)
    language = deck_language(source.main)
    if solver and _LANGUAGES[solver] != language:
        raise InputError(
            f"{source.main} is written for {language}, not {solver}. "
            f"Leave the solver out, or give a deck for {solver}."
        )
    if language == "nastran":
        return read_nastran(source, solver)
    return Deck(language, _READERS[language](source), source.warnings)
