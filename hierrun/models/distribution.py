"""A distribution for each row, from which classes, medians and intervals are all read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.evidence import log
from hierrun.models.logistic import expit

_Warp = tuple[Sequence[float], Sequence[float]]

# The levels between which the likely values lie.
INTERVAL = 0.05, 0.95

_UNWARPED: _Warp = ((0.0, 1.0), (0.0, 1.0))
# How far the distribution reaches past its outer knots, as a logarithm.
_TAIL = 1.5
_LEAST_DEVIATION = 0.1
# As arrays, which NumPy need not convert at each use.
_ZERO, _TINY, _ONE = map(np.array, (0.0, 1e-9, 1.0))
_SURPRISE, _PARETO_INDEX = 0.005, 1.5
_PARETO_KNOTS = np.log([1, 1.25, 1.6, 2.5, 5, 12, 40])
# The levels at which a distribution is taken down, closer together in the tails.
LEVELS = expit(np.linspace(-8, 8, 49))


@dataclass(frozen=True)
class Distribution:
    """Cumulative probabilities at rising log `knots`, joined by straight lines.

    `warp` maps these probabilities to calibrated ones. A level or a value is one for all rows,
    or one for each. Several can be stacked on a first axis, and cost little more than one.
    """

    knots: Floats
    cumulative: Floats
    warp: _Warp = _UNWARPED

    @classmethod
    def through(cls, knots: Floats, cumulative: Floats) -> "Distribution":
        """Sorting mends estimates that cross. The tails run to 0 and 1."""
        zeros = np.zeros((len(knots), 1))
        return cls(
            _beside(knots[:, :1] - _TAIL, knots, knots[:, -1:] + _TAIL),
            _beside(zeros, np.sort(cumulative, axis=1), zeros + 1),
        )

    @classmethod
    def of_quantiles(cls, logs: Floats) -> "Distribution":
        """From each row's log quantiles at `LEVELS`."""
        levels = np.concatenate([[0], LEVELS[1:-1], [1]])
        return cls(logs, np.tile(levels, (len(logs), 1)))

    @classmethod
    def joined(cls, parts: Sequence["Distribution"]) -> "Distribution":
        """The rows of several that have the same warp."""
        knots = np.concatenate([part.knots for part in parts])
        return cls(knots, np.concatenate([part.cumulative for part in parts]), parts[0].warp)

    def __len__(self) -> int:
        return len(self.knots)

    def take(self, rows: Integers | Mask) -> "Distribution":
        return Distribution(self.knots[rows], self.cumulative[rows], self.warp)

    def quantile(self, level: float | Floats) -> Floats:
        values: Floats = np.exp(_interpolated(self.raw_level(level), self.cumulative, self.knots))
        return values

    def quantiles(self, *levels: float) -> Floats:
        """For each level, the quantile of each row."""
        return self.quantile(np.array(levels)[:, None])

    @cached_property
    def summary(self) -> Floats:
        """The medians, and the lower and the upper ends of the interval."""
        return self.quantiles(0.5, *INTERVAL)

    @property
    def median(self) -> Floats:
        medians: Floats = self.summary[0]
        return medians

    def raw_level(self, level: float | Floats) -> Floats:
        """The cumulative probability that the warp turns into this level."""
        return np.asarray(level if self.warp is _UNWARPED else np.interp(level, *self.warp[::-1]))

    def at_most(self, value: float | Floats) -> Floats:
        return self._warped(_interpolated(log(np.asarray(value)), self.knots, self.cumulative))

    def above(self, value: float | Floats) -> Floats:
        """The chance of a greater value. NaN for NaN."""
        chance: Floats = 1 - self.at_most(value)
        return chance

    def class_probabilities(self, edges: Sequence[float]) -> Floats:
        below = np.zeros((len(edges) + 2, len(self)))
        below[1:-1], below[-1] = self.at_most(np.array(edges)[:, None]), 1
        return (below[1:] - below[:-1]).T

    def scaled(self, log_factors: Floats) -> "Distribution":
        return self._moved(self.knots + log_factors[:, None])

    def widened(self, deviations: Floats) -> "Distribution":
        """Stretch it about its median, as if each row had one more log error of this deviation."""
        median, high = np.log(self.quantiles(0.5, 0.84))
        factors = np.hypot(1, deviations / np.maximum(high - median, _LEAST_DEVIATION))[:, None]
        return self._moved(self.knots + (self.knots - median[:, None]) * (factors - 1))

    def capped(self, limits: Floats) -> "Distribution":
        """Whatever lies beyond a row's limit moves onto it. NaN is no limit."""
        return self._moved(np.fmin(self.knots, log(limits)[:, None]))

    def unwarped(self) -> "Distribution":
        """The same distribution, with its calibration worked into its knots."""
        if self.warp is _UNWARPED:
            return self
        raw, levels = np.array(self.warp)[:, 1:-1, None]
        bends = _interpolated(raw, self.cumulative, self.knots).T
        plain = Distribution(self.knots, self._warped(self.cumulative))
        return plain._with_points(bends, levels.T.repeat(len(self), axis=0))

    def thinned(self, kept: Floats) -> "Distribution":
        """Keep a share of the chance between each two knots, where that moves values up."""
        chances = (self.cumulative[:, 1:] - self.cumulative[:, :-1]) * kept
        cumulative = _beside(np.zeros((len(self), 1)), chances.cumsum(axis=1))
        return Distribution(
            self.knots, np.minimum(cumulative / cumulative[:, -1:], self.cumulative)
        )

    def with_tail(self, start: Floats, values: Floats, levels: Floats) -> "Distribution":
        """Spread what lies above each row's `start` over its `values`, at these levels."""
        knots, cumulative, below = self._up_to(log(start)[:, None])
        return Distribution(
            _beside(knots, log(values)), _beside(cumulative, below + (1 - below) * levels)
        )

    def given_below(self, limits: Floats) -> "Distribution":
        """The distribution of the values up to each row's limit. NaN is no limit."""
        knots, cumulative, below = self._up_to(np.fmin(log(limits), self.knots[:, -1])[:, None])
        at_limit = knots == knots[:, -1:]
        return Distribution(knots, np.where(at_limit, 1, cumulative / np.maximum(below, _TINY)))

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
        plain = self.unwarped()
        return plain._with_points(logs, _interpolated(logs.T, plain.knots, plain.cumulative).T)

    def with_classes(self, edges: Sequence[float], own: Floats, wanted: Floats) -> "Distribution":
        """Move the classes from their `own` probabilities to the `wanted`. Edges must be knots.

        The shape within each class is kept.
        """
        classes = log(np.array(edges)).searchsorted(self.knots[:, 1:-1])
        by_class = np.array([own, own.cumsum(axis=1), wanted, wanted.cumsum(axis=1)])
        own, own_top, wanted, top = by_class[:, np.arange(len(self))[:, None], classes]
        share_left = ((own_top - self.cumulative[:, 1:-1]) / np.maximum(own, _TINY)).clip(0, 1)
        return Distribution.through(self.knots[:, 1:-1], (top - share_left * wanted).clip(0, 1))

    def _warped(self, raw: Floats) -> Floats:
        return raw if self.warp is _UNWARPED else np.interp(raw, *self.warp)

    def _moved(self, knots: Floats) -> "Distribution":
        return Distribution(knots, self.cumulative, self.warp)

    def _with_points(self, logs: Floats, levels: Floats) -> "Distribution":
        knots, cumulative = _beside(self.knots, logs), _beside(self.cumulative, levels)
        return Distribution(np.sort(knots, axis=1), np.sort(cumulative, axis=1))

    def _up_to(self, bound: Floats) -> tuple[Floats, Floats, Floats]:
        """The knots and their probabilities, held back at a log bound, and the bound's own."""
        plain = self.unwarped()
        below = _interpolated(bound.T, plain.knots, plain.cumulative).T
        knots = _beside(np.minimum(plain.knots, bound), bound)
        return knots, _beside(np.minimum(plain.cumulative, below), below), below


def _beside(*blocks: Floats) -> Floats:
    return np.concatenate(blocks, axis=1)


def _interpolated(x: Floats, xs: Floats, ys: Floats) -> Floats:
    """`np.interp` with other points in each row. The last axis of `x` runs over the rows."""
    # Each segment's place in the flattened points. Past the end, it is the last one.
    beyond = xs[:, 1:] > x[..., None]
    beyond[..., -1] = True
    left = beyond.argmax(axis=-1) + np.arange(0, xs.size, xs.shape[1])
    xs, ys = xs.ravel(), ys.ravel()
    x0, x1, y0, y1 = xs[left], xs[1:][left], ys[left], ys[1:][left]
    share = np.minimum(np.maximum(x - x0, _ZERO) / np.maximum(x1 - x0, _TINY), _ONE)
    result: Floats = y0 + (y1 - y0) * share
    return result
