"""The evidence from recent jobs that version 1 bundles were trained on. It must never change."""

from dataclasses import dataclass, field

import numpy as np

from hierrun.features.comparison import SAME_JOB, Comparison
from hierrun.features.facts import REQUEST
from hierrun.features.past import Found, Key
from hierrun.jobs.quantities import RUNTIME
from hierrun.models.arrays import Floats
from hierrun.models.evidence import Evidence, Neighbours, log


@dataclass
class Version1Recent(Comparison):
    """Collects the features of some jobs, by name."""

    context: dict[str, Floats] = field(default_factory=dict)
    references: dict[str, Floats] = field(default_factory=dict)
    neighbours: dict[str, Neighbours] = field(default_factory=dict)

    def evidence(self) -> Evidence:
        self._same_request()
        self._own_finished()
        self._same_job()
        if self.quantity == RUNTIME:
            self._peers()
            if "start_time" in self.fields:
                self._in_flight()
        similar = self.neighbours["similar"].quantiles(self.tuning.similar_levels).astype(float)
        self.references |= {f"similar {at}": similar[:, at] for at in (2, 4, 7)}
        knots = similar + self.tuning.similar_offsets
        return Evidence(knots, self.context, self.references, self.neighbours)

    def _elastic(self, growth: Floats) -> tuple[Floats, Floats]:
        """What the growth of a request adds to a past value, and to a past lower bound."""
        return self.tuning.request_elasticity * growth, self.tuning.bound_elasticity * growth

    def _same_request(self) -> None:
        rows = self.finished(self.key(self.quantity.request, "solver"), 32).rows
        self.neighbours["same request"] = Neighbours.of(self.values(rows), np.ones(32))

    def _peers(self) -> None:
        """Anybody's jobs with the same application, name or shape, and the same group's."""
        keys: dict[str, Key] = {name: (name,) for name in self.key("application", "stem")}
        keys["shape"] = self.key(REQUEST, "cpus")
        keys["own cores"] = (*self.owner, *self.key("cpus"))
        for name, key in keys.items():
            neighbours = Neighbours.of(
                self.values(self.finished(key, 12).rows), 0.85 ** np.arange(12)
            )
            self.references[f"median of {name}"] = neighbours.median()
        rows = self.finished(self.key("account", "group")[:1], 16).rows
        scaled = self.values(rows) + self.growth(self.quantity.request, rows)
        self.references["group's share"] = Neighbours.of(scaled, 0.9 ** np.arange(16)).median()

    def _own_finished(self) -> None:
        found = self.finished(self.owner, 64)
        rows, back = found.rows, np.arange(64)
        values, growth = self.values(rows), self.growth(self.quantity.request, rows)
        likeness = self.likeness(rows)
        value_growth, bound_growth = self._elastic(growth)
        similar = Neighbours.of(values + value_growth, likeness / (1 + back))
        self.neighbours["similar"] = similar
        self.neighbours["share of request"] = Neighbours.of(
            values + growth, np.sqrt(likeness) / (6 + back)
        )
        needed = np.where(self.past.values("crashed", rows) > 0, np.nan, values + bound_growth)
        killed = self.past.values("killed", rows) > 0
        weights = likeness / (2 + back)
        self.neighbours["needed"] = Neighbours.of(needed[:, :32], weights[:, :32], killed[:, :32])
        self.references["last share"] = (values + growth)[:, 0]
        self.references["similar mean"] = similar.mean()
        self.context["similar weight"] = log(similar.weights.sum(axis=1))
        self._describe("own", found, values[:, :24])

    def _same_job(self) -> None:
        found = self.finished((*self.owner, *self.key(*SAME_JOB)), 32)
        values = self.values(found.rows)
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
        self.context[f"{name} age"] = self.ages("end_time", rows)[:, 0]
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
        growth, weights = self.growth(REQUEST, rows), self.likeness(rows) / (1 + np.arange(24))
        value_growth, bound_growth = self._elastic(growth)
        values = np.where(ended, self.values(rows) + value_growth, so_far + bound_growth)
        self.neighbours["latest submitted"] = Neighbours.of(values, weights, running)
        self.references["longest running"] = np.fmax.reduce(so_far + growth, axis=1)
        self.references["shortest running"] = np.fmin.reduce(so_far, axis=1)
        self.references["last submitted"] = np.where(ended[:, 0], values[:, 0], np.nan)
        self.context["running weight"] = (weights * running).sum(axis=1)
        self.context["in flight"] = ((rows >= 0) & ~ended & fresh).sum(axis=1).astype(float)
        self.context["gap"] = self.ages("submit_time", rows)[:, 0]
        self.context["gap of five"] = self.ages("submit_time", rows)[:, 4]
        self.context["last likeness"] = weights[:, 0]
        self.context["request growth"] = growth[:, 0]
        self.context["request above usual"] = growth[:, :12].mean(axis=1)
        self.context["time of day"] = self.jobs["submit_time"] % 86_400
