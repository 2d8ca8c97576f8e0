"""Draw the variants' times together, since variants of one model err together.

A variant's error is a score on its own forecast, on which 0 is the median and 1.64 the top of the
90% range. It is the sum of an error that the study shares and one that is the variant's own.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, softmax

from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.calibration import HIGH

_SHARED = np.linspace(-16, 16, 801)[:, None]
# How far the variants stray from each other is not known beforehand either.
_SCATTER = np.geomspace(0.1, 4, 24)
_USUAL_SCATTER, _SCATTER_DOUBT = 0.55, 0.35
_LEAST_SHARED_VARIANCE, _LEAST_DEVIATION = 0.25, 0.02
_MOST_OBSERVED = 200
# A large study averages its own errors out, so it needs fewer draws.
_TIMES_DRAWN, _FEWEST_DRAWS, _MOST_DRAWS = 100_000, 30, 4000


@dataclass(frozen=True)
class Needs:
    """Each job's log time to finish: its median, and its deviation below and above that."""

    median: Floats
    below: Floats
    above: Floats

    @classmethod
    def of(cls, median: Floats, low: Floats, high: Floats) -> "Needs":
        """From the medians and the 90% ranges, in seconds."""
        below, above = np.maximum(np.log([median / low, high / median]), _LEAST_DEVIATION)
        return cls(np.log(median), below / ndtri(HIGH), above / ndtri(HIGH))

    def take(self, rows: Integers | Mask) -> "Needs":
        return Needs(self.median[rows], self.below[rows], self.above[rows])

    def seconds(self, scores: Floats) -> Floats:
        times: Floats = np.exp(self.median + scores * np.where(scores < 0, self.below, self.above))
        return times

    def scores(self, seconds: Floats) -> Floats:
        miss = np.log(np.maximum(seconds, 1e-3)) - self.median
        scores: Floats = miss / np.where(miss < 0, self.below, self.above)
        return scores


def draw_times(needs: Needs, elapsed: Floats, observed: Floats, at_least: Mask) -> Floats:
    """A row of times to finish for each way that the study may turn out.

    `observed` are the scores of its runs so far, some of which are only lower bounds. A variant
    that runs needs more than its `elapsed` time.
    """
    count = int(np.clip(_TIMES_DRAWN // len(elapsed), _FEWEST_DRAWS, _MOST_DRAWS))
    shared, scatter = _study_errors(count, observed, at_least)
    chances = np.random.default_rng(0).uniform(1e-9, 1, (count, len(elapsed)))
    running = elapsed > 0
    outlived = (needs.take(running).scores(elapsed[running]) - shared) / scatter
    chances[:, running] *= ndtr(-outlived).clip(min=1e-12)
    return np.maximum(needs.seconds(shared - scatter * ndtri(chances)), elapsed)


def _study_errors(count: int, observed: Floats, at_least: Mask) -> tuple[Floats, Floats]:
    """Evenly spread draws of the shared error, each with a scatter, as two columns."""
    variance = np.maximum(1 - _SCATTER**2, _LEAST_SHARED_VARIANCE)
    belief = -(np.log(_SCATTER / _USUAL_SCATTER) ** 2) / (2 * _SCATTER_DOUBT**2)
    belief = belief - _SHARED**2 / (2 * variance) - np.log(variance) / 2
    step = 1 + len(observed) // _MOST_OBSERVED
    for score, is_bound in zip(observed[::step], at_least[::step], strict=True):
        own = (score - _SHARED) / _SCATTER
        belief += log_ndtr(-own) if is_bound else -(own**2) / 2 - np.log(_SCATTER)
    cells = softmax(belief).cumsum().searchsorted((np.arange(count) + 0.5) / count)
    rows, columns = np.unravel_index(cells, belief.shape)
    return _SHARED[rows], _SCATTER[columns, None]
