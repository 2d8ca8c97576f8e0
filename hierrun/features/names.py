"""What stays the same in the names of a series of jobs."""

import re

_COUNTERS = re.compile(r"\d+")


def stem(name: str) -> str:
    """`Door_v12_run3` and `door_v13_run1` share the stem `door_v#_run#`."""
    return _COUNTERS.sub("#", name.casefold())
