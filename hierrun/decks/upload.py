"""Find the main deck among several files."""

from pathlib import Path

from hierrun.decks.read import read_source
from hierrun.decks.source import Source
from hierrun.errors import InputError


def find_main_deck(folder: Path) -> Path:
    """The deck that takes in the others. Nothing outside the folder is opened."""
    reach: dict[Path, set[Path]] = {}
    solvable: list[Path] = []
    faults: list[InputError] = []
    for path in _files(folder):
        if any(path.resolve() in files for files in reach.values()):
            continue
        source = None
        try:
            source = Source(path, confined_to=folder)
            if read_source(source).parameters["analysis"]:
                solvable.append(path)
            reach[path] = source.files
        except InputError as fault:
            if source and len(source.files) > 1:
                raise  # It is a deck, and the fault is in its includes.
            faults.append(fault)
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
    """Shallow, small files first: a main deck tends to be both, and spares reading the rest."""
    files = [path for path in folder.rglob("*") if not path.is_symlink() and path.is_file()]
    visible = [path for path in files if not path.name.startswith(".")]
    return sorted(visible, key=lambda path: (len(path.parts), path.stat().st_size, path.name))
