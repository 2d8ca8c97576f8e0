"""The distribution of a sum of two times."""

import numpy as np

from hierrun.models.arrays import Floats
from hierrun.models.distribution import Distribution

# A Fibonacci lattice covers the square of both levels evenly, and with no chance in it.
_POINTS, _STRIDE = 233, 144
_LEVELS = (np.arange(_POINTS) + 0.5) / _POINTS
_PARTNERS = np.arange(_POINTS) * _STRIDE % _POINTS
# Closer together in the tails, where the range ends.
_SHARES_KEPT = np.sin(np.linspace(0, np.pi / 2, 31)) ** 2
_RANKS_KEPT = np.unique(np.rint((_POINTS - 1) * _SHARES_KEPT)).astype(int)


def added(first: Distribution, *seconds: Distribution) -> Distribution:
    """The sums with each of the `seconds`, one block of rows after the other.

    As if the two were independent. They are not, so the result needs its own calibration.
    """
    sums = _quantiles(first, _LEVELS) + [
        _quantiles(each, _LEVELS)[:, _PARTNERS] for each in seconds
    ]
    kept = np.sort(sums.reshape(-1, _POINTS), axis=1)[:, _RANKS_KEPT]
    return Distribution.through(np.log(kept), _LEVELS[None, _RANKS_KEPT].repeat(len(kept), axis=0))


def _quantiles(times: Distribution, levels: Floats) -> Floats:
    """For this many levels, a pass along each row is quicker than `Distribution.quantile`."""
    raw, logs = times.raw_level(levels), np.empty((len(times), len(levels)))
    for row in range(len(times)):
        logs[row] = np.interp(raw, times.cumulative[row], times.knots[row])
    return np.exp(logs)
