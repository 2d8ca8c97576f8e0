"""Find past jobs for the jobs asked about, and tell how the two differ.

Everything is looked up strictly before each job's own submission.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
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
    _logs: dict[str, Floats] = field(default_factory=dict, init=False)

    @cached_property
    def owner(self) -> Key:
        """The nearest thing to a user that is known. With none, all jobs are one owner's."""
        return self.key("user", "account", "group")[:1]

    def key(self, *names: str) -> Key:
        return tuple(filter(self.fields.__contains__, names))

    def finished(self, key: Key, latest: int) -> Found:
        return self.past.before(self.jobs, key, "end_time", latest, self.quantity.outcome)

    def ages(self, event: str, rows: Integers) -> Floats:
        """The log time from the rows' event to each job's submission."""
        return log(self.jobs["submit_time"][:, None] - self.past.values(event, rows))

    def growth(self, name: str, rows: Integers) -> Floats:
        """How much more of an amount each job asks for than those rows did; 0 where unknown."""
        if name not in self.fields:
            return np.zeros(rows.shape, dtype=np.float32)
        return or_else(self._own_logs(name) - self.past.logs(name, rows), 0)

    def values(self, rows: Integers) -> Floats:
        """Past log values, scaled to the size of each job's own model."""
        values = self.past.logs(self.quantity.outcome, rows)
        return values + self._size_growth(self.sizes, rows) if self.sizes else values

    def likeness(self, rows: Integers) -> Floats:
        """How much each past job is like the job asked about, from 0 to 1."""
        penalty = np.zeros(rows.shape)
        if self.sizes:
            penalty += np.abs(self._size_growth(self.sizes, rows))
        for name in self.key(*self.tuning.other_amount):
            step, slope = self.tuning.other_amount[name]
            distance = np.fmax(np.abs(self._own_logs(name) - self.past.logs(name, rows)), 0)
            penalty += step * np.sign(distance) + slope * distance
        for name in self.key(*self.tuning.other_label):
            differs = np.abs(self.past.values(name, rows) - self.jobs[name][:, None]) > 0
            penalty -= np.float32(math.log(self.tuning.other_label[name])) * differs
        likeness: Floats = np.exp(-np.minimum(penalty, 30))
        return likeness

    def _own_logs(self, name: str) -> Floats:
        if name not in self._logs:
            self._logs[name] = log(self.jobs[name]).astype(np.float32)[:, None]
        return self._logs[name]

    @staticmethod
    def _size_growth(sizes: tuple[Floats, Floats], rows: Integers) -> Floats:
        own, past = sizes
        return or_else(own[:, None] - past[rows], 0)
