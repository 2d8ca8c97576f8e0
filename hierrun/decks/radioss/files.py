"""The files of a Radioss run: `crash_0000.rad`, `crash_0001.rad` ..., or `crashD00`, `crashD01`."""

import re
from pathlib import Path

from hierrun.decks.source import Source

_NUMBERED = re.compile(r"(.*)_(\d{4})\.rad|(.*)D(\d\d)", re.I | re.A)


def starter_file(source: Source) -> Path | None:
    """The main file, unless that is an engine file."""
    if _root_and_number(source.main)[1] == 0:
        return source.main
    if (starter := _family(source).get(0)) is None:
        source.lacks(f"No starter file (_0000.rad) lies beside {source.main.name}")
    else:
        source.files.add(starter.resolve())
    return starter


def engine_files(source: Source) -> list[Path]:
    engines = [path for number, path in sorted(_family(source).items()) if number]
    source.files.update(path.resolve() for path in engines)
    return engines


def _family(source: Source) -> dict[int, Path]:
    root = _root_and_number(source.main)[0]
    named = ((path, *_root_and_number(path)) for path in source.siblings())
    return {
        number: path
        for path, its_root, number in named
        if its_root == root and (_NUMBERED.fullmatch(path.name) or path.suffix.lower() == ".rad")
    }


def _root_and_number(path: Path) -> tuple[str, int]:
    if match := _NUMBERED.fullmatch(path.name):
        return match[1] or match[3] or "", int(match[2] or match[4])
    return path.stem, 0
