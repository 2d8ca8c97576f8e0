"""The trail in a .sta: that of Abaqus/Explicit, of Abaqus/Standard, or of CalculiX."""

import re
from collections.abc import Iterator
from pathlib import Path

from hierrun.solvers.abaqus.keywords import blocks
from hierrun.solvers.abaqus.steps import History, Step
from hierrun.solvers.dates import timestamp
from hierrun.solvers.logs import seconds
from hierrun.solvers.source import Source
from hierrun.solvers.trail import NUMBER, Course, Row, TrailFormat, once_per_version, written

_EXPLICIT = re.compile(
    rf"\n *(\d{{1,15}}) +({NUMBER}) +({NUMBER}) +(\d+:\d\d:\d\d) +({NUMBER})(?=\s)"
)
# Step, increment, attempt (with U if it was cut back), iterations, and three times. Abaqus gives
# two kinds of iteration before their sum, and CalculiX does not.
_IMPLICIT = re.compile(
    r"\n *(\d{1,9}) +\d+ +\d+(U?) +(?:\d+ +\d+ +)?(\d{1,9})"
    + rf" +(?=\d*\.)({NUMBER})" * 3
    + r"(?=\s)"
)
# Standard prints its times to three digits, and CalculiX to six.
_ROUNDING, _LONGEST_ROUNDED = 0.005, len("8.01e+003")
# A perturbation step is one increment of less than this, whatever period its deck gives.
_NO_TIME = 1e-15


def _rows(text: str) -> list[Row]:
    return list(_explicit_rows(text)) or list(_implicit_rows(text))


def _explicit_rows(text: str) -> Iterator[Row]:
    for increment, step_time, total, clock, stable in _EXPLICIT.findall(text):
        yield Row(
            simulated=float(total),
            clock_s=seconds(clock),
            cycle=float(increment),
            time_step=float(stable),
            step_time=float(step_time),
        )


def _implicit_rows(text: str) -> Iterator[Row]:
    row = Row(0)
    for step, cut_back, iterations, total, step_time, increment in _IMPLICIT.findall(text):
        gain = 0 if cut_back else float(increment)
        row = Row(
            simulated=_unrounded(total, row.simulated + gain),
            effort=max(int(iterations), 1),
            time_step=float(increment),
            step=int(step),
            step_time=_unrounded(step_time, gain + row.step_time * (row.step == int(step))),
        )
        yield row


def _unrounded(printed: str, summed: float) -> float:
    """The sum of the increments, where it agrees: small ones do not show in the printed time."""
    value, is_rounded = float(printed), len(printed) <= _LONGEST_ROUNDED
    return summed if is_rounded and abs(summed - value) <= _ROUNDING * value else value


def _course(log: Path, text: str) -> Course:
    banner = re.search(r"DATE (\S+) +TIME (\S+)", text)
    # CalculiX dates nothing, but writes its .12d once, as it starts.
    started = timestamp(" ".join(banner.groups())) if banner else written(log.with_suffix(".12d"))
    deck = log.with_suffix(".inp")
    steps = _steps(deck) if deck.is_file() else []
    # A restart's deck holds only the steps that its log has.
    first = next(_explicit_rows(text), None) or next(_implicit_rows(text), Row(0))
    periods = {number: step.period or 0 for number, step in enumerate(steps, first.step or 1)}
    periods |= {row.step: 0 for row in _implicit_rows(text) if 0 < row.step_time < _NO_TIME}
    planned = sum(periods.values())
    end = first.simulated - first.step_time + planned if planned else None
    if first.step:
        return Course(end, periods if planned else {}, is_implicit=True, started=started)
    # In an explicit run, cost goes with simulated time whatever the step.
    return Course(end, started=started)


@once_per_version
def _steps(deck: Path) -> list[Step]:
    history = History(Source(deck))
    for block in blocks(history.source):
        history.read(block)
    return history.steps


TRAIL = TrailFormat(
    log_name=r"(.+)\.sta",
    signature=r"\n *(?:SUMMARY OF JOB INFORMATION|Abaqus/Explicit .{0,60}DATE |INCREMENT +TIME )",
    rows=_rows,
    course=_course,
    completed=r"THE ANALYSIS HAS COMPLETED SUCCESSFULLY",
    failed=r"THE ANALYSIS HAS NOT BEEN COMPLETED",
)
