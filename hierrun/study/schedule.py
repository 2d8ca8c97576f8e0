"""Play a study through, as a scheduler would: in order, as fast as its limits allow."""

import heapq
from dataclasses import dataclass

import numpy as np

from hierrun.models.arrays import Floats
from hierrun.models.calibration import HIGH, LOW


@dataclass(frozen=True)
class Allowance:
    """How many of the study's jobs may run at once, and how many tokens they may hold."""

    at_once: int | None = None
    tokens: int | None = None

    def width(self, tokens: Floats) -> int:
        """The most jobs that can run together."""
        fit = (np.sort(tokens).cumsum() <= self.tokens).sum() if self.tokens else len(tokens)
        return min(int(fit), self.at_once or len(tokens))


@dataclass(frozen=True)
class Range:
    """A median and a 90% range."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "Range":
        return cls(*np.quantile(draws, [0.5, LOW, HIGH], method="hazen").tolist())

    def widened(self, below: float, above: float) -> "Range":
        """With a further error that reaches so far down and up, as logarithms."""
        own = np.log([self.median / self.low, self.high / self.median])
        down, up = np.exp(np.hypot(own, [below, above])).tolist()
        return Range(self.median, self.median / down, self.median * up)


def play(times: Floats, tokens: Floats, allowance: Allowance) -> tuple[Range, Range]:
    """When the first job ends and when the last does, over all the rows of `times`."""
    width = allowance.width(tokens)
    if width == len(tokens):
        ends = times
    elif allowance.tokens and np.ptp(tokens) > 0:
        held = tokens.tolist()
        ends = np.array([_from_pool(row.tolist(), held, width, allowance.tokens) for row in times])
    else:
        lasts = [_last_in_lanes(row.tolist(), width) for row in times]
        return Range.of(times[:, :width].min(axis=1)), Range.of(np.array(lasts))
    return Range.of(ends.min(axis=1)), Range.of(ends.max(axis=1))


def _last_in_lanes(times: list[float], width: int) -> float:
    lanes = sorted(times[:width])
    for time in times[width:]:
        heapq.heapreplace(lanes, lanes[0] + time)
    return max(lanes)


def _from_pool(times: list[float], tokens: list[float], width: int, free: float) -> list[float]:
    """Each job's end, where each waits until enough tokens have come back."""
    running: list[tuple[float, float]] = []
    now, ends = 0.0, []
    for time, needed in zip(times, tokens, strict=True):
        while running and (needed > free or len(running) == width):
            now, returned = heapq.heappop(running)
            free += returned
        free -= needed
        heapq.heappush(running, (now + time, needed))
        ends.append(now + time)
    return ends
