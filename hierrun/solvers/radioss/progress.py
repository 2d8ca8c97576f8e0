"""The cycles in a Radioss engine's _0001.out, which has no clock, or in its console's output."""

import re
from pathlib import Path

from hierrun.solvers.logs import last, last_number, log_text
from hierrun.solvers.radioss.log import FAILED
from hierrun.solvers.trail import NUMBER, Course, Row, TrailFormat, deck_number, written

_LOG_NAME = r"(.+)_\d{4}\.out"
_LISTED = re.compile(rf"\n *(\d{{1,15}}) +({NUMBER}) +({NUMBER}) +[A-Z][A-Z_\d]* *\d+ +-?[\d.]+%")
_ON_CONSOLE = re.compile(
    rf"\n *NC= *(\d{{1,15}}) T= *({NUMBER}) DT= *({NUMBER}).*(?:\n *ELAPSED TIME= *({NUMBER}) s)?"
)
_END = rf"\n *FINAL TIME[ .]* ({NUMBER})"
_SETTINGS_BYTES = 2**16


def _rows(text: str) -> list[Row]:
    listed = [
        Row(float(time), cycle=float(cycle), time_step=float(step))
        for cycle, time, step in _LISTED.findall(text)
    ]
    return listed or [
        Row(float(time), float(clock) if clock else None, float(cycle), time_step=float(step))
        for cycle, time, step, clock in _ON_CONSOLE.findall(text)
    ]


def _course(log: Path, text: str) -> Course:
    named = re.search(r"(.+)_(\d{4})\.out", log.name)
    named = named or re.match(r"([^/]+?) +RESTART: (\d{4})", last(r"\n *ROOT: (.+)", text))
    if not named:
        return Course(last_number(_END, text))
    root, number = log.parent / named[1], int(named[2])
    listing = Path(f"{root}_{number:04}.out")
    stated = last_number(_END, log_text(listing, _SETTINGS_BYTES) if listing.is_file() else text)
    # Later engine files carry the run on.
    engines = [Path(f"{root}_{later:04}.rad") for later in (number + 1, number)]
    end = deck_number(engines[:1] if stated else engines, "simulated_time") or stated
    # The starter, or the engine run before, ended as this one began.
    return Course(end, started=written(Path(f"{root}_{number - 1:04}.out")))


TRAIL = TrailFormat(
    log_name=_LOG_NAME,
    signature=r"(?i:Radioss).{0,12}(?:Engine|Starter).*\*\*|CYCLE +TIME +TIME-STEP|NC= *\d+ T=",
    rows=_rows,
    course=_course,
    completed=r"\n *NORMAL TERMINATION *\n(?:.*\n){0,3}? *TOTAL NUMBER OF CYCLES",
    failed=f"{FAILED.pattern}|USER BREAK",
    restart=r"\n *ROOT: .* RESTART: ",
)
