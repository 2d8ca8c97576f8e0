"""The design iterations in OptiStruct's .out, which has no clock."""

import re
from pathlib import Path

from hierrun.solvers.logs import last_number
from hierrun.solvers.optistruct.log import read_logs
from hierrun.solvers.trail import Course, Row, TrailFormat, deck_number

_ITERATION = re.compile(r"\n *ITERATION +(\d{1,9}) *(?=\n)")


def _rows(text: str) -> list[Row]:
    numbers = _ITERATION.findall(text)
    # A plain analysis calls itself iteration 0.
    if numbers == ["0"] and "Objective Function" not in text:
        return []
    return [Row(float(number), time_step=1) for number in numbers]


def _course(log: Path, text: str) -> Course:
    cap = last_number(r"(?i)\n *Maximum Number of Iterations *: *(\d+)", text)
    return Course(
        end=cap or deck_number([log.with_suffix(".fem")], "max_design_iterations"),
        may_converge_early=True,
        started=read_logs({".out": text}).started,
    )


TRAIL = TrailFormat(
    log_name=r"(.+)\.out",
    signature=r"\n *\*\* +(?:Altair )?OptiStruct\S* +v?\d",
    rows=_rows,
    course=_course,
    completed=r"\n *ELAPSED TIME +\d+:\d\d:\d\d",
    failed=r"PROGRAM STOPPED|A fatal error has",
)
