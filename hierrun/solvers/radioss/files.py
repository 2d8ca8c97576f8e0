"""The files of a Radioss run: `crash_0000.rad`, `crash_0001.rad` ..., or `crashD00`, `crashD01`."""

import re
from pathlib import Path

from hierrun.solvers.chunks import chunks
from hierrun.solvers.confinement import real_path
from hierrun.solvers.source import Source

_NUMBERED = re.compile(r"(.*)_(\d{4})\.(?i:rad)|(.*)D(\d\d)", re.A)
_STARTER_MARK = re.compile(r"\n(?:#RADIOSS STARTER|/BEGIN|/NODE\b)", re.I)


def run_files(source: Source) -> tuple[Path | None, list[Path]]:
    """The starter file and the engine files, whichever of them is the main file."""
    root, number = root_and_number(source.main)
    if number and _STARTER_MARK.search(next(chunks(source.main), "")):
        root, number = source.main.stem, 0  # Such as crash_2024.rad.
    siblings = source.siblings(lambda name: name.startswith(root))
    named = ((path, *root_and_number(path)) for path in siblings)
    family = {
        its_number: path
        for path, its_root, its_number in named
        if its_root == root and (_NUMBERED.fullmatch(path.name) or path.suffix.lower() == ".rad")
    }
    family[number] = source.main
    source.files.update(map(real_path, family.values()))
    starter = family.pop(0, None)
    if starter is None:
        source.lacks(f"The starter file {root}_0000.rad is missing")
    return starter, [path for _, path in sorted(family.items())]


def root_and_number(path: Path) -> tuple[str, int]:
    if match := _NUMBERED.fullmatch(path.name):
        return match[1] or match[3] or "", int(match[2] or match[4])
    return path.stem, 0
