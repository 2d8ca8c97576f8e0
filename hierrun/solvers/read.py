"""Tell a deck's language, hand the deck to its solver's reader, and find a folder's main deck."""

import re
from contextlib import suppress
from pathlib import Path

from hierrun.display import size
from hierrun.errors import InputError, unknown_name
from hierrun.solvers.chunks import ENCRYPTED, TYPE_THEM_IN, chunks
from hierrun.solvers.confinement import is_file_within, is_within
from hierrun.solvers.deck import Deck
from hierrun.solvers.limits import MAX_PREAMBLE_BYTES
from hierrun.solvers.registry import Solver, banner_solver, line_start, solvers
from hierrun.solvers.source import Source


def read_deck(path: Path, solver: str | None = None, *, confined_to: Path | None = None) -> Deck:
    """Read a deck and its includes. With `confined_to`, no file outside that folder is opened."""
    cases = (path / each.case_file for each in solvers().values() if each.case_file)
    main = next((case for case in cases if is_file_within(case, confined_to)), path)
    if is_within(main, confined_to) and main.is_dir():
        wanted = " or ".join(each.case_file for each in solvers().values() if each.case_file)
        raise InputError(
            f"{path} is not a file{f', nor a case folder with {wanted}' if wanted else ''}. "
            "Give the main file of a deck."
        )
    return read_source(Source(main, confined_to), solver)


def read_deck_for(solver: str, path: Path, upload: Path | None = None) -> Deck:
    """Read a deck as this solver's input if it can be, and else as whatever it is."""
    if solver:
        with suppress(InputError):
            return read_deck(path, solver, confined_to=upload)
    return read_deck(path, confined_to=upload)


def read_source(source: Source, solver: str | None = None) -> Deck:
    """Read a deck as `solver` would, or else as the solver that it was written for would."""
    known = solvers()
    if solver is not None and (solver := solver.strip().lower()) not in known:
        raise unknown_name("deck solver", solver, known)
    language = language_of(source.main)
    if solver and language not in (solver, known[solver].dialect_of):
        raise InputError(
            f"{source.main} is written for {language}, not {solver}. "
            f"Leave the solver out, or give a deck for {solver}."
        )
    for dialect in known.values():
        if not solver and dialect.dialect_of == language and dialect.read_either:
            return dialect.read_either(source)
    solver = solver or language
    return Deck(solver, known[solver].read_deck(source), source.warnings)


def find_main_deck(folder: Path) -> Path:
    """Find the deck that takes in the others. Nothing outside the folder is opened."""
    reach: dict[Path, set[Path]] = {}
    reached: set[Path] = set()
    solvable: list[Path] = []
    faults: list[InputError] = []
    files = _files(folder)
    case_names = {Path(each.case_file).name for each in solvers().values() if each.case_file}
    if cases := [path for path in files if path.name in case_names]:
        return _the_one(cases, folder)
    for path in files:
        if path.resolve() in reached:
            continue
        try:
            language_of(path)
        except InputError as fault:
            faults.append(fault)
            continue
        source = Source(path, confined_to=folder)
        if read_source(source).parameters.get("analysis"):
            solvable.append(path)
        reach[path] = source.files
        reached |= source.files
    tops = [path for path in reach if not any(reach[path] < files for files in reach.values())]
    # A spare mesh file beside a whole deck does not compete with it.
    tops = [path for path in tops if path in solvable] or tops
    if not tops:
        raise faults[0] if len(faults) == 1 else InputError("None of the files is a solver deck.")
    return _the_one(tops, folder)


def _the_one(decks: list[Path], folder: Path) -> Path:
    if len(decks) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in decks)
        raise InputError(f"There are several main decks: {names}. Give one, with its includes.")
    return decks[0]


def language_of(path: Path) -> str:
    """The solver whose language the file is in, going by the first line that tells."""
    for name, each in solvers().items():
        if path.name.lower().endswith(each.binary_deck_endings):
            raise InputError(
                f"{path} is a binary model for {name}, which hierrun cannot read. "
                f"Type its parameters in: hierrun predict --solver {name} --set NAME=VALUE."
            )
    marks = {name: each.deck_mark for name, each in solvers().items() if not each.dialect_of}
    any_mark = line_start(marks, re.I)
    is_result = any(path.suffix.lower() in each.result_suffixes for each in solvers().values())
    searched = 0
    for text in chunks(path):
        mark = any_mark.search(text)
        # A result file may echo its deck, but only below its banner.
        above = text[: mark.start()] if mark else text
        if not searched and (is_result or banner_solver(above)):
            raise InputError(f"{path} is a result file, not a deck. Give the solver's input file.")
        if ENCRYPTED in above:
            raise InputError(f"{path} is encrypted. {TYPE_THEM_IN}")
        if mark:
            return str(mark.lastgroup)
        if (searched := searched + len(text)) > MAX_PREAMBLE_BYTES:
            raise InputError(
                f"{path} has no solver input in its first {size(MAX_PREAMBLE_BYTES)}, the limit. "
                "Give the solver's main input file."
            )
    readable = (name for name, each in solvers().items() if each.deck_mark != Solver.deck_mark)
    raise InputError(
        f"{path} is not a deck: it has no input for any of {', '.join(readable)}. "
        "Give the solver's main input file."
    )


def _files(folder: Path) -> list[Path]:
    files = [path for path in folder.rglob("*") if not path.is_symlink() and path.is_file()]
    return sorted((path for path in files if not path.name.startswith(".")), key=_reading_order)


def _reading_order(path: Path) -> tuple[int, int, int, str]:
    """Likely main decks first: by their solver's rank, and then shallow, small files."""
    rank = max(solver.rank(path) for solver in solvers().values())
    return rank, len(path.parts), path.stat().st_size, path.name
