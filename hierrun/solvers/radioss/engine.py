"""The engine files beside a starter: where each run ends, and what governs its time step."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from hierrun.solvers.chunks import chunks
from hierrun.solvers.numbers import at, positive
from hierrun.solvers.radioss.blocks import Block, Values, blocks, number
from hierrun.solvers.source import Source
from hierrun.solvers.time_step import SAFETY_FACTOR

# crash_0000.rad, crash_0001.rad ..., or crashD00, crashD01 ...
_NUMBERED = re.compile(r"(.*)_(\d{4})\.(?i:rad)|(.*)D(\d\d)", re.A)
_STARTER_MARK = re.compile(r"\n(?:#RADIOSS STARTER|/BEGIN|/NODE\b)", re.I)
# The first that a run has names it.
_IMPLICIT = {
    "BUCKL": "buckling",
    "DYNA": "transient",
    "LINEAR": "static",
    "NONLIN": "nonlinear_static",
}


@dataclass
class EngineRun:
    analysis: str = "explicit"
    end_time: float | None = None
    scale: float = SAFETY_FACTOR
    # Added mass holds the step at or above this.
    least_step: float | None = None
    greatest_step: float | None = None


def run_number(path: Path) -> int:
    return root_and_number(path)[1]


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
    starter = family.pop(0, None)
    if starter is None:
        source.lacks(f"The starter file {root}_0000.rad is missing")
    return starter, [path for _, path in sorted(family.items())]


def root_and_number(path: Path) -> tuple[str, int]:
    if match := _NUMBERED.fullmatch(path.name):
        return match[1] or match[3] or "", int(match[2] or match[4])
    return path.stem, 0


def read_engines(source: Source, paths: list[Path], values: Values) -> list[EngineRun]:
    runs: list[EngineRun] = []
    for path in paths:
        # Time step settings reach the next run through the restart file.
        run = replace(runs[-1], end_time=None) if runs else EngineRun()
        implicit: set[str] = set()
        for block in blocks(source, path):
            if block.words[:2] == ["END", "ENGINE"]:
                break
            if block.words[0] == "IMPL":
                implicit.add(at(block.words, 1))
            elif block.words[0] in ("RUN", "DT", "DTIX"):
                _read_setting(block, run, values)
        kinds = (kind for word, kind in _IMPLICIT.items() if word in implicit)
        run.analysis = next(kinds, "nonlinear_static") if implicit else "explicit"
        runs.append(run)
    return runs


def _read_setting(block: Block, run: EngineRun, values: Values) -> None:
    fields = next(filter(str.strip, block.first_lines()), "").split()
    first, second = (positive(number(at(fields, position), values)) for position in (0, 1))
    kind = "/".join(block.words).rstrip("/")
    if block.words[0] == "RUN":
        run.end_time = first
    elif kind == "DTIX":
        run.greatest_step = second
    elif kind.startswith(("DT/NODA/CST", "DT/AMS")):
        run.scale, run.least_step = first or SAFETY_FACTOR, second
    elif kind in ("DT", "DT/NODA"):
        run.scale = first or SAFETY_FACTOR
