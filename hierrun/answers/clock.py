"""Times to come, in the words of a clock on the wall."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

_LAST_DAY = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Clock:
    """The time that was asked about, and the zone to tell it in. By default: now, and local."""

    at: datetime | None = None
    zone: tzinfo | None = None

    def after(self, seconds: float, step_s: int = 300) -> str:
        """`15:40`, `tomorrow 09:15`, `Friday 09:15` or `3 Apr 09:15`, rounded up to a step."""
        now = (self.at or datetime.now(UTC)).timestamp()
        rounded = min(math.ceil((now + seconds) / step_s) * step_s, _LAST_DAY)
        today, then = (datetime.fromtimestamp(x, self.zone) for x in (min(now, _LAST_DAY), rounded))
        days = (then.date() - today.date()).days
        if days < 2:
            return f"{'tomorrow ' if days > 0 else ''}{then:%H:%M}"
        return f"{then:%A %H:%M}" if days < 7 else f"{then.day} {then:%b %H:%M}"
