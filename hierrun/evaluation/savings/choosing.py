"""Choose the rule for soft walltimes by replaying a site's own past."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hierrun.evaluation.savings.backfilling import Policy
from hierrun.evaluation.savings.pools import pools_of
from hierrun.evaluation.savings.queue import LITTLE_QUEUE_S, ReplayedQueue
from hierrun.features.facts import Facts
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.predictor.soft import CANDIDATES, Outlived, SoftRule

_LEAST_JOBS, _MOST_JOBS, _REPLAYS = 1000, 20_000, 3
# Replays are noisy, so a rule must cost this much less than the default to replace it.
_MARGIN = 0.1
# The worst waits may grow by this factor. Any more counts against a rule, at this weight.
_WORST_ALLOWED, _WORST_WEIGHT = 1.1, 2


@dataclass(frozen=True)
class Contest:
    """Past jobs on which the rules compete, and their waits when the requests are the estimates."""

    queue: ReplayedQueue
    by_requests: Floats
    seed: int

    @classmethod
    def of(
        cls, jobs: pd.DataFrame, facts: Facts, known: Mask, held_out: Integers, seed: int
    ) -> Self | None:
        """On the latest held-out jobs, among those `known`. None if they could decide nothing."""
        if len(held_out) < _LEAST_JOBS:
            return None
        queue = ReplayedQueue.of(facts, held_out[-_MOST_JOBS:], pools_of(jobs, facts, known))
        if len(queue) < _LEAST_JOBS:
            return None
        # Their predictions must come from a fit to jobs that had ended before them.
        if (facts["end_time"][known] < facts["submit_time"][queue.rows[0]]).sum() < _LEAST_JOBS:
            return None
        waits = queue.waits(Policy(queue.request), _REPLAYS, seed)
        return cls(queue, waits, seed) if waits.mean() >= LITTLE_QUEUE_S else None

    def winner(self, predictions: pd.DataFrame, outlived: Outlived) -> SoftRule:
        """The default, unless another is clearly better, and no worse early on or late.

        `predictions` has a row for each of the queue's jobs, from a fit that did not see them.
        """
        rules = CANDIDATES[outlived]
        costs = np.array([self._costs(rule, predictions) for rule in rules])
        whole, halves = costs[:, 0], costs[:, 1:]
        is_better = (whole < whole[0] - _MARGIN) & (halves <= halves[0]).all(axis=1)
        best = int(np.where(is_better, whole, np.inf).argmin()) if is_better.any() else 0
        return replace(rules[best], replayed=len(self.queue))

    def _costs(self, rule: SoftRule, predictions: pd.DataFrame) -> list[float]:
        """A rule's cost over all the jobs, the first half and the second."""
        waits = self.by_requests
        if rule.basis != "request":
            estimates = soft_walltimes(rule, predictions, self.queue.request)
            waits = self.queue.waits(Policy(estimates, rule.outlived), _REPLAYS, self.seed)
        middle = len(self.queue) // 2
        parts = slice(None), slice(middle), slice(middle, None)
        return [_cost(waits[:, part], self.by_requests[:, part]) for part in parts]


def soft_walltimes(rule: SoftRule, predictions: pd.DataFrame, request: Floats) -> Floats:
    """A rule's estimates for jobs as they were submitted."""
    fields = {str(name): column.to_numpy() for name, column in predictions.items()}
    return rule.walltimes(fields, request, elapsed=np.full(len(request), np.nan))


def _cost(waits: Floats, by_requests: Floats) -> float:
    """The logarithm of the mean wait over the requests', with a penalty for the worst waits."""
    mean, worst = np.log(_mean_and_worst(waits) / _mean_and_worst(by_requests))
    return float(mean + _WORST_WEIGHT * max(0, worst - np.log(_WORST_ALLOWED)))


def _mean_and_worst(waits: Floats) -> Floats:
    # The constant keeps a quiet stretch from making a large ratio of a few seconds.
    figures: Floats = np.array([waits.mean(), np.quantile(waits, 0.99, axis=1).mean()])
    return figures + LITTLE_QUEUE_S
