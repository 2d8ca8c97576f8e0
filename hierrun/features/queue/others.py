"""For each job asked about, a row of other jobs whose waits may tell of its own."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from hierrun.features.facts import REQUEST, Facts
from hierrun.features.queue.cluster import cores_of, ready_times, waits
from hierrun.features.tuning import WaitTuning
from hierrun.models.arrays import Floats, Mask
from hierrun.models.evidence import log

# The planes of `Others.table`. Amounts and durations are logarithms.
READY, START, END, WAIT, RUNTIME, CORES, ASKED, QUEUE = range(8)


def traits(jobs: Facts) -> Floats:
    """A row for each trait, a column for each job, and a last column of NaN, which -1 finds."""
    times = ready_times(jobs), jobs["start_time"], jobs["end_time"]
    durations = log(np.maximum(waits(jobs), 1)), log(jobs["runtime_s"])
    table = np.full((QUEUE + 1, len(jobs) + 1), np.nan)
    table[:, :-1] = *times, *durations, *requests(jobs)
    return table


def requests(jobs: Facts) -> Floats:
    """The traits that are known at submission: those from `CORES` on."""
    return np.array([log(cores_of(jobs)), log(jobs[REQUEST]), jobs["queue"]])


@dataclass(frozen=True)
class Others:
    """`table` is shaped (traits, jobs, others). Times count from each job's submission."""

    table: Floats
    tuning: WaitTuning

    @classmethod
    def seen_by(cls, own: Floats, now: Floats, found: Floats, tuning: WaitTuning) -> "Others":
        """From the jobs' own `requests`, and the `traits` that were found for them.

        What happens from `now` on is hidden here, for all.
        """
        found[:WAIT] -= now[:, None]
        found[CORES:] -= own[:, :, None]
        table = found.astype(np.float32)
        events, outcomes = table[START : END + 1], table[WAIT : RUNTIME + 1]
        unseen = ~(events < 0)
        events[unseen] = outcomes[unseen] = np.nan
        return cls(table, tuning)

    def __getitem__(self, trait: int) -> Floats:
        """`CORES`, `ASKED` and `QUEUE` are differences from the job's own."""
        plane: Floats = self.table[trait]
        return plane

    def __add__(self, more: "Others") -> "Others":
        return Others(np.concatenate([self.table, more.table], axis=2), self.tuning)

    def latest(self, event: int, most: int) -> "Others":
        depth, count, width = self.table.shape
        order = (-self[event]).argsort(axis=1, kind="stable")[:, :most]
        places = order + width * np.arange(count)[:, None]
        return Others(self.table.reshape(depth, -1).take(places, axis=1), self.tuning)

    @property
    def present(self) -> Mask:
        return ~np.isnan(self[READY])

    def age(self, event: int) -> Floats:
        """The logarithm of the time since an event."""
        return np.log(np.maximum(-self[event], 1))

    @cached_property
    def likeness(self) -> Floats:
        """How like the job each other one is, from 0 to 1. What is unknown counts as equal."""
        distances = np.fmax(np.abs(self.table[CORES:]), 0)
        steps, slopes = _penalties(self.tuning)
        cores, asked, queue = steps * (distances > 0) + slopes * distances
        likeness: Floats = np.exp(-(queue + cores + asked)) * self.present
        return likeness


@cache
def _penalties(tuning: WaitTuning) -> Floats:
    """The steps and the slopes, for each plane from `CORES` on."""
    pairs = tuning.other_cores, tuning.other_request, (tuning.other_queue, 0)
    return np.array(pairs, dtype=np.float32).T[:, :, None, None]
