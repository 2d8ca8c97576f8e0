"""From the distribution of what a job needs to a request, at a risk that the user sets."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hierrun.models.arrays import Floats, Mask
from hierrun.models.distribution import Distribution

_MOST_TAIL = 0.6
_TAILS = np.geomspace(0.0005, _MOST_TAIL, 60)
# However advice did over all jobs, each job's chance stays within this factor of the risk.
_LEEWAY = 2
# A request is cut only to save this share of it and this much time.
_WORTHWHILE_SHARE, _WORTHWHILE_S = 0.1, 900
# A resource's request stays as it is when the advice would be within these multiples of it.
_NEAR_REQUEST = (0.9, 1.06)
_MEGABYTE = 2**20
_MEGABYTE_STEPS, _MINUTE_STEPS = np.array([1.0, 10, 64, 512, 1024]), np.array([1.0, 5, 15, 60])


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

    def tail_for(self, risk: float, least_share: float = 1 / _LEEWAY) -> float:
        """The tail that keeps to a risk, by conformal risk control: one more failure is counted.

        With too few jobs to show the risk at all, the distribution is taken at half its word.
        """
        if risk * (self.jobs + 1) < 1:
            return risk / _LEEWAY
        safe = bisect.bisect_right(
            self.failed, risk, key=lambda failed: (failed * self.jobs + 1) / (self.jobs + 1)
        )
        tail = max(self.tails[max(0, safe - 1)], risk * least_share)
        return min(tail, risk * _LEEWAY, _MOST_TAIL)


def enough(need: Distribution, tail: float | Floats) -> Floats:
    """The walltime, in round minutes, that only this share of such jobs would exceed."""
    return round_minutes(need.quantile(1 - tail))


def revised(
    need: Distribution, request: Floats, floor: Floats, tolerated: Floats, tail: float
) -> Floats:
    """The walltime for a job whose estimate rests on its request: that request, raised or cut.

    It is raised if the chance of hitting it is above what is `tolerated`. The request is evidence,
    so each cut would seem to justify the next: none goes below `floor`, which knows nothing of it.
    """
    hit = need.above(request)
    shorter, longer = enough(need, np.array([hit + tail * (1 - hit), np.full(len(hit), tail)]))
    shorter = np.fmax(shorter, round_minutes(floor))
    kept = np.where(is_worthwhile_cut(request, shorter), shorter, request)
    return np.where(hit > tolerated, np.maximum(longer, request), kept)


def is_worthwhile_cut(request: Floats, wanted: Floats) -> Mask:
    worthwhile: Mask = request - wanted >= np.maximum(_WORTHWHILE_SHARE * request, _WORTHWHILE_S)
    return worthwhile


def resource(need: Distribution, request: Floats, tail: float, headroom: float = 0) -> Floats:
    """The bytes to ask for: a round number of megabytes, or the request if that is near.

    The `headroom` is added as far as the request has room for it.
    """
    wanted = need.quantile(1 - tail)
    wanted = np.fmin(wanted + headroom, np.maximum(wanted, request))
    near = (wanted >= _NEAR_REQUEST[0] * request) & (wanted <= _NEAR_REQUEST[1] * request)
    rounded = _MEGABYTE * _rounded_up(wanted / _MEGABYTE, _MEGABYTE_STEPS)
    return np.where(near, request, rounded)


def round_minutes(seconds: Floats) -> Floats:
    return 60 * _rounded_up(seconds / 60, _MINUTE_STEPS)


def _rounded_up(values: Floats, steps: Floats) -> Floats:
    """Round up by the largest of the steps that is at most an eighth of the value, or the first."""
    step = steps[steps[1:].searchsorted(values / 8, side="right")]
    rounded: Floats = np.ceil(values / step) * step
    return rounded
