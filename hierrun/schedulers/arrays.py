"""A job array, as every scheduler writes it: `1-200:2,300%10`."""

import functools
import re
from dataclasses import dataclass

from hierrun.jobs.reading.fields import count, damage
from hierrun.schedulers.limits import MAX_ARRAY_TASKS

_RANGE = re.compile(r"(\d{1,10})(?:-(\d{1,10})(?::([1-9]\d{0,9}))?)?")


@dataclass(frozen=True)
class Array:
    ranges: tuple[range, ...]
    # How many may run at once.
    throttle: int | None = None

    @functools.cached_property
    def tasks(self) -> tuple[int, ...]:
        """The index of each task, in order. Ranges may overlap."""
        return tuple(sorted({task for each in self.ranges for task in each}))

    def __len__(self) -> int:
        return len(self.tasks)


def parse_array(text: str, throttle: str = "") -> Array:
    """Parse an array's indices. `throttle` counts if no `%` follows them."""
    indices, _, after = text.partition("%")
    ranges = []
    for part in indices.strip("[]").split(","):
        found = _RANGE.fullmatch(part.strip())
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise damage("an array is not like 1-200 or 1-200:2", text)
        ranges.append(range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1)))
    if sum(map(len, ranges)) > MAX_ARRAY_TASKS:
        raise damage(f"an array may have at most {MAX_ARRAY_TASKS:,} tasks", text)
    most = count(after or throttle or "0", "an array's throttle")
    return Array(tuple(ranges), most or None)
