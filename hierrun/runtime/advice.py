"""From a distribution of need to a request, at a risk that the user sets."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hierrun.models.arrays import Floats, Mask
from hierrun.models.distribution import Distribution

_TAILS = np.geomspace(0.0005, 0.6, 40)
# However low the rate over all jobs, no single job carries more than this many times the risk.
_MOST_FOR_ONE_JOB = 4
# A request stays as it is unless a cut would save this share of it, and this much time.
_WORTHWHILE_SHARE, _WORTHWHILE_S = 0.15, 900
# A request is doubled at most, and only when the job is this likely to hit it.
_LIKELY_HIT = float(os.environ.get("LH", 0.33))
_MEGABYTE = 2**20


@dataclass(frozen=True)
class RiskTable:
    """For each tail probability, the share of held-out jobs that its advice would have failed."""

    tails: list[float]
    failed: list[float]
    jobs: int

    @classmethod
    def measure(cls, too_low: Callable[[float], Mask]) -> "RiskTable":
        failures = np.array([too_low(tail) for tail in _TAILS])
        failed = np.maximum.accumulate(failures.mean(axis=1))
        return cls(_TAILS.tolist(), failed.tolist(), failures.shape[1])

    def tail_for(self, risk: float) -> float:
        """Conformal risk control: count one more failure than was seen.

        With too few jobs to show the risk at all, the distribution is taken at half its word.
        """
        bounds = (np.array(self.failed) * self.jobs + 1) / (self.jobs + 1)
        if risk * (self.jobs + 1) < 1:
            return risk / 2
        tail = self.tails[max(0, int(np.searchsorted(bounds, risk, side="right")) - 1)]
        return float(np.clip(tail, risk / 5, risk * _MOST_FOR_ONE_JOB))


def chance_of_limit(need: Distribution, request: Floats) -> Floats:
    return np.where(np.isnan(request), np.nan, 1 - need.at_most(np.nan_to_num(request)))


def walltime(need: Distribution, request: Floats, tail: float) -> Floats:
    wanted = 60 * _rounded_up(need.quantile(1 - tail) / 60, np.array([1, 5, 15, 60]))
    saving = request - wanted
    cut = (saving >= _WORTHWHILE_SHARE * request) & (saving >= _WORTHWHILE_S)
    raise_it = (wanted > request) & (chance_of_limit(need, request) > _LIKELY_HIT)
    kept = np.where(raise_it, np.minimum(wanted, 2 * request), request)
    return np.where(np.isnan(request) | cut, wanted, kept)


def memory(need: Distribution, tail: float) -> Floats:
    steps = np.array([1, 10, 64, 512, 1024])
    return _MEGABYTE * _rounded_up(need.quantile(1 - tail) / _MEGABYTE, steps)


def _rounded_up(values: Floats, steps: Floats) -> Floats:
    """To the largest of the steps that is at most an eighth of the value, or else the first."""
    step = steps[(np.searchsorted(steps, values / 8, side="right") - 1).clip(min=0)]
    rounded: Floats = np.ceil(values / step) * step
    return rounded
