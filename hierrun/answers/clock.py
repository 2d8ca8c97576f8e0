"""When a job starts and its results arrive, in the words of a clock on the wall."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any

from hierrun import display

_AT_ONCE_S, _STEP_S = 60, 300
_LAST_DAY = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Clock:
    """By default it is now, in this machine's time zone."""

    at: datetime | None = None
    zone: tzinfo | None = None

    def sentence(self, fields: Mapping[str, Any]) -> str:
        """`Starts in about 20 min; results by 15:40, at the latest 17:10.`"""
        wait = fields["predicted_wait_s"]
        start = "within a minute" if wait <= _AT_ONCE_S else f"in about {display.duration(wait)}"
        likely, latest = (self.after(fields[n]) for n in ("predicted_total_s", "total_high_s"))
        return f"Starts {start}; results by {likely}, at the latest {latest}."

    def after(self, seconds: float) -> str:
        """`15:40`, `tomorrow 09:15`, `Friday 09:15` or `3 Apr 09:15`, rounded up to 5 min."""
        now = (self.at or datetime.now(UTC)).timestamp()
        rounded = min(math.ceil((now + seconds) / _STEP_S) * _STEP_S, _LAST_DAY)
        today, then = (datetime.fromtimestamp(x, self.zone) for x in (min(now, _LAST_DAY), rounded))
        days = (then.date() - today.date()).days
        if days < 2:
            return f"{'tomorrow ' if days > 0 else ''}{then:%H:%M}"
        return f"{then:%A %H:%M}" if days < 7 else f"{then.day} {then:%b %H:%M}"
