"""The output file, which Workbench calls solve.out."""

import re
from pathlib import PureWindowsPath

from hierrun.solvers.ansys import BANNER, CLOSING
from hierrun.solvers.ansys.elements import is_thermal, size
from hierrun.solvers.ansys.solution import ANALYSES, analysis_name, equation_solver
from hierrun.solvers.dates import timestamp
from hierrun.solvers.deck import Parameters, joined
from hierrun.solvers.logs import Outcome, last, last_count, last_file, last_number, seconds
from hierrun.solvers.numbers import integer, positive

FAILED = re.compile(r"ERROR +MESSAGES ENCOUNTERED= *[1-9]|\*\*\* FATAL \*\*\*|PROBLEM TERMINATED")
_START = re.compile(r"(\d\d:\d\d:\d\d) +([A-Z]{3} \d\d, \d{4}) +CP=")
# Below its heading, a row for each type: the type, its count and its element's name.
_TYPES = re.compile(
    r"MATRIX FORMULATION TIMES\s+TYPE.{0,80}+\s++((?: *+\d+ +\d+ +[A-Z]+\d+ .*\n)+)"
)
_BYTES = {"MB": 2**20, "GB": 2**30, "TB": 2**40}


def read_logs(logs: dict[str, str]) -> Outcome:
    # A script may append each run to one file.
    _, *runs = re.split(BANNER, whole := "".join(logs.values()))
    text = runs[-1] if runs else whole
    notes = ["Its log holds earlier runs too, which were left out."] if len(runs) > 1 else []
    if re.search(r"THIS WILL BE A RESTART|MULTIFRAME RESTART", text):
        notes.append("It is a restart, so its runtime covers only a part of the analysis.")
    runtime_s = seconds(last(CLOSING, text))
    ended = "completed" if runtime_s is not None else None
    start = _START.search(text)
    return Outcome(
        state="failed" if FAILED.search(text) else ended,
        runtime_s=runtime_s,
        cpus=last_number(
            r"(?:Total number of cores requested *:|TOTAL OF) +(\d+)(?: CORES| +\()", text
        ),
        memory_bytes=_bytes("Sum of memory used on all processes|Maximum total memory used", text),
        disk_bytes=_bytes("Sum of disk space used on all processes", text),
        started=timestamp(f"{start[2]} {start[1]}") if start else None,
        deck_name=_deck_name(text),
        parameters=_parameters(text),
        notes=tuple(notes),
    )


def _bytes(label: str, text: str) -> float | None:
    amount = last(rf"(?:{label}) *: *([\d.]+ [MGT]B)", text)
    return last_number(r"([\d.]+)", amount, _BYTES[amount[-2:]]) if amount else None


def _deck_name(text: str) -> str:
    """Workbench starts the solver on a dummy file, which reads ds.dat."""
    name = last_file(r"INPUT FILE NAME *= *(.+)", text)
    if name in (None, "dummy.dat") and (read := re.search(r"/INPUT FILE= *(\S+)", text)):
        return PureWindowsPath(read[1]).name
    return name or "ds.dat"


def _parameters(text: str) -> Parameters:
    table = _TYPES.search(text)
    rows = re.findall(r"\d+ +(\d+) +[A-Z]+(\d+) .*", table[1]) if table else []
    counts = [(integer(number), integer(count) or 0) for count, number in rows]
    found = size(_count("total nodes|nodes", text) or 0, counts)
    nlgeom = bool(re.search(r"NONLINEAR GEOMETRIC EFFECTS[ .]*+ON", text))
    kinds = re.findall(r"ANALYSIS TYPE[ .]*+([A-Z]{4})", text)
    thermal = is_thermal(counts)
    return found | {
        "elements": _count("total elements|elements", text) or found["elements"] or None,
        # The equations are fewer than a deck's estimate, so they only stand in for it.
        "dofs": (counts and found["dofs"]) or _count("equations|DOF", text),
        "analysis": joined(
            analysis_name(ANALYSES.get(kind), nlgeom=nlgeom, is_thermal=thermal) for kind in kinds
        ),
        "steps": last_count(r"SOLVE FOR LS \d+ OF (\d+)", text),
        "modes": last_count(r"NUMBER OF MODES TO EXTRACT[ .]*+(\d+)", text),
        "nlgeom": nlgeom if kinds else None,
        "equation_solver": equation_solver(last(r"EQUATION SOLVER OPTION[ .]*+(\w+)", text)),
    }


def _count(things: str, text: str) -> int | None:
    """The first count that is stated, since later ones take in the solver's internal nodes."""
    stated = re.search(rf"[Nn]umber of (?:{things}) *[=:] *(\d+)", text)
    return positive(integer(stated[1])) if stated else None
