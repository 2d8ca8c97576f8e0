"""Traffic on an even grid of times."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hierrun.errors import InputError

Values = NDArray[np.float64]


class TooShort(InputError):
    """A live series that is still too short is waited for."""


@dataclass(frozen=True)
class Series:
    """`values` is the traffic per sample, in the column's own unit. NaN is a missing sample."""

    name: str
    values: Values
    interval_s: float = 1.0
    start_s: float = 0.0
    # What was assumed or repaired on the way from the file, in words for the user.
    notes: list[str] = field(default_factory=list)

    def time_s(self, sample: int) -> float:
        return round(self.start_s + sample * self.interval_s, 6)

    def seconds(self, samples: int) -> float:
        return round(samples * self.interval_s, 6)

    def part(self, start: int, stop: int) -> Self:
        return replace(self, values=self.values[start:stop], start_s=self.time_s(start))


def stretched(values: Values, length: int) -> Values:
    """The same curve in `length` samples, each the mean of the stretch that it covers."""
    running = np.concatenate([[0], np.cumsum(values)])
    edges = np.interp(np.linspace(0, len(values), length + 1), np.arange(len(running)), running)
    return np.asarray(np.diff(edges) * length / len(values))
