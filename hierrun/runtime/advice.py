"""From a distribution of need to a request, at a risk that the user sets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hierrun.models.arrays import Floats, Mask
from hierrun.models.distribution import Distribution

# No history says how much more a killed job needed. Assume a multiple in this range.
KILLED_NEEDED = (1.1, 2.0)

_TAILS = np.geomspace(0.0005, 0.6, 40)
# However low the rate over all jobs, no single job carries more than this many times the risk.
_MOST_FOR_ONE_JOB = 6
# A request stays as it is unless a cut would save this share of it, and this much time.
_WORTHWHILE_SHARE, _WORTHWHILE_S = 0.1, 1200
# A memory request stays as it is when the advice would be within these multiples of it.
_NEAR_REQUEST = (0.9, 1.06)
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
    """Cut a request that is clearly too long, and raise one that is more likely hit than not.

    Many jobs run to their limit on purpose, so a raise is modest unless past jobs show what is
    needed: more than the kills alone would suggest.
    """
    wanted = _whole_minutes(need.quantile(1 - tail))
    hit = np.nan_to_num(chance_of_limit(need, request))
    modest = np.minimum(_whole_minutes(np.nan_to_num(request) * (0.5 + hit)), wanted)
    raised = np.where(need.quantile(0.5) > KILLED_NEEDED[1] * request, wanted, modest)
    kept = np.where(hit > 0.5, np.maximum(raised, request), request)
    return np.where(np.isnan(request) | is_worthwhile_cut(request, wanted), wanted, kept)


def is_worthwhile_cut(request: Floats, wanted: Floats) -> Mask:
    worthwhile: Mask = request - wanted >= np.maximum(_WORTHWHILE_SHARE * request, _WORTHWHILE_S)
    return worthwhile


def would_shrink(need: Distribution, request: Floats, tail: float) -> Mask:
    """Whether the need is well below the request, even if the minutes saved are few."""
    return _whole_minutes(need.quantile(1 - tail)) < (1 - _WORTHWHILE_SHARE) * request


def memory(need: Distribution, request: Floats, tail: float) -> Floats:
    wanted = need.quantile(1 - tail)
    near = (wanted >= _NEAR_REQUEST[0] * request) & (wanted <= _NEAR_REQUEST[1] * request)
    rounded = _MEGABYTE * _rounded_up(wanted / _MEGABYTE, np.array([1, 10, 64, 512, 1024]))
    return np.where(near, request, rounded)


def _whole_minutes(seconds: Floats) -> Floats:
    return 60 * _rounded_up(seconds / 60, np.array([1, 5, 15, 60]))


def _rounded_up(values: Floats, steps: Floats) -> Floats:
    """To the largest of the steps that is at most an eighth of the value, or else the first."""
    step = steps[(np.searchsorted(steps, values / 8, side="right") - 1).clip(min=0)]
    rounded: Floats = np.ceil(values / step) * step
    return rounded
