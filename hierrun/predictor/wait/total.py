"""The distribution of a sum of two times."""

import numpy as np

from hierrun.models.arrays import Floats
from hierrun.models.distribution import Distribution

# A Fibonacci lattice covers the square of both levels evenly, and with no chance in it.
_POINTS, _STRIDE = 233, 144
_FIRST_LEVELS = (np.arange(_POINTS) + 0.5) / _POINTS
_SECOND_LEVELS = _FIRST_LEVELS[np.arange(_POINTS) * _STRIDE % _POINTS]
# Closer together in the tails, where the range ends.
_SHARES_KEPT = np.sin(np.linspace(0, np.pi / 2, 31)) ** 2
_RANKS_KEPT = np.unique(np.rint((_POINTS - 1) * _SHARES_KEPT)).astype(int)


def added(first: Distribution, second: Distribution) -> Distribution:
    """As if the two were independent. They are not, so the result needs its own calibration."""
    sums = np.sort(_quantiles(first, _FIRST_LEVELS) + _quantiles(second, _SECOND_LEVELS), axis=1)
    levels = np.tile(_FIRST_LEVELS[_RANKS_KEPT], (len(sums), 1))
    return Distribution.through(np.log(sums[:, _RANKS_KEPT]), levels)


def _quantiles(times: Distribution, levels: Floats) -> Floats:
    raw = np.interp(levels, times.warp[1], times.warp[0])
    logs = [np.interp(raw, *row) for row in zip(times.cumulative, times.knots, strict=True)]
    return np.exp(np.reshape(logs, (len(times), len(levels))))
