"""The dated rows in LS-DYNA's messag, mes0000, d3hsp and console output."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from hierrun.solvers.logs import last_number, log_text
from hierrun.solvers.lsdyna import ERROR_END, NORMAL_END
from hierrun.solvers.lsdyna.log import STOPPED_BY_A_LIMIT, deck_name
from hierrun.solvers.trail import NUMBER, Course, Row, TrailFormat, deck_number

_ROW = re.compile(
    rf"""\n[ ]*+(?:
        (?P<cycle>\d{{1,15}})[ ]t[ ]*(?P<time>{NUMBER})[ ]dt[ ]*(?P<dt>{NUMBER})[ ]
      | BEGIN[ ]implicit[ a-z]{{1,30}}?step[ ]*(?P<step>\d{{1,9}})[ ]t=[ ]*(?P<aim>{NUMBER})
    )(?:.{{0,60}}?(?P<date>\d\d/\d\d/\d\d[ ]\d\d:\d\d:\d\d))?""",
    re.X,
)
_END = rf"\n *termination time[ .]*=? *({NUMBER})"
_CONTROL_CARDS_BYTES = 2**18


def _rows(text: str) -> Iterator[Row]:
    # An implicit step begins by naming the time it aims at. It got there if the next one begins.
    aims = {0: 0.0}
    for row in _ROW.finditer(text):
        clock_s = _clock(row["date"])
        if row["cycle"]:
            yield Row(float(row["time"]), clock_s, float(row["cycle"]), time_step=float(row["dt"]))
            continue
        step = int(row["step"])
        aims[step] = float(row["aim"])
        if (reached := aims.get(step - 1)) is not None:
            yield Row(reached, clock_s, step - 1, time_step=aims[step] - reached)


def _clock(date: str | None) -> float | None:
    if date:
        month, day, year, hour, minute, second = (int(date[at : at + 2]) for at in range(0, 18, 3))
        with suppress(ValueError):
            return datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    return None


def _course(log: Path, text: str) -> Course:
    end, echo = last_number(_END, text), log.with_name("d3hsp")
    if end is None and echo.is_file():
        end = last_number(_END, log_text(echo, _CONTROL_CARDS_BYTES))
    decks = [log.parent / (deck_name(text) or "")]
    return Course(end or deck_number(decks, "simulated_time"), is_implicit="BEGIN implicit" in text)


TRAIL = TrailFormat(
    log_name=r"(.+?)??\.?(?:messag|mes0000|d3hsp)",
    signature=r"LS-DYNA, A Program|\d dt \d\.\d\dE[-+]\d\d [fw]|\n *BEGIN implicit ",
    rows=_rows,
    course=_course,
    completed=NORMAL_END,
    failed=f"{ERROR_END}|{STOPPED_BY_A_LIMIT}",
    restart=r"LS-DYNA, A Program",
)
