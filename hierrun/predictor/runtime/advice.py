"""From a distribution of demand to a request, at a risk that the user sets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hierrun.models.arrays import Floats, Mask
from hierrun.models.distribution import Distribution

# No history says how much more a killed job needed. Assume a multiple in this range.
KILLED_NEEDED = (1.1, 2.0)

_TAILS = np.geomspace(0.0005, 0.6, 60)
# However low the rate over all jobs, no single job carries more than this many times the risk.
_MOST_FOR_ONE_JOB = 2
# A request is cut only to save this share of it and this much time, and if it is this rarely hit.
_WORTHWHILE_SHARE, _WORTHWHILE_S, _RARELY_HIT = 0.1, 900, 0.2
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
        if risk * (self.jobs + 1) < 1:
            return risk / 2
        bounds = (np.array(self.failed) * self.jobs + 1) / (self.jobs + 1)
        tail = self.tails[max(0, int(np.searchsorted(bounds, risk, side="right")) - 1)]
        return float(np.clip(tail, risk / 5, min(risk * _MOST_FOR_ONE_JOB, _TAILS[-1])))


def chance_of_limit(demand: Distribution, request: Floats) -> Floats:
    chance: Floats = 1 - demand.at_most(request)
    return chance


def enough(demand: Distribution, tail: float | Floats) -> Floats:
    """The walltime, in round minutes, that only this share of such jobs would exceed."""
    return _round_minutes(demand.quantile(1 - tail))


def walltime(demand: Distribution, request: Floats, tail: float) -> Floats:
    """What to ask for where a request is absent or clearly too long; else the request."""
    wanted = _enough_within(demand, request, tail)
    cut = is_worthwhile_cut(request, wanted) & (chance_of_limit(demand, request) <= _RARELY_HIT)
    return np.where(np.isnan(request) | cut, wanted, request)


def raised(demand: Distribution, request: Floats, tail: float) -> Floats:
    """What to ask for in place of a request that is more likely hit than not; else the request.

    Many jobs run to their limit on purpose, so a raise is modest unless past jobs show what is
    needed: more than the kills alone would suggest.
    """
    hit, wanted = chance_of_limit(demand, request), enough(demand, tail)
    modest = np.minimum(_round_minutes(request * (0.5 + hit)), wanted)
    longer = np.where(demand.quantile(0.5) > KILLED_NEEDED[1] * request, wanted, modest)
    return np.where(hit > 0.5, np.maximum(longer, request), request)


def is_worthwhile_cut(request: Floats, wanted: Floats) -> Mask:
    worthwhile: Mask = request - wanted >= np.maximum(_WORTHWHILE_SHARE * request, _WORTHWHILE_S)
    return worthwhile


def would_shrink(demand: Distribution, request: Floats, tail: float) -> Mask:
    """Whether the demand is well below the request, even if the minutes saved are few."""
    return _enough_within(demand, request, tail) <= (1 - _WORTHWHILE_SHARE) * request


def resource(demand: Distribution, request: Floats, tail: float) -> Floats:
    wanted = demand.quantile(1 - tail)
    near = (wanted >= _NEAR_REQUEST[0] * request) & (wanted <= _NEAR_REQUEST[1] * request)
    rounded = _MEGABYTE * _rounded_up(wanted / _MEGABYTE, np.array([1, 10, 64, 512, 1024]))
    return np.where(near, request, rounded)


def _enough_within(demand: Distribution, request: Floats, tail: float) -> Floats:
    """`enough`, where `tail` counts only jobs that the request would have let finish."""
    hit = np.where(np.isnan(request), 0, chance_of_limit(demand, request))
    return enough(demand, hit + tail * (1 - hit))


def _round_minutes(seconds: Floats) -> Floats:
    return 60 * _rounded_up(seconds / 60, np.array([1, 5, 15, 60]))


def _rounded_up(values: Floats, steps: Floats) -> Floats:
    """To the largest of the steps that is at most an eighth of the value, or else the first."""
    step = steps[np.searchsorted(steps[1:], values / 8, side="right")]
    rounded: Floats = np.ceil(values / step) * step
    return rounded
