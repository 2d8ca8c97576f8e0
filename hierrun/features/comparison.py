"""Find past jobs for the jobs asked about, and tell how the two differ.

Everything is looked up strictly before each job's own submission.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierrun.features.facts import MEMORY, REQUEST, Facts
from hierrun.features.past import Found, Key, Past
from hierrun.features.tuning import Tuning
from hierrun.jobs.quantities import Quantity
from hierrun.models.arrays import Floats, Integers, or_else
from hierrun.models.evidence import log

SAME_JOB = (REQUEST, "cpus", MEMORY, "queue", "solver", "stem")


@dataclass
class Comparison:
    """Compares some jobs with the past, on one quantity, using only the `fields` given.

    `sizes` are those of these jobs' models, and those of the past's. `rows` are always rows of the
    past, a line of them for each job.
    """

    jobs: Facts
    past: Past
    quantity: Quantity
    fields: Collection[str]
    tuning: Tuning
    sizes: tuple[Floats, Floats] | None = None

    @cached_property
    def owner(self) -> Key:
        """The nearest thing to a user that is known. With none, all jobs are one owner's."""
        return self.key("user", "account", "group")[:1]

    def key(self, *names: str) -> Key:
        return tuple(name for name in names if name in self.fields)

    def finished(self, key: Key, latest: int) -> Found:
        return self.past.before(self.jobs, key, "end_time", latest, self.quantity.outcome)

    def ages(self, event: str, rows: Integers) -> Floats:
        """The log time from the rows' event to each job's submission."""
        return log(self.jobs["submit_time"][:, None] - self.past.values(event, rows))

    def growth(self, name: str, rows: Integers) -> Floats:
        """How much more of an amount each job asks for than those rows did; 0 where unknown."""
        if name not in self.fields:
            return np.zeros(rows.shape, dtype=np.float32)
        growth = log(self.jobs[name]).astype(np.float32)[:, None] - self.past.logs(name, rows)
        return or_else(growth, 0)

    def values(self, rows: Integers) -> Floats:
        """Past log values, scaled to the size of each job's own model."""
        return self.past.logs(self.quantity.outcome, rows) + self._size_growth(rows)

    def likeness(self, rows: Integers) -> Floats:
        """How much each past job is like the job asked about, from 0 to 1."""
        penalty = np.zeros(rows.shape, dtype=np.float32) + np.abs(self._size_growth(rows))
        for name in self.key(*self.tuning.other_amount):
            step, slope = self.tuning.other_amount[name]
            distance = np.abs(self.growth(name, rows))
            penalty += np.float32(step) * (distance > 0) + slope * distance
        for name in self.key(*self.tuning.other_label):
            differs = np.abs(self.past.values(name, rows) - self.jobs[name][:, None]) > 0
            penalty -= np.float32(np.log(self.tuning.other_label[name])) * differs
        likeness: Floats = np.exp(-np.minimum(penalty, 30))
        return likeness

    def _size_growth(self, rows: Integers) -> Floats | float:
        if self.sizes is None:
            return 0.0
        own, past = self.sizes
        return or_else(own[:, None] - past[rows], 0)
