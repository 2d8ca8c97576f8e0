"""Find the main deck among several files."""

from pathlib import Path

from hierrun.errors import InputError
from hierrun.solvers.detect import deck_language
from hierrun.solvers.radioss.files import root_and_number
from hierrun.solvers.read import read_source
from hierrun.solvers.source import Source


def find_main_deck(folder: Path) -> Path:
    """The deck that takes in the others. Nothing outside the folder is opened."""
    reach: dict[Path, set[Path]] = {}
    reached: set[Path] = set()
    solvable: list[Path] = []
    faults: list[InputError] = []
    for path in _files(folder):
        if path.resolve() in reached:
            continue
        try:
            deck_language(path)
        except InputError as fault:
            faults.append(fault)
            continue
        source = Source(path, confined_to=folder)
        if read_source(source).parameters["analysis"]:
            solvable.append(path)
        reach[path] = source.files
        reached |= source.files
    tops = [path for path in reach if not any(reach[path] < files for files in reach.values())]
    # A spare mesh file beside a whole deck does not compete with it.
    tops = [path for path in tops if path in solvable] or tops
    if len(tops) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in tops)
        raise InputError(f"There are several main decks: {names}. Give one, with its includes.")
    if not tops:
        raise faults[0] if len(faults) == 1 else InputError("None of the files is a solver deck.")
    return tops[0]


def _files(folder: Path) -> list[Path]:
    files = [path for path in folder.rglob("*") if not path.is_symlink() and path.is_file()]
    return sorted((path for path in files if not path.name.startswith(".")), key=_reading_order)


def _reading_order(path: Path) -> tuple[int, int, int, str]:
    """Starters before engines. Then shallow, small files, as main decks tend to be."""
    return root_and_number(path)[1], len(path.parts), path.stat().st_size, path.name
