"""What a job's ending says about what it needed."""

from hierrun.features.facts import REQUEST, Facts
from hierrun.jobs.quantities import MEMORY, RUNTIME, Quantity
from hierrun.models.arrays import Mask

_CRASH_S = 120
# Schedulers kill a little after the limit. A job that ran longer still was not held to it.
GRACE = 1.05


def hit_limit(jobs: Facts) -> Mask:
    """Jobs that were killed at their limit, which many histories call completed or failed."""
    share = jobs["runtime_s"] / jobs[REQUEST]
    at_limit: Mask = (share >= 1) & (share <= GRACE)
    return at_limit | jobs.in_state("timeout")


def crashed(jobs: Facts) -> Mask:
    """Jobs that ended badly within moments, which says nothing of what they needed."""
    return failed(jobs) & (jobs["runtime_s"] <= _CRASH_S)


def failed(jobs: Facts) -> Mask:
    """Jobs that ended badly or were cancelled, short of their limit."""
    return jobs.in_state("failed", "cancelled", "node_failure", "out_of_memory") & ~hit_limit(jobs)


def fell_short(jobs: Facts, quantity: Quantity) -> Mask:
    """Jobs that were stopped from outside, so that they needed more than they are known to use."""
    if quantity == RUNTIME:
        return hit_limit(jobs) | jobs.in_state("cancelled", "node_failure", "out_of_memory")
    return jobs.in_state("out_of_memory") & (quantity == MEMORY)


def finished(jobs: Facts) -> Mask:
    """Jobs that ran to their end, as far as the history tells."""
    return (jobs["runtime_s"] > 0) & ~failed(jobs) & ~hit_limit(jobs)
