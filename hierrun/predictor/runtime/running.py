"""What is left for a job that has already run for a while."""

import numpy as np

from hierrun.models.arrays import Floats
from hierrun.models.distribution import Distribution

# A job past nearly all of its distribution has shown that distribution to be wrong.
_SURPRISE = 0.005


def remaining(runtime: Distribution, elapsed: Floats, request: Floats) -> Floats:
    """The median of what is left. A surprising job is expected to run as long again."""
    done = runtime.at_most(elapsed)
    left = np.where(done < 1 - _SURPRISE, runtime.quantile((1 + done) / 2) - elapsed, elapsed)
    return np.fmin(left, np.where(request >= elapsed, request - elapsed, np.nan)).clip(min=0)


def chance_of_limit(demand: Distribution, elapsed: Floats, request: Floats) -> Floats:
    """The chance of hitting the limit, given that the job has come this far."""
    still_going, at_limit = 1 - demand.at_most(elapsed), 1 - demand.at_most(np.nan_to_num(request))
    chance = np.where(
        still_going > _SURPRISE, at_limit / np.maximum(still_going, _SURPRISE), elapsed / request
    )
    return np.where(np.isnan(request), np.nan, chance.clip(0, 1))
