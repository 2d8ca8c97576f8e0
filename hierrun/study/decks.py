"""Find the main decks of a folder, each of which is a job."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from hierrun.describe import declared
from hierrun.errors import InputError
from hierrun.files.folders import files_in
from hierrun.jobs.frames import typed_table
from hierrun.jobs.solvers import Solvers
from hierrun.solvers import Deck, registry
from hierrun.solvers.read import read_source
from hierrun.solvers.source import Source

_NO_ANALYSIS = "It asks for no analysis, and no other deck includes it."


def decks_in(
    place: Path, solvers: Solvers, upload: Path | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """A job for each main deck, named by its path, and the decks' warnings.

    `place` is a folder or one file. A deck that cannot be read has an `error`.
    No file outside the folder of an `upload` is opened.
    """
    found = dict(sorted(_main_decks(_candidates(place, solvers), upload)))
    decks = {path: deck for path, deck in found.items() if isinstance(deck, Deck)}
    solvable = {deck.solver for deck in decks.values() if deck.parameters.get("analysis")}
    # Solvers name their output after the deck, and some of it has another solver's deck suffix.
    stems = {path.with_suffix("") for path in decks}
    jobs, warnings = [], []
    for path, deck in found.items():
        job = _named(_case_folder(path) or path, place)
        if isinstance(deck, str):
            if path.with_suffix("") not in stems:
                jobs.append(job | {"error": deck})
        elif deck.solver in solvable and not deck.parameters.get("analysis"):
            jobs.append(job | {"error": _NO_ANALYSIS})
        else:
            jobs.append(declared({"solver": deck.solver, **deck.parameters}, solvers) | job)
            warnings += deck.warnings
    return typed_table(pd.DataFrame(jobs), solvers), warnings


def _candidates(place: Path, solvers: Solvers) -> list[Path]:
    """The files that may be main decks, the likeliest first."""
    files = files_in(place) if place.is_dir() else [place]
    cases = {folder: path for path in files if (folder := _case_folder(path))}
    endings = tuple(end for config in solvers.values() for end in config.recognise.deck_suffixes)
    decks = [
        path
        for path in files
        if path.name.lower().endswith(endings) and cases.keys().isdisjoint(path.parents)
    ]
    readers = registry.solvers().values()
    return [*cases.values(), *sorted(decks, key=lambda p: max(each.rank(p) for each in readers))]


def _main_decks(paths: list[Path], upload: Path | None) -> Iterator[tuple[Path, Deck | str]]:
    """Each file that no other includes, with its deck or why it has none."""
    read: dict[Path, Deck | str] = {}
    included: set[Path] = set()
    for path in paths:
        if path.resolve() in included:
            continue
        try:
            source = Source(path, upload)
            read[path] = read_source(source)
        except (InputError, OSError) as error:
            read[path] = str(error)
        else:
            included |= source.files - {path.resolve()}
    return ((path, deck) for path, deck in read.items() if path.resolve() not in included)


def _case_folder(path: Path) -> Path | None:
    """The case of which this is the main file, for solvers whose deck is a folder."""
    for solver in registry.solvers().values():
        if solver.case_file and path.match(solver.case_file):
            return path.parents[len(Path(solver.case_file).parts) - 1]
    return None


def _named(deck: Path, place: Path) -> dict[str, Any]:
    label = deck.resolve().name if deck == place else deck.relative_to(place).as_posix()
    return {"job_id": label, "name": Path(label).stem, "deck": str(deck.absolute())}
