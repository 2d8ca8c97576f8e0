"""Some of a site's jobs, ready to be replayed under any policy, and the figures of a replay."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hierrun.evaluation.savings.backfilling import Policy, Workload, start_times
from hierrun.evaluation.savings.pools import Pool
from hierrun.features.facts import REQUEST, Facts
from hierrun.models.arrays import Floats, Integers

# Below this mean wait, nobody would notice a gain.
LITTLE_QUEUE_S = 120

_SHAKE_S = 60
# A job counts as this long at least, or those of a second would be all that slowdown measures.
_SLOWDOWN_FLOOR_S = 10


@dataclass(frozen=True)
class ReplayedQueue:
    """The `rows` of a history that can be replayed. Every array has an entry for each of them."""

    rows: Integers
    pools: Sequence[Pool]
    pool: Integers
    submit: Floats
    cores: Floats
    runtime: Floats
    request: Floats

    @classmethod
    def of(cls, facts: Facts, rows: Integers, pools: Sequence[Pool]) -> Self:
        """Keep those of the rows that have a request and a runtime, and fit into their pool."""
        pool = np.full(len(facts), -1)
        for number, each in enumerate(pools):
            pool[each.members & (facts["cpus"] <= each.capacity)] = number
        usable = (pool >= 0) & facts.known(REQUEST) & (facts["runtime_s"] >= 1)
        rows = rows[usable[rows]]
        jobs = facts.take(rows)
        # A job that is held, or waits for another, does not compete for cores yet.
        submit = np.fmax(jobs["submit_time"], np.minimum(jobs["eligible_time"], jobs["start_time"]))
        request = np.ceil(jobs[REQUEST])
        runtime = np.minimum(np.ceil(jobs["runtime_s"]), request)
        return cls(rows, pools, pool[rows], np.floor(submit), jobs["cpus"], runtime, request)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def widths(self) -> Floats:
        """Each job's share of its pool's cores."""
        shares: Floats = self.cores / np.array([each.capacity for each in self.pools])[self.pool]
        return shares

    def waits(self, policy: Policy, replays: int, seed: int) -> Floats:
        """A row of the jobs' waits for each replay.

        One replay is chaotic, so each moves the submissions by up to a minute. With one seed, every
        policy meets the same moves.
        """
        moves = np.random.default_rng(seed).integers(0, _SHAKE_S + 1, (replays, len(self)))
        waits = np.empty(moves.shape)
        for number, pool in enumerate(self.pools):
            own = self.pool == number
            own_policy = replace(policy, estimates=policy.estimates[own])
            for row, submit in zip(waits, self.submit[own] + moves[:, own], strict=True):
                workload = Workload(
                    pool.capacity, submit, self.cores[own], self.runtime[own], self.request[own]
                )
                row[own] = start_times(workload, own_policy) - submit
        return waits

    def figures(self, waits: Floats) -> dict[str, Floats]:
        """Each figure of each replay."""
        slowdown = (waits + self.runtime) / np.maximum(self.runtime, _SLOWDOWN_FLOOR_S)
        return {
            "mean_wait_s": waits.mean(axis=1),
            "p99_wait_s": np.quantile(waits, 0.99, axis=1),
            "longest_wait_s": waits.max(axis=1),
            "slowdown": slowdown.clip(min=1).mean(axis=1),
        }
