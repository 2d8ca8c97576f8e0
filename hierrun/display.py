"""Numbers as an engineer says them."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

# A unit takes over once there are at least this many seconds.
_TIME_UNITS = [("d", 86_400, 3 * 86_400), ("h", 3600, 7200), ("min", 60, 120), ("s", 1, 0)]
_SIZE_UNITS = [("TB", 2**40), ("GB", 2**30), ("MB", 2**20), ("kB", 2**10), ("B", 1)]


@dataclass(frozen=True)
class Table:
    """Rows of text. The first `text_columns` are aligned left, and the rest are numbers."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


def score(value: float | None, style: str = ".2f") -> str:
    """A dash stands for a score that is not defined."""
    return "-" if value is None or math.isnan(value) else format(value, style)


def duration(seconds: float) -> str:
    """`0.42 s`, `16 min`, `2.5 h`, `4 d`."""
    return "-" if math.isnan(seconds) else " ".join(_in_time_unit(seconds))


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


def walltime(seconds: float) -> str:
    """`2 h 15 min`: exact to the minute, since a request must never be rounded down."""
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return " ".join(f"{n:,} {unit}" for n, unit in ((hours, "h"), (minutes, "min")) if n) or "0 min"


def size(size_bytes: float, *, round_up: bool = False) -> str:
    """`12 GB`. Units are powers of 1024, as they are for schedulers."""
    unit, factor = next((pair for pair in _SIZE_UNITS if size_bytes >= pair[1]), _SIZE_UNITS[-1])
    amount = size_bytes / factor
    if round_up:
        amount = math.ceil(amount * 10) / 10 if amount < 10 else math.ceil(amount)
    return f"{_rounded(amount)} {unit}"


def chance(probability: float) -> str:
    """`78%`. A model is never certain."""
    if math.isnan(probability):
        return "-"
    if probability < 0.005:
        return "under 1%"
    return "over 99%" if probability > 0.995 else f"{probability:.0%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 job`, `1,200 jobs`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Users' text, without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def _in_time_unit(seconds: float) -> tuple[str, str]:
    unit, factor, _ = next((unit for unit in _TIME_UNITS if seconds >= unit[2]), _TIME_UNITS[-1])
    return _rounded(seconds / factor), unit


def _rounded(value: float) -> str:
    return f"{value:.2g}" if value < 10 else f"{value:,.0f}"
