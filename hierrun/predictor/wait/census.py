"""Which jobs of a history have a wait to learn from, and what became of the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.display import counted
from hierrun.features.facts import Facts
from hierrun.features.queue.cluster import waits
from hierrun.history.complete import derive
from hierrun.predictor.wait import LEAST_JOBS

# A server takes a moment to queue a job, which is no hold.
_QUEUEING_S = 5


def with_waits(jobs: pd.DataFrame) -> pd.DataFrame:
    """A caller's own table may have the times, and leave the wait unsaid."""
    return jobs.assign(wait_s=jobs["wait_s"].fillna(derive(jobs)["wait_s"]))


@dataclass(frozen=True)
class Census:
    """Each job is counted once, except that `waited` and `released` are parts of `known`."""

    known: int
    waited: int
    released: int
    negative: int
    held: int
    queued: int
    cancelled_in_queue: int
    unknown: int

    @classmethod
    def of(cls, jobs: pd.DataFrame, facts: Facts) -> "Census":
        seconds = waits(facts)
        early = jobs[["submit_time", "eligible_time"]].gt(jobs["start_time"], axis=0).any(axis=1)
        kinds = {
            "known": ~np.isnan(seconds),
            "negative": (early | (jobs["wait_s"] < 0)).to_numpy() & facts.known("start_time"),
            "held": facts.in_state("held"),
            "queued": facts.in_state("queued"),
            "cancelled_in_queue": facts.in_state("cancelled") & ~facts.known("start_time"),
            "unknown": np.ones(len(facts), dtype=bool),
        }
        counts = np.bincount(np.argmax(list(kinds.values()), axis=0), minlength=len(kinds))
        released = kinds["known"] & (facts["eligible_time"] > facts["submit_time"] + _QUEUEING_S)
        return cls(
            waited=int((seconds > 0).sum()),
            released=int(released.sum()),
            **dict(zip(kinds, counts.tolist(), strict=True)),
        )

    def shortfall(self) -> str | None:
        """Why no wait model can be fitted, if none can."""
        if not self.known:
            return "the history has no queue waits (they need submit and start times)"
        if self.known < LEAST_JOBS:
            return (
                f"the history has {counted(self.known, 'queue wait')}, and {LEAST_JOBS} are needed"
            )
        return None if self.waited else "no job in the history ever waited in a queue"

    def sentences(self) -> list[str]:
        fates = [
            (self.released, "held at first: the wait counts from the release"),
            (self.negative, "with a negative wait: not learnt from"),
            (self.held, "still held: not counted as queued"),
            (self.queued, "still queued: counted as queued, but not learnt from"),
            (self.cancelled_in_queue, "cancelled in the queue: counted as queued until then"),
            (self.unknown, "with no known wait: not learnt from"),
        ]
        return [f"{counted(count, 'job')} {fate}." for count, fate in fates if count]
