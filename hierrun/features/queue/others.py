"""For each job asked about, a row of other jobs whose waits may tell of its own."""

from dataclasses import dataclass

import numpy as np

from hierrun.features.facts import REQUEST, Facts
from hierrun.features.queue.cluster import cores_of, ready_times, waits
from hierrun.features.tuning import WaitTuning
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.evidence import log

# The planes of `Others.table`. Amounts and durations are logarithms.
READY, START, END, WAIT, RUNTIME, CORES, ASKED, QUEUE = range(8)


def traits(jobs: Facts) -> Floats:
    """A row for each job, and a last row of NaN, which -1 finds."""
    times = ready_times(jobs), jobs["start_time"], jobs["end_time"]
    amounts = np.maximum(waits(jobs), 1), jobs["runtime_s"], cores_of(jobs), jobs[REQUEST]
    table = np.column_stack([*times, *map(log, amounts), jobs["queue"]])
    return np.vstack([table, np.full(table.shape[1], np.nan)])


@dataclass(frozen=True)
class Others:
    """`table` is shaped (jobs, others, traits). Times count from each job's submission."""

    table: Floats

    @classmethod
    def seen_by(cls, own: Floats, now: Floats, known: Floats, rows: Integers) -> "Others":
        """`own` and `known` are `traits`. What happens from `now` on is hidden here, for all."""
        found = known.take(rows, axis=0)
        found[..., :WAIT] -= now[:, None, None]
        found[..., CORES:] -= own[:-1, None, CORES:]
        table = found.astype(np.float32)
        for event, outcome in ((START, WAIT), (END, RUNTIME)):
            unseen = ~(table[..., event] < 0)
            table[..., event][unseen] = table[..., outcome][unseen] = np.nan
        return cls(table)

    def __getitem__(self, trait: int) -> Floats:
        """`CORES`, `ASKED` and `QUEUE` are differences from the job's own."""
        return self.table[..., trait]

    def __add__(self, more: "Others") -> "Others":
        return Others(np.concatenate([self.table, more.table], axis=1))

    def latest(self, event: int, most: int) -> "Others":
        count, width, depth = self.table.shape
        order = np.argsort(-self[event], axis=1, kind="stable")[:, :most]
        places = order + width * np.arange(count)[:, None]
        return Others(self.table.reshape(-1, depth).take(places, axis=0))

    @property
    def present(self) -> Mask:
        return ~np.isnan(self[READY])

    def age(self, event: int) -> Floats:
        """The logarithm of the time since an event."""
        return np.log(np.maximum(-self[event], 1))

    def likeness(self, tuning: WaitTuning) -> Floats:
        """How like the job each other one is, from 0 to 1. What is unknown counts as equal."""
        penalty = np.float32(tuning.other_queue) * (np.abs(self[QUEUE]) > 0)
        for trait, (step, slope) in ((CORES, tuning.other_cores), (ASKED, tuning.other_request)):
            distance = np.fmax(np.abs(self[trait]), 0)
            penalty += np.float32(step) * (distance > 0) + slope * distance
        likeness: Floats = np.exp(-penalty) * self.present
        return likeness
