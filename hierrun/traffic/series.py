"""Traffic on an even grid of times, and the quiet windows in it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hierrun.errors import InputError

Values = NDArray[np.float64]

_SHARE_OF_BUSY_LEVEL = 0.5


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


def stretched(values: Values, length: int) -> Values:
    """The same curve in `length` samples, each the mean of the stretch that it covers."""
    running = np.concatenate([[0], np.cumsum(values)])
    edges = np.interp(np.linspace(0, len(values), length + 1), np.arange(len(running)), running)
    return np.asarray(np.diff(edges) * length / len(values))


def quiet_level(recent: Values) -> float:
    """Half of what is sent in a typical busy sample, however rare such samples are."""
    busy = recent[recent >= min(recent.mean(), recent.max())]
    return _SHARE_OF_BUSY_LEVEL * float(np.median(busy))


def quiet_windows(values: Values, level: float) -> list[slice]:
    """The stretches in which a checkpoint or a copy would have the network to itself."""
    is_quiet = np.concatenate([[False], values <= level, [False]])
    edges = np.flatnonzero(np.diff(is_quiet)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
