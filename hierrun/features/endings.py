"""What a job's ending says about what it needed."""

import numpy as np

from hierrun.features.facts import REQUEST, Facts
from hierrun.models.arrays import Mask

_CRASH_S = 120
# Schedulers kill a little after the limit. A job that ran longer still was not held to it.
_GRACE = 1.05


def hit_limit(jobs: Facts) -> Mask:
    """Jobs that were killed at their limit, which many histories call completed or failed."""
    share = jobs["runtime_s"] / jobs[REQUEST]
    at_limit: Mask = (share >= 1) & (share <= _GRACE)
    return at_limit | jobs.in_state("timeout")


def crashed(jobs: Facts) -> Mask:
    """Jobs that ended badly within moments, which says nothing of what they needed."""
    badly = jobs.in_state("failed", "cancelled", "node_failure", "out_of_memory")
    early: Mask = jobs["runtime_s"] <= _CRASH_S
    return badly & early & ~hit_limit(jobs)


def cut_off(jobs: Facts) -> Mask:
    """Jobs that were stopped from outside, so that they needed more than their runtime."""
    return hit_limit(jobs) | jobs.in_state("cancelled", "node_failure", "out_of_memory")


def limits_are_enforced(jobs: Facts) -> bool:
    """Whether most jobs that reach their limit are killed. At some sites it is only a hint."""
    killed = hit_limit(jobs)
    return bool(killed.sum() >= (~killed & (jobs["runtime_s"] > jobs[REQUEST])).sum())


def greatest_overrun(jobs: Facts, rows: Mask) -> float:
    """The largest multiple of its request that any of the rows ran, and at least the grace."""
    return float(np.fmax.reduce((jobs["runtime_s"] / jobs[REQUEST])[rows], initial=_GRACE))
