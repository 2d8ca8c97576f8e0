"""Evidence from recent jobs: a job's precedents, its peers, and what its owner has in flight.

Precedents are the owner's finished jobs. The latest of them may all be of one array, so several
searches are pooled, and some of those pass over most of each burst.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hierrun.features.comparison import SAME_JOB, Comparison
from hierrun.features.past import BURST_S, Key
from hierrun.features.tuning import Precedence
from hierrun.jobs.quantities import RUNTIME
from hierrun.models.arrays import Floats, Integers
from hierrun.models.evidence import Evidence, Neighbours, log

# The neighbours that say most, from which the trees start.
LEAD = "precedents"

_SUBMISSIONS, _PEERS, _DESCRIBED, _RUNS = 24, 12, 16, 128
# Without a request, a killed job stands for what such jobs are taken to need.
_PAST_LIMIT = np.log(1.4, dtype=np.float32)
_FADING = (0.85 ** np.arange(_DESCRIBED)).astype(np.float32)


@dataclass
class Recent:
    """Collects the features of some jobs, by name."""

    compared: Comparison
    precedence: Precedence
    context: dict[str, Floats] = field(default_factory=dict)
    references: dict[str, Floats] = field(default_factory=dict)
    neighbours: dict[str, Neighbours] = field(default_factory=dict)

    def evidence(self) -> Evidence:
        knots = self._precedents()
        self._same_request()
        # Memory is far steadier than runtime, and needs no more.
        if self.compared.quantity == RUNTIME:
            self._peers()
            if "start_time" in self.compared.fields:
                self._in_flight()
        return Evidence(knots, self.context, self.references, self.neighbours, lead=LEAD)

    @cached_property
    def _submitted(self) -> Integers:
        """The owner's latest submissions, ended or not."""
        c = self.compared
        return c.past.before(c.jobs, c.owner, "submit_time", _SUBMISSIONS).rows

    def _precedents(self) -> Floats:
        """Add their features, and give the knots that lie among their values."""
        c, tuning = self.compared, self.compared.tuning
        runs = c.finished((*c.owner, *c.key(*SAME_JOB)), _RUNS).rows
        found = self._searched(runs)
        rows = np.concatenate(list(found.values()), axis=1)
        values, growth = c.values(rows), c.growth(c.quantity.request, rows)
        killed, crashed = (c.past.values(ending, rows) > 0 for ending in ("killed", "crashed"))
        killed &= c.quantity == RUNTIME
        # A job that ran to its limit grows with the request, and a crash not at all.
        to_limit = growth if c.quantity.request in c.fields else _PAST_LIMIT
        change = np.where(killed, to_limit, tuning.request_elasticity * growth * ~crashed)
        precedents = Neighbours.of(values + change, self._weights(found, rows, values))
        weights = precedents.weights
        self.neighbours |= {
            LEAD: precedents,
            "shares of request": Neighbours(values + growth, np.sqrt(weights)),
            "needs": Neighbours(values, weights * ~crashed, killed),
        }
        quantiles = precedents.quantiles(tuning.similar_levels).astype(float)
        self.references |= {f"precedent {at}": quantiles[:, at] for at in (2, 4, 7)}
        self.references["precedents' mean"] = precedents.mean()
        self.references["last share"] = values[:, 0] + growth[:, 0]
        self.context["precedents' weight"] = log(weights.sum(axis=1))
        self.context["precedents' spread"] = quantiles[:, 7] - quantiles[:, 2]
        self._describe_latest(found["own"], runs)
        knots: Floats = quantiles + tuning.similar_offsets
        return knots

    def _searched(self, runs: Integers) -> dict[str, Integers]:
        """What each search finds among the owner's finished jobs, the latest first."""
        c, counts = self.compared, {name: n for name, (n, _) in self.precedence.searches.items()}
        found = {"own": c.finished(c.owner, counts["own"]).rows, "same": runs[:, : counts["same"]]}
        if "name" in c.fields:
            found["name"] = c.finished((*c.owner, "name"), counts["name"]).rows
        across_bursts = {"earlier": (), "request": c.key(c.quantity.request)}
        for name, key in across_bursts.items():
            search = (*c.owner, *key), "end_time", counts[name], c.quantity.outcome
            found[name] = c.past.before(c.jobs, *search, thinned_by=c.owner).rows
        return found

    def _weights(self, found: dict[str, Integers], rows: Integers, values: Floats) -> Floats:
        """A precedent counts for more if it is alike, recent, and from a burst like the job's."""
        c, powers = self.compared, self.precedence
        gaps = c.ages("submit_time", self._submitted)
        burst = np.log1p((gaps < np.log(BURST_S)).sum(axis=1, keepdims=True), dtype=np.float32)
        self.context["burst"], self.context["gap"] = burst[:, 0], gaps[:, 0]
        bursts = c.past.log_bursts(c.owner)[rows]
        logs = (
            powers.age * c.ages("end_time", rows).astype(np.float32)
            + powers.value * values
            + powers.burst * bursts
            + powers.other_burst * np.abs(np.minimum(bursts, np.log1p(_SUBMISSIONS)) - burst)
            + powers.failed * c.past.values("failed", rows)
        )
        weights: Floats = powers.by_place(tuple(found)) * c.likeness(rows) * np.exp(logs)
        return weights

    def _describe_latest(self, own: Integers, runs: Integers) -> None:
        """Of the owner's latest jobs, and its latest runs of this job: how they went."""
        c = self.compared
        all_values, latest = c.values(runs), runs[:, :_DESCRIBED]
        values = all_values[:, :_DESCRIBED]
        self.references["own last"] = c.values(own[:, :1])[:, 0]
        self.references["same last"] = values[:, 0]
        for name, rows in (("own", own[:, :_DESCRIBED]), ("same", latest)):
            self.context[f"{name} age"] = c.ages("end_time", rows[:, :1])[:, 0]
            self.context[f"{name} failures"] = (c.past.values("failed", rows) > 0) @ _FADING
        self.neighbours["same job"] = Neighbours.of(values, 1 / (4 + np.arange(_DESCRIBED)))
        self.neighbours["same job, at length"] = Neighbours.of(all_values, np.ones(_RUNS))
        self.references["same job's greatest"] = np.fmax.reduce(values, axis=1)
        self.context["same job's kills"] = (c.past.values("killed", latest) > 0) @ _FADING
        jumps = np.abs(values[:, 1:] - values[:, :-1])
        self.context["same job's jumps"] = Neighbours.of(jumps, _FADING[1:]).mean()

    def _same_request(self) -> None:
        c = self.compared
        rows = c.finished(c.key(c.quantity.request, "solver"), 32).rows
        self.neighbours["same request"] = Neighbours.of(c.values(rows), np.ones(32))

    def _peers(self) -> None:
        """Anybody's jobs with the same application, name or shape."""
        c = self.compared
        keys: dict[str, Key] = {name: (name,) for name in c.key("application", "stem")}
        keys["shape"] = c.key(RUNTIME.request, "cpus")
        for name, key in keys.items():
            peers = Neighbours.of(c.values(c.finished(key, _PEERS).rows), _FADING[:_PEERS])
            self.references[f"median of {name}"] = peers.median()

    def _in_flight(self) -> None:
        """In a burst the short jobs end first, so those that still run are evidence too."""
        c, rows, tuning = self.compared, self._submitted, self.compared.tuning
        now = c.jobs["submit_time"][:, None]
        fresh = now - c.past.known_until < tuning.fresh_s
        ended = c.past.values("end_time", rows) < now
        elapsed = now - c.past.values("start_time", rows)
        running = (elapsed > 0) & ~ended & fresh
        so_far, growth = log(np.where(running, elapsed, np.nan)), c.growth(RUNTIME.request, rows)
        values = np.where(
            ended,
            c.values(rows) + tuning.request_elasticity * growth,
            so_far + tuning.bound_elasticity * growth,
        )
        weights = c.likeness(rows) ** 2 / (1 + np.arange(_SUBMISSIONS))
        self.neighbours["submissions"] = Neighbours.of(values, weights, running)
        self.references["longest running"] = np.fmax.reduce(so_far + growth, axis=1)
        self.context["in flight"] = ((rows >= 0) & ~ended & fresh).sum(axis=1).astype(float)
        self.context["request growth"] = growth[:, 0]
