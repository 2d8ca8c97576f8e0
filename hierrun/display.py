"""Numbers as an engineer says them."""

import itertools
import math
from collections.abc import Sequence

# A unit takes over once there are at least this many seconds.
_TIME_UNITS = [("d", 86_400, 3 * 86_400), ("h", 3600, 7200), ("min", 60, 120), ("s", 1, 0)]
_SIZE_UNITS = [("TB", 2**40), ("GB", 2**30), ("MB", 2**20), ("kB", 2**10), ("B", 1)]


def duration(seconds: float) -> str:
    """`0.42 s`, `16 min`, `2.5 h`, `4 d`."""
    return " ".join(_in_time_unit(seconds))


def duration_range(low_s: float, high_s: float) -> str:
    """`8 to 16 min`, or `45 s to 3 min` when the units differ."""
    (low, low_unit), (high, high_unit) = _in_time_unit(low_s), _in_time_unit(high_s)
    if low_unit != high_unit:
        return f"{low} {low_unit} to {high} {high_unit}"
    return f"about {low} {low_unit}" if low == high else f"{low} to {high} {high_unit}"


def class_names(edges_s: Sequence[float]) -> list[str]:
    """A name for each class that the edges cut, shortest first."""
    if len(edges_s) == 0:
        return ["any length"]
    inner = [duration_range(low, high) for low, high in itertools.pairwise(edges_s)]
    names = [f"up to {duration(edges_s[0])}", *inner, f"over {duration(edges_s[-1])}"]
    if any(name.startswith("about") for name in inner):
        # Rounding has merged two edges, so spell them out.
        inner = [f"{low:g} to {high:g} s" for low, high in itertools.pairwise(edges_s)]
        names = [f"up to {edges_s[0]:g} s", *inner, f"over {edges_s[-1]:g} s"]
    return names


def size(size_bytes: float) -> str:
    """`12 GB`. Units are powers of 1024, as they are for schedulers."""
    unit, factor = next((pair for pair in _SIZE_UNITS if size_bytes >= pair[1]), _SIZE_UNITS[-1])
    return f"{_rounded(size_bytes / factor)} {unit}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 job`, `1,200 jobs`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _in_time_unit(seconds: float) -> tuple[str, str]:
    unit, factor, _ = next((unit for unit in _TIME_UNITS if seconds >= unit[2]), _TIME_UNITS[-1])
    return _rounded(seconds / factor), unit


def _rounded(value: float) -> str:
    return f"{value:.2g}" if math.isfinite(value) and value < 10 else f"{value:,.0f}"
