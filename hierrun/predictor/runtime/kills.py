"""What a site does with jobs that reach their limit, and what such jobs would have needed."""

from dataclasses import dataclass

import numpy as np

from hierrun.features import endings
from hierrun.features.facts import REQUEST, Facts
from hierrun.models.arrays import Floats, or_else
from hierrun.models.distribution import Distribution

# No history says how much more a killed job needed. These multiples are assumed, at these levels.
KILLED_NEEDED, KILLED_LEVELS = np.array([1.05, 1.4, 2, 4]), np.array([0, 0.5, 0.9, 1])

# A job that lasts this share of its request has reached its limit.
_AT_LIMIT = 0.9995
_LEAST_GRACE_S = 600
# A request is left as it is until it is this many times as risky as the user asked.
_TOLERATED_RISKS = 8
# The longest request of a queue is taken for its maximum once this many jobs have made it.
_JOBS_AT_MAXIMUM = 20


@dataclass(frozen=True)
class Kills:
    """How a site's jobs stood to their requests."""

    # At some sites a request is only a hint, and most jobs that reach it carry on.
    are_enforced: bool
    # Runtimes as multiples of the request: of the typical killed job, and the greatest of any.
    overshoot: float
    overrun: float
    # Pairs of a queue, or 0 for none, and the most that can be asked of it.
    longest_requests: list[tuple[float, float]]

    @classmethod
    def of(cls, jobs: Facts) -> "Kills":
        shares, killed = jobs["runtime_s"] / jobs[REQUEST], endings.hit_limit(jobs)
        late, queues = shares[killed & (shares >= 1)], np.nan_to_num(jobs["queue"])
        maxima = []
        for queue in np.unique(queues).tolist():
            requests = jobs[REQUEST][queues == queue]
            if (requests == (longest := np.fmax.reduce(requests))).sum() >= _JOBS_AT_MAXIMUM:
                maxima.append((queue, float(longest)))
        return cls(
            are_enforced=bool(killed.sum() >= (~killed & (shares > 1)).sum()),
            overshoot=float(np.median(late)) if len(late) else 1.0,
            overrun=float(np.fmax.reduce(shares, initial=endings.GRACE)),
            longest_requests=maxima,
        )

    def limit(self, request: Floats, elapsed: Floats) -> Floats:
        """When each job is killed. NaN if never, as for one that is well past its limit."""
        overdue = elapsed > np.maximum(endings.GRACE * request, request + _LEAST_GRACE_S)
        return np.where(self.are_enforced & ~overdue, request, np.nan)

    def tolerated(self, jobs: Facts, risk: float) -> Floats:
        """The chance of hitting its request at which each job is advised to raise that."""
        if not self.are_enforced:
            return np.ones(len(jobs))
        longest = dict(self.longest_requests)
        maxima = [longest.get(queue, np.nan) for queue in or_else(jobs["queue"], 0).tolist()]
        return np.where(jobs[REQUEST] == maxima, 0.5, min(_TOLERATED_RISKS * risk, 0.5))


def past_limit(runtime: Distribution, request: Floats, shortest: Floats) -> Distribution:
    """Carry on the runs that reach their limit, to some way beyond it.

    A short request is usually a short test. But where it will probably be hit, the job is taken
    for one of its owner's usual ones, which last at least `shortest`.
    """
    is_usual = np.interp(runtime.above(_AT_LIMIT * request), (0.3, 0.5), (0, 1))
    start = request * np.fmax(1, shortest / KILLED_NEEDED[0] / request) ** is_usual
    return runtime.with_tail(_AT_LIMIT * request, start[:, None] * KILLED_NEEDED, KILLED_LEVELS)
