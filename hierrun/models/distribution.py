"""A distribution for each row, from which classes, medians and intervals are all read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.evidence import log
from hierrun.models.logistic import expit

_Warp = tuple[Sequence[float], Sequence[float]]

_UNWARPED: _Warp = ((0.0, 1.0), (0.0, 1.0))
# How far the distribution reaches past its outer knots, as a logarithm.
_TAIL = 1.5
_TINY, _LEAST_DEVIATION = 1e-9, 0.1
_SURPRISE, _PARETO_INDEX = 0.005, 1.5
_PARETO_KNOTS = np.log([1, 1.25, 1.6, 2.5, 5, 12, 40])
# The levels at which a distribution is taken down, closer together in the tails.
LEVELS = expit(np.linspace(-8, 8, 49))


@dataclass(frozen=True)
class Distribution:
    """Cumulative probabilities at rising log `knots`, joined by straight lines.

    `warp` maps these probabilities to calibrated ones.
    """

    knots: Floats
    cumulative: Floats
    warp: _Warp = _UNWARPED

    @classmethod
    def through(cls, knots: Floats, cumulative: Floats) -> "Distribution":
        """Sorting mends estimates that cross. The tails run to 0 and 1."""
        zeros = np.zeros((len(knots), 1))
        return cls(
            np.hstack([knots[:, :1] - _TAIL, knots, knots[:, -1:] + _TAIL]),
            np.hstack([zeros, np.sort(cumulative, axis=1), zeros + 1]),
        )

    @classmethod
    def of_quantiles(cls, logs: Floats) -> "Distribution":
        """From each row's log quantiles at `LEVELS`."""
        levels = np.concatenate([[0], LEVELS[1:-1], [1]])
        return cls(logs, np.tile(levels, (len(logs), 1)))

    def __len__(self) -> int:
        return len(self.knots)

    def take(self, rows: Integers | Mask) -> "Distribution":
        return Distribution(self.knots[rows], self.cumulative[rows], self.warp)

    def quantile(self, level: float | Floats) -> Floats:
        raw = np.interp(level, self.warp[1], self.warp[0])
        values: Floats = np.exp(_interpolated(raw, self.cumulative, self.knots))
        return values

    def at_most(self, value: float | Floats) -> Floats:
        raw = _interpolated(log(np.asarray(value)), self.knots, self.cumulative)
        return np.interp(raw, *self.warp)

    def above(self, value: float | Floats) -> Floats:
        """The chance of a greater value. NaN for NaN."""
        chance: Floats = 1 - self.at_most(value)
        return chance

    def class_probabilities(self, edges: Sequence[float]) -> Floats:
        ends = np.zeros(len(self)), np.ones(len(self))
        return np.diff(np.column_stack([ends[0], *map(self.at_most, edges), ends[1]]), axis=1)

    def scaled(self, log_factors: Floats) -> "Distribution":
        return replace(self, knots=self.knots + log_factors[:, None])

    def widened(self, deviations: Floats) -> "Distribution":
        """Stretch it about its median, as if each row had one more log error of this deviation."""
        median, high = (np.log(self.quantile(level)) for level in (0.5, 0.84))
        factors = np.hypot(1, deviations / np.maximum(high - median, _LEAST_DEVIATION))[:, None]
        return replace(self, knots=self.knots + (self.knots - median[:, None]) * (factors - 1))

    def capped(self, limits: Floats) -> "Distribution":
        """Whatever lies beyond a row's limit moves onto it. NaN is no limit."""
        return replace(self, knots=np.fmin(self.knots, log(limits)[:, None]))

    def unwarped(self) -> "Distribution":
        """The same distribution, with its calibration worked into its knots."""
        return self.with_knots(self.knots[:, :0])

    def thinned(self, kept: Floats) -> "Distribution":
        """Keep a share of the chance between each two knots, where that moves values up."""
        cumulative = np.cumsum(
            np.diff(self.cumulative, axis=1, prepend=0) * np.pad(kept, ((0, 0), (1, 0))), axis=1
        )
        return Distribution(
            self.knots, np.minimum(cumulative / cumulative[:, -1:], self.cumulative)
        )

    def with_tail(self, start: Floats, values: Floats, levels: Floats) -> "Distribution":
        """Spread what lies above each row's `start` over its `values`, at these levels."""
        plain, below = self.with_knots(log(start)[:, None]), self.at_most(start)[:, None]
        return Distribution(
            np.hstack([np.minimum(plain.knots, log(start)[:, None]), log(values)]),
            np.hstack([np.minimum(plain.cumulative, below), below + (1 - below) * levels]),
        )

    def given_below(self, limits: Floats) -> "Distribution":
        """The distribution of the values up to each row's limit. NaN is no limit."""
        bound = np.fmin(log(limits), self.knots[:, -1])[:, None]
        plain, below = self.with_knots(bound), self.at_most(np.exp(bound[:, 0]))[:, None]
        cumulative = np.where(plain.knots >= bound, 1, plain.cumulative / np.maximum(below, _TINY))
        return Distribution(np.minimum(plain.knots, bound), cumulative)

    def given_above(self, bounds: Floats) -> "Distribution":
        """The distribution of the values above each row's bound.

        A row far past its distribution has shown that to be wrong, so a little of each row's chance
        is a Pareto tail from the bound, which then takes over.
        """
        least = log(bounds)[:, None]
        plain = self.with_knots(least + _PARETO_KNOTS)
        knots = np.maximum(plain.knots, least)
        own = np.minimum(1 - plain.cumulative, self.above(bounds)[:, None])
        left = own + _SURPRISE * np.exp(_PARETO_INDEX * (least - knots))
        return Distribution(knots, (left[:, :1] - left) / (left[:, :1] - left[:, -1:]))

    def with_knots(self, logs: Floats) -> "Distribution":
        """The same distribution, without a warp, and with more knots in each row."""
        bends = [np.log(self.quantile(level)) for level in self.warp[1][1:-1]]
        added = [*bends, *logs.T]
        cumulative = [
            np.interp(self.cumulative, *self.warp),
            *(self.at_most(np.exp(x)) for x in added),
        ]
        knots = np.column_stack([self.knots, *added])
        return Distribution(np.sort(knots, axis=1), np.sort(np.column_stack(cumulative), axis=1))

    def with_classes(self, edges: Sequence[float], probabilities: Floats) -> "Distribution":
        """Give each class its probability, and keep the shape within it. Edges must be knots."""
        own = self.class_probabilities(edges)
        classes = np.searchsorted(log(np.array(edges)), self.knots)

        def at_knots(by_class: Floats) -> Floats:
            return np.take_along_axis(by_class, classes, axis=1)

        left_of_class = at_knots(own.cumsum(axis=1)) - self.cumulative
        share_left = (left_of_class / np.maximum(at_knots(own), _TINY)).clip(0, 1)
        cumulative = at_knots(probabilities.cumsum(axis=1)) - share_left * at_knots(probabilities)
        return Distribution.through(self.knots[:, 1:-1], cumulative[:, 1:-1].clip(0, 1))


def _interpolated(x: float | Floats, xs: Floats, ys: Floats) -> Floats:
    """`np.interp` with other points in each row."""
    rows, left = np.arange(len(xs)), (x >= xs[:, 1:-1].T).sum(axis=0)
    x0, x1, y0, y1 = xs[rows, left], xs[rows, left + 1], ys[rows, left], ys[rows, left + 1]
    share = np.minimum(np.maximum(x - x0, 0) / np.maximum(x1 - x0, _TINY), 1)
    result: Floats = y0 + (y1 - y0) * share
    return result
