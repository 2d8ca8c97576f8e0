"""A queue listing as the state of the cluster at one moment."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hierrun.errors import InputError
from hierrun.features.facts import Facts
from hierrun.features.queue.cluster import Cluster
from hierrun.jobs.table import LIVE_STATES, epoch_seconds
from hierrun.predictor.wait import FRESH_LISTING_S

if TYPE_CHECKING:
    import pandas as pd

# A listing in which nothing has happened for this long is taken to be that old.
_QUIET_S = 86_400


@dataclass(frozen=True)
class Listing:
    cluster: Cluster
    time: float

    @classmethod
    def of(cls, jobs: pd.DataFrame, time: float | None, received: float) -> Listing:
        """Without a `time`, the jobs tell when it was taken, or else it was when `received`."""
        from hierrun.history.complete import derive

        live = jobs["state"].isin(LIVE_STATES)
        if len(jobs) and not live.any():
            raise InputError(
                "The queue listing has no queued, held or running job, so it looks like a history. "
                "Save one with qstat -f or squeue --json."
            )
        jobs = derive(jobs[live])
        # Facts would put a missing start at the submission.
        facts = Facts.of(jobs, {}).having(start_time=epoch_seconds(jobs["start_time"]))
        time = _taken(facts, received) if time is None else time
        # Short listings leave the times out. Such jobs count, but have no wait to tell of.
        start = time - np.nan_to_num(facts["elapsed_s"], nan=FRESH_LISTING_S).clip(min=1)
        start = np.where(facts.known("start_time"), facts["start_time"], start)
        start = np.where(facts.in_state("running"), start, np.nan)
        submit = np.where(facts.known("submit_time"), facts["submit_time"], time - FRESH_LISTING_S)
        placed = facts.having(start_time=start, submit_time=np.fmin(submit, start))
        return cls(Cluster(placed), time)


def _taken(jobs: Facts, received: float) -> float:
    """A running job's start plus its time so far is a clock. Other events only bound the time."""
    last_event = np.fmax.reduce(np.fmax(jobs["submit_time"], jobs["start_time"]), initial=-np.inf)
    clock = np.fmax.reduce(jobs["start_time"] + jobs["elapsed_s"], initial=-np.inf)
    if np.isfinite(clock):
        return float(max(min(clock, received), last_event + 1))
    return float(last_event + 1) if -np.inf < last_event < received - _QUIET_S else received
