"""The integrator's table in Adams Solver's .msg. Its clock is CPU time."""

import re
from collections.abc import Iterator
from pathlib import Path

from hierrun.solvers.adams.log import FAILED, read_logs
from hierrun.solvers.logs import seconds
from hierrun.solvers.trail import NUMBER, Course, Row, TrailFormat, deck_number

# Time, step size, function evaluations, steps taken, order and CPU time.
_ROW = re.compile(rf"\n +({NUMBER}) +({NUMBER}) +(\d{{1,15}}) +\d+ +\d+ +([\d:.]+) *(?=\n)")
_SIMULATE = re.compile(rf"\n *command: *sim.*?\b(end|dur)\w* *= *({NUMBER})", re.I)


def _rows(text: str) -> Iterator[Row]:
    for time, step, evaluations, cpu in _ROW.findall(text):
        yield Row(float(time), seconds(cpu), float(evaluations), time_step=float(step))


def _course(log: Path, text: str) -> Course:
    outcome = read_logs({".msg": text})
    decks = [log.parent / (outcome.deck_name or ""), log.with_suffix(".acf")]
    planned = deck_number(decks, "simulated_time")
    return Course(
        end=planned or _end_of_this_simulation(text),
        is_implicit=True,
        started=outcome.started,
        threads=outcome.cpus or 1,
        note="" if planned else "No .acf says whether more simulations follow this one.",
    )


def _end_of_this_simulation(text: str) -> float | None:
    commands = list(_SIMULATE.finditer(text))
    if not commands:
        return None
    kind, value = commands[-1].groups()
    if kind.lower() == "end":
        return float(value)
    first_row = _ROW.search(text, commands[-1].end())
    return float(first_row[1]) + float(value) if first_row else None


TRAIL = TrailFormat(
    log_name=r"(.+)\.msg",
    signature=r"A d a m s |A D A M S |\n *Simulation +Step +Function",
    rows=_rows,
    course=_course,
    completed=r"\nFinished -----",
    failed=FAILED.pattern,
)
