"""Engine files: where each run ends, and what governs its time step."""

from dataclasses import dataclass, replace
from pathlib import Path

from hierrun.solvers.numbers import at, positive
from hierrun.solvers.radioss.blocks import Block, Values, blocks, number
from hierrun.solvers.source import Source
from hierrun.solvers.time_step import SAFETY_FACTOR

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
