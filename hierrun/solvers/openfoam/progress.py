"""The time steps in the log of an OpenFOAM solver."""

import re
from collections.abc import Iterator
from pathlib import Path

from hierrun.solvers.logs import seconds
from hierrun.solvers.openfoam import CONTROL_FILE
from hierrun.solvers.openfoam.case import Case
from hierrun.solvers.openfoam.log import FAILED
from hierrun.solvers.source import Source
from hierrun.solvers.trail import NUMBER, Course, Row, TrailFormat, once_per_version

# A step begins with its time, and ends with the clock.
_LINE = re.compile(
    rf"\n(?:(?:Time|Iteration) ?[=:] ({NUMBER})s? *(?=\n)|ExecutionTime = .*ClockTime = (\S+))"
)
_SOLVER_STARTS = r"\nExec +: \S*(?:Foam|foam\w*Run)\s"
_STEADY = r"\nSIMPLE: |steady-state mode|\nExec +: \S*[sS]impleFoam"
_NO_CRITERIA = r"\n(?:SIMPLE|PIMPLE): [Nn]o convergence criteria"


def _rows(text: str) -> Iterator[Row]:
    before = now = None
    for simulated, clock in _LINE.findall(text):
        if simulated:
            before, now = now, float(simulated)
        elif now is not None:
            yield Row(now, seconds(clock), time_step=None if before is None else now - before)


def _course(log: Path, text: str) -> Course:
    # Some keep their logs in a folder within the case.
    controls = (folder / CONTROL_FILE for folder in log.absolute().parents[:2])
    control = next(filter(Path.is_file, controls), None)
    may_converge = re.search(_STEADY, text) and not re.search(_NO_CRITERIA, text)
    return Course(_end_time(control) if control else None, may_converge_early=bool(may_converge))


@once_per_version
def _end_time(control: Path) -> float | None:
    return Case(Source(control)).control.number("endTime")


TRAIL = TrailFormat(
    log_name=r"log[._-].+",
    signature=rf"{_SOLVER_STARTS}|\nStarting time loop|\nExecutionTime = .*ClockTime",
    rows=_rows,
    course=_course,
    completed=r"\nEnd *\n",
    failed=FAILED.pattern,
    restart=_SOLVER_STARTS,
)
