"""The substeps in Ansys Mechanical's .mntr, or in its output, which has no clock."""

import re
from pathlib import Path

from hierrun.solvers.ansys.log import FAILED
from hierrun.solvers.chunks import chunks
from hierrun.solvers.dates import timestamp
from hierrun.solvers.trail import NUMBER, Course, Row, TrailFormat, once_per_version

# Load step, substep, attempts, iterations, their sum, increment, time and the first variable.
_MONITORED = re.compile(
    rf"\n(?: +\d+){{4}} +(\d{{1,15}}) +(?=\d*\.)({NUMBER}) +({NUMBER}) +({NUMBER})(?=\s)"
)
_COMPLETED = re.compile(
    r"\n \*\*\* LOAD STEP.* COMPLETED\. +CUM ITER = *(\d{1,15}) *"
    rf"\n \*\*\* TIME = *({NUMBER}) +TIME INC = *({NUMBER})"
)
_TIME_COMMAND = re.compile(r"\n[ \t]*time[ \t]*,([^,!$\n]*)", re.I)
_STARTED = re.compile(r"(\d\d:\d\d:\d\d) +(?:(\d\d)/(\d\d)/(\d{4})|([A-Z]{3} \d\d, \d{4}))")


def _rows(text: str) -> list[Row]:
    # The first variable is the wall clock, unless a MONITOR command has replaced it.
    has_clock = not re.search(r"MONITOR *\n +(?!Wall|CPU|Elap)\S", text)
    monitored = [
        Row(float(time), float(first) if has_clock else None, float(done), time_step=float(step))
        for done, step, time, first in _MONITORED.findall(text)
    ]
    completed = [
        Row(float(time), cycle=float(done), time_step=float(step))
        for done, time, step in _COMPLETED.findall(text)
    ]
    # The output has tables of other things, with as many numbers to a line.
    return completed if completed or "***" in text else monitored


def _course(log: Path, text: str) -> Course:
    names = ("ds.dat", *(log.stem + ending for ending in (".dat", ".inp", ".mac", ".ans")))
    deck = next(filter(Path.is_file, map(log.with_name, names)), None)
    started = None
    if stamp := _STARTED.search(text):
        clock, month, day, year, spelt = stamp.groups()
        started = timestamp(f"{spelt or f'{year}-{month}-{day}'} {clock}")
    return Course(_last_time(deck) if deck else None, is_implicit=True, started=started)


@once_per_version
def _last_time(deck: Path) -> float | None:
    """The end of the last load step. One that a parameter sets is unknown."""
    times = [time.strip() for text in chunks(deck) for time in _TIME_COMMAND.findall(text)]
    return float(times[-1]) if times and re.fullmatch(NUMBER, times[-1]) else None


TRAIL = TrailFormat(
    log_name=r".+\.mntr|solve\.out",
    signature=r"SOLUTION HISTORY INFORMATION|CURRENT JOBNAME=|\n \*\*\* LOAD STEP +\d+ +SUBSTEP",
    rows=_rows,
    course=_course,
    completed=r"RUN COMPLETED",
    failed=FAILED.pattern,
)
