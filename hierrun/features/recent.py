"""Evidence from recent jobs: what the same user's similar jobs took, and what is still in flight.

Everything here is looked up strictly before each job's own submission.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hierrun.features.facts import MEMORY, REQUEST, Facts
from hierrun.features.past import Found, Key, Past
from hierrun.features.tuning import Tuning
from hierrun.jobs.quantities import RUNTIME, Quantity
from hierrun.models.arrays import Floats, Integers
from hierrun.models.evidence import Neighbours, log

_SAME_JOB = (REQUEST, "cpus", MEMORY, "queue", "solver", "stem")


@dataclass
class Recent:
    """Collects the evidence on one quantity for some jobs, using only the `fields` given.

    `sizes` are those of these jobs' models, and those of the past's.
    """

    jobs: Facts
    past: Past
    quantity: Quantity
    fields: Collection[str]
    tuning: Tuning
    sizes: tuple[Floats, Floats] | None
    context: dict[str, Floats] = field(default_factory=dict)
    references: dict[str, Floats] = field(default_factory=dict)
    neighbours: dict[str, Neighbours] = field(default_factory=dict)

    def collect(self) -> "Recent":
        self._same_request()
        self._own_finished()
        self._same_job()
        # Memory is far steadier than runtime, and needs no more.
        if self.quantity == RUNTIME:
            self._peers()
            if "start_time" in self.fields:
                self._in_flight()
        return self

    def needed(self) -> Neighbours:
        """What the owner's latest jobs took, unless they crashed, weighted by their likeness."""
        rows = self._finished(self.owner, 32).rows
        return self._needed(rows, self._values(rows), self._likeness(rows))

    def _needed(self, rows: Integers, values: Floats, likeness: Floats) -> Neighbours:
        values = np.where(self.past.values("crashed", rows) > 0, np.nan, values)
        killed = self.past.values("killed", rows) > 0
        return Neighbours.of(values, likeness / (2 + np.arange(rows.shape[1])), killed)

    @cached_property
    def owner(self) -> Key:
        """The nearest thing to a user that is known. With none, all jobs are one owner's."""
        return self._key("user", "account", "group")[:1]

    def _key(self, *names: str) -> Key:
        return tuple(name for name in names if name in self.fields)

    def _finished(self, key: Key, latest: int) -> Found:
        return self.past.before(self.jobs, key, "end_time", latest, self.quantity.outcome)

    def _age(self, event: str, rows: Integers) -> Floats:
        return log(self.jobs["submit_time"] - self.past.values(event, rows))

    def _growth(self, name: str, rows: Integers) -> Floats:
        """How much more of an amount each job asks for than those rows did; 0 where unknown."""
        if name not in self.fields:
            return np.zeros(rows.shape, dtype=np.float32)
        growth = log(self.jobs[name]).astype(np.float32)[:, None] - self.past.logs(name, rows)
        return _zero_if_unknown(growth)

    def _elastic(self, growth: Floats) -> tuple[Floats, Floats]:
        """What the growth of a request adds to a past value, and to a past lower bound."""
        return self.tuning.request_elasticity * growth, self.tuning.bound_elasticity * growth

    def _size_growth(self, rows: Integers) -> Floats | float:
        if self.sizes is None:
            return 0.0
        own, past = self.sizes
        return _zero_if_unknown(own[:, None] - past[rows])

    def _values(self, rows: Integers) -> Floats:
        """Past values, scaled to the size of each job's own model."""
        return self.past.logs(self.quantity.outcome, rows) + self._size_growth(rows)

    def _likeness(self, rows: Integers) -> Floats:
        """How much each past job is like the job asked about, from 0 to 1."""
        penalty = np.zeros(rows.shape, dtype=np.float32) + np.abs(self._size_growth(rows))
        for name in self._key(*self.tuning.other_amount):
            distance, (step, slope) = (
                np.abs(self._growth(name, rows)),
                self.tuning.other_amount[name],
            )
            penalty += np.float32(step) * (distance > 0) + slope * distance
        for name in self._key(*self.tuning.other_label):
            differs = np.abs(self.past.values(name, rows) - self.jobs[name][:, None]) > 0
            penalty -= np.float32(np.log(self.tuning.other_label[name])) * differs
        likeness: Floats = np.exp(-penalty.clip(max=30))
        return likeness

    def _same_request(self) -> None:
        rows = self._finished(self._key(self.quantity.request, "solver"), 32).rows
        self.neighbours["same request"] = Neighbours.of(self._values(rows), np.ones(32))

    def _peers(self) -> None:
        """Anybody's jobs with the same application, name or shape, and the same group's."""
        keys: dict[str, Key] = {name: (name,) for name in self._key("application", "stem")}
        keys["shape"] = self._key(REQUEST, "cpus")
        keys["own cores"] = (*self.owner, *self._key("cpus"))
        for name, key in keys.items():
            neighbours = Neighbours.of(
                self._values(self._finished(key, 12).rows), 0.85 ** np.arange(12)
            )
            self.references[f"median of {name}"] = neighbours.median()
        rows = self._finished(self._key("account", "group")[:1], 16).rows
        scaled = self._values(rows) + self._growth(self.quantity.request, rows)
        self.references["group's share"] = Neighbours.of(scaled, 0.9 ** np.arange(16)).median()

    def _own_finished(self) -> None:
        found = self._finished(self.owner, 64)
        rows, back = found.rows, np.arange(64)
        values, growth = self._values(rows), self._growth(self.quantity.request, rows)
        likeness = self._likeness(rows)
        value_growth, bound_growth = self._elastic(growth)
        similar = Neighbours.of(values + value_growth, likeness / (1 + back))
        self.neighbours["similar"] = similar
        self.neighbours["share of request"] = Neighbours.of(
            values + growth, np.sqrt(likeness) / (6 + back)
        )
        self.neighbours["needed"] = self._needed(
            rows[:, :32], values[:, :32] + bound_growth[:, :32], likeness[:, :32]
        )
        self.references["last share"] = (values + growth)[:, 0]
        self.references["similar mean"] = similar.mean()
        self.context["similar weight"] = log(similar.weights.sum(axis=1))
        self._describe("own", found, values[:, :24])

    def _same_job(self) -> None:
        found = self._finished((*self.owner, *self._key(*_SAME_JOB)), 32)
        values = self._values(found.rows)
        self.neighbours["same"] = Neighbours.of(values, 1 / (4 + np.arange(32)))
        self.references["same before last"] = values[:, 1]
        self._describe("same", found, values[:, :24])

    def _describe(self, name: str, found: Found, values: Floats) -> None:
        """How many there are, how steady they have been, and how they ended."""
        rows, weights = found.rows[:, : values.shape[1]], 0.85 ** np.arange(values.shape[1])
        self.references[f"{name} last"] = values[:, 0]
        self.references[f"{name} greatest"] = np.fmax.reduce(values, axis=1)
        # Capped, so that a bundle which keeps only recent jobs gives the same answer.
        self.context[f"{name} count"] = found.count.clip(max=500).astype(float)
        self.context[f"{name} age"] = self._age("end_time", rows[:, 0])
        self.context[f"{name} jumps"] = Neighbours.of(np.abs(np.diff(values)), weights[1:]).mean()
        for ending in ("failed", "killed"):
            ended_so = self.past.values(ending, rows)
            self.context[f"{name} {ending}"] = Neighbours.of(ended_so, weights).mean()

    def _in_flight(self) -> None:
        """The owner's latest submissions, ended or not, since in a burst the short end first."""
        rows = self.past.before(self.jobs, self.owner, "submit_time", 24).rows
        now = self.jobs["submit_time"][:, None]
        fresh = now - self.past.known_until < self.tuning.fresh_s
        ended = self.past.values("end_time", rows) < now
        elapsed = now - self.past.values("start_time", rows)
        running = (elapsed > 0) & ~ended & fresh
        so_far = log(np.where(running, elapsed, np.nan))
        growth, weights = self._growth(REQUEST, rows), self._likeness(rows) / (1 + np.arange(24))
        value_growth, bound_growth = self._elastic(growth)
        values = np.where(ended, self._values(rows) + value_growth, so_far + bound_growth)
        self.neighbours["latest submitted"] = Neighbours.of(values, weights, running)
        self.references["longest running"] = np.fmax.reduce(so_far + growth, axis=1)
        self.references["shortest running"] = np.fmin.reduce(so_far, axis=1)
        self.references["last submitted"] = np.where(ended[:, 0], values[:, 0], np.nan)
        self.context["running weight"] = (weights * running).sum(axis=1)
        self.context["in flight"] = ((rows >= 0) & ~ended & fresh).sum(axis=1).astype(float)
        self.context["gap"] = self._age("submit_time", rows[:, 0])
        self.context["gap of five"] = self._age("submit_time", rows[:, 4])
        self.context["last likeness"] = weights[:, 0]
        self.context["request growth"] = growth[:, 0]
        self.context["request above usual"] = growth[:, :12].mean(axis=1)
        self.context["time of day"] = self.jobs["submit_time"] % 86_400


def _zero_if_unknown(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.float32(0), values)
