"""Correct a model's confidence by how it did on rows that it had not seen."""

from dataclasses import dataclass

import numpy as np

from hierrun.models.arrays import Floats
from hierrun.models.distribution import INTERVAL, Distribution
from hierrun.models.evidence import log
from hierrun.models.logistic import logit

# The interval that is calibrated, and shown.
LOW, HIGH = INTERVAL

_SHARPNESSES = np.geomspace(0.3, 1.2, 19)
# Bounds on a tail's raw level, so that one odd spell cannot collapse or blow up the interval.
_LEAST_TAIL, _MOST_TAIL = 0.002, 0.1
# Where rows come in spells, an easy one is no reason to grow bolder than this.
_WARY_SHARPNESS, _WARY_TAIL = 1.0, 0.06
_UNTOUCHED = (0.3, 0.7)


@dataclass(frozen=True)
class Calibration:
    """`sharpness` scales all log-odds. `low` and `high` are the raw levels of the interval."""

    sharpness: float = 1.0
    low: float = LOW
    high: float = HIGH

    @classmethod
    def fit(cls, predicted: Distribution, y: Floats, counts: Floats | None = None) -> "Calibration":
        """Temperature scaling, then a conformal bound for each tail.

        Where rows come in spells, `counts` says how much of an independent observation each is.
        """
        weights = np.ones(len(y)) if counts is None else counts
        odds = logit(predicted.cumulative[:, 1:-1].clip(1e-6, 1 - 1e-6))
        signed = np.where(log(y)[:, None] <= predicted.knots[:, 1:-1], odds, -odds)
        sharpness = min(_SHARPNESSES, key=lambda s: (weights @ np.logaddexp(0, -s * signed)).sum())
        sharpest, most = (np.inf, _MOST_TAIL) if counts is None else (_WARY_SHARPNESS, _WARY_TAIL)
        tempered = cls(min(float(sharpness), sharpest))
        levels = tempered.apply(predicted).at_most(y)
        low, high = (min(_tail(each, weights), most) for each in (levels, 1 - levels))
        return cls(tempered.sharpness, low, 1 - high)

    def apply(self, predicted: Distribution) -> Distribution:
        warp = (0, self.low, *_UNTOUCHED, self.high, 1), (0, LOW, *_UNTOUCHED, HIGH, 1)
        below, above = (p**self.sharpness for p in (predicted.cumulative, 1 - predicted.cumulative))
        return Distribution(predicted.knots, below / (below + above), warp)


def _tail(levels: Floats, weights: Floats) -> float:
    """The conformal quantile. Too few rows to place it give the widest tail."""
    order = np.argsort(levels)
    rank = weights[order].cumsum().searchsorted((weights.sum() + 1) * LOW, side="right")
    return max(float(levels[order[rank - 1]]), _LEAST_TAIL) if rank else _LEAST_TAIL
