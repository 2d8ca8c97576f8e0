"""How a run's time falls with its cores: Amdahl's law, with a serial part learnt from runs.

The curve is `1 / cores + 1 / knee`. At the knee, half of the time is serial. Each knee of a grid
is weighed by how well it explains the runs, so few runs leave a wide range.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from hierrun.models.arrays import Floats, Integers
from hierrun.models.calibration import HIGH, LOW

# Before any run is seen, the knee is anywhere from here to this multiple of the most cores.
_LEAST_KNEE, _FURTHEST_KNEE, _KNEES = 0.1, 100, 200
# Two imagined runs lie this far off the curve, so that three real ones do not settle it.
_PRIOR_RUNS, _PRIOR_NOISE = 2, 0.1
# Caches and networks bend real curves. The log error for each factor of e in cores:
_DRIFT_WITHIN, _DRIFT_BEYOND = 0.05, 0.2
# The least sum of squares of log cores that tells anything: one model on 5 and on 7 cores.
_LEAST_CONTRAST = 0.05
_LEVELS = (np.arange(41) + 0.5) / 41


@dataclass(frozen=True)
class Scaling:
    """Equally likely `knees`, in rising order, and the range of cores that they were learnt on."""

    knees: Floats
    fewest: float
    most: float
    runs: int

    @classmethod
    def fit(
        cls,
        cores: Floats,
        seconds: Floats,
        traits: Floats | None = None,
        groups: Integers | None = None,
    ) -> "Scaling | None":
        """Fit the curve. None if like work never ran on different cores.

        Larger models get more cores, so runs are compared only within their `groups`, and only in
        what a regression on their `traits` leaves unexplained.
        """
        if len(cores) < 2:
            return None
        knees = np.geomspace(_LEAST_KNEE, _FURTHEST_KNEE * cores.max(), _KNEES)
        work = np.log(seconds)[:, None] - _log_time(cores[:, None], knees)
        left, freedom = _unexplained(np.column_stack([np.log(cores), work]), traits, groups)
        contrast, misses = np.split((left**2).sum(axis=0), [1])
        if contrast[0] < _LEAST_CONTRAST:
            return None
        misses = misses + _PRIOR_RUNS * _PRIOR_NOISE**2
        weights = softmax(-(freedom + _PRIOR_RUNS) / 2 * np.log(misses))
        likely = knees[weights.cumsum().searchsorted(_LEVELS)]
        return cls(likely, float(cores.min()), float(cores.max()), len(cores))

    @property
    def knee(self) -> float:
        return float(np.median(self.knees))

    def covers(self, cores: float) -> bool:
        return self.fewest <= cores <= self.most

    def factor(self, cores: float, base: Floats) -> Floats:
        """The time on `cores`, as a multiple of the time on each `base`."""
        factors: Floats = np.exp(_log_time(cores, self.knee) - _log_time(base, self.knee))
        return factors

    def doubt(self, cores: float, base: float) -> tuple[float, float]:
        """How far the 90% range of that factor reaches below and above it, as logarithms."""
        ends = np.log([cores, base])
        within = abs(np.diff(ends.clip(np.log(self.fewest), np.log(self.most)))[0])
        beyond = abs(np.diff(ends)[0]) - within
        drift = np.hypot(_DRIFT_WITHIN * within, _DRIFT_BEYOND * beyond) * ndtri(_LEVELS)
        curves = _log_time(cores, self.knees) - _log_time(base, self.knees)
        low, high = np.quantile(curves[:, None] + drift - np.median(curves), [LOW, HIGH])
        return max(-float(low), 0), max(float(high), 0)


def _log_time(cores: Floats | float, knee: Floats | float) -> Floats:
    return np.asarray(np.log(1 / cores + 1 / knee))


def _unexplained(
    values: Floats, traits: Floats | None, groups: Integers | None
) -> tuple[Floats, int]:
    """Each column without its groups' means and the traits' effect, and the freedom left."""
    count, width = values.shape
    table = values if traits is None else np.hstack([values, traits])
    _, group, sizes = np.unique(
        np.zeros(count) if groups is None else groups, return_inverse=True, return_counts=True
    )
    sums = np.zeros((len(sizes), table.shape[1]))
    np.add.at(sums, group, table)
    values, traits = np.hsplit(table - (sums / sizes[:, None])[group], [width])
    traits = traits[:, np.ptp(traits, axis=0) > 1e-9]
    slopes, _, rank, _ = np.linalg.lstsq(traits, values, rcond=1e-9)
    return values - traits @ slopes, count - len(sizes) - int(rank)
