"""Correct a model's confidence by how it did on rows that it had not seen."""

import math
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
_UNTOUCHED = (0.3, 0.7)


@dataclass(frozen=True)
class Calibration:
    """`sharpness` scales all log-odds. `low` and `high` are the raw levels of the interval."""

    sharpness: float = 1.0
    low: float = LOW
    high: float = HIGH

    @classmethod
    def fit(cls, predicted: Distribution, y: Floats) -> "Calibration":
        """Temperature scaling, then a conformal bound for each tail."""
        odds = logit(predicted.cumulative[:, 1:-1].clip(1e-6, 1 - 1e-6))
        signed = np.where(log(y)[:, None] <= predicted.knots[:, 1:-1], odds, -odds)
        sharpness = min(_SHARPNESSES, key=lambda each: np.logaddexp(0, -each * signed).sum())
        levels = np.sort(cls(sharpness).apply(predicted).at_most(y))
        return cls(float(sharpness), _tail(levels), 1 - _tail(1 - levels[::-1]))

    def apply(self, predicted: Distribution) -> Distribution:
        warp = (0, self.low, *_UNTOUCHED, self.high, 1), (0, LOW, *_UNTOUCHED, HIGH, 1)
        below, above = (p**self.sharpness for p in (predicted.cumulative, 1 - predicted.cumulative))
        return Distribution(predicted.knots, below / (below + above), warp)


def _tail(rising_levels: Floats) -> float:
    """The conformal quantile. Too few rows to place it give the widest tail."""
    rank = math.floor((len(rising_levels) + 1) * LOW)
    level = rising_levels[rank - 1] if rank else _LEAST_TAIL
    return float(np.clip(level, _LEAST_TAIL, _MOST_TAIL))
