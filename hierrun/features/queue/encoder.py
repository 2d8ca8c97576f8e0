"""Evidence on a job's wait: how similar jobs fared, and what stands in its way.

It has two sources, just as a live prediction has: the finished jobs of a history, and the jobs
that a listing would show. Everything is looked up strictly before each job's own submission.
"""

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from hierrun.features.facts import MEMORY, REQUEST, TOKENS, Facts
from hierrun.features.past import Key, Past
from hierrun.features.queue.cluster import PHASES, QUEUED, RUNNING, Cluster, cores_of
from hierrun.features.queue.others import (
    ASKED,
    CORES,
    END,
    READY,
    RUNTIME,
    START,
    WAIT,
    Others,
    requests,
    traits,
)
from hierrun.features.tuning import WaitTuning
from hierrun.models.arrays import Floats, Integers
from hierrun.models.evidence import Evidence, Neighbours, log

# A column with the moment up to which finished jobs are known, if that is before the submission.
HISTORY_ENDS = "history_ends"
# For a job that is already in the queue: since when. Its `submit_time` is then the moment asked.
QUEUED_SINCE = "queued_since"

_DAY = 86_400
_LOADS_SHOWN = {
    "": ("jobs", "cores", "memory", "work"),
    "queue": ("jobs", "cores", "requested"),
    "owner": ("jobs", "cores"),
}


@dataclass(frozen=True)
class Sources:
    """The finished jobs, and the live ones. `cluster` is None when there is no listing."""

    past: Past
    cluster: Cluster | None

    @cached_property
    def finished(self) -> Floats:
        """Kept by the past, flattened, so that it outlives a listing."""
        return self.past.derived("traits", traits)[:-1].reshape(-1, len(self.past.facts) + 1)

    @cached_property
    def live(self) -> Floats:
        return traits(self.cluster.facts if self.cluster else Facts(0, {}))


@dataclass(frozen=True)
class WaitEncoder:
    """Computes a wait's features.

    `owner` is the column nearest to a user, and `capacity` the most cores seen in use.
    """

    owner: str
    capacity: float
    already_queued: bool = False
    tuning: WaitTuning = field(default_factory=WaitTuning)

    def evidence(self, jobs: Facts, sources: Sources) -> Evidence:
        found = _Collector(self, self.tuning, jobs, sources)
        found.request()
        found.recent_waits()
        if sources.cluster:
            found.still_waiting()
            found.loads(sources.cluster)
            found.free_cores(sources.cluster)
            if self.already_queued:
                found.place_in_queue(sources.cluster)
        if TOKENS in sources.past.facts.columns:
            found.licences(sources.cluster)
        similar = found.neighbours["own started"].quantiles(self.tuning.similar_levels)
        fixed = np.log([self.tuning.fixed_knots_s]).repeat(len(jobs), axis=0)
        knots = np.concatenate([fixed, similar + self.tuning.similar_offsets], axis=1)
        return Evidence(knots, found.context, found.references, found.neighbours)


@dataclass
class _Collector:
    encoder: WaitEncoder
    tuning: WaitTuning
    jobs: Facts
    sources: Sources
    context: dict[str, Floats] = field(default_factory=dict)
    references: dict[str, Floats] = field(default_factory=dict)
    neighbours: dict[str, Neighbours] = field(default_factory=dict)

    def request(self) -> None:
        jobs, now, cores = self.jobs, self.jobs["submit_time"], cores_of(self.jobs)
        self.context |= {name: jobs[name] for name in (MEMORY, "queue", self.encoder.owner)}
        self.context |= {"cores": cores, "area": cores * jobs[REQUEST]}
        self.context |= {"time of day": now % _DAY, "time of week": now % (7 * _DAY)}
        self.context["request"] = jobs[REQUEST]
        self.context["history age"] = self._anyones_finished.age(END)[:, 0]

    def recent_waits(self) -> None:
        self.neighbours["same shape"] = self._waits_of_same(("cpus", REQUEST))
        for name, started, patience in (("own", self._own, 1), ("any", self._anyones, 4)):
            neighbours = Neighbours.of(started[WAIT], started.likeness * _fading(started, patience))
            self.neighbours[f"{name} started"] = neighbours
            self.references[f"{name} mean"] = neighbours.mean()
            self.references[f"{name} last"] = started[WAIT][:, 0]
            self.references[f"{name} last start"] = started.age(START)[:, 0]
            self.context[f"{name} weight"] = neighbours.weights.sum(axis=1)
        self.neighbours["own usual"] = Neighbours.of(self._own[WAIT], self._own.likeness**2)
        # Many sites start long or large jobs at set hours.
        until_same_hour = log(self._own[START] % _DAY)
        slow = self._own.likeness * (self._own[WAIT] > np.log(600))
        self.neighbours["same hour"] = Neighbours.of(until_same_hour, slow)
        # A job that asked for no less than this one, and started at once, shows that there is room.
        larger = ~(self._anyones[CORES] < 0) & ~(self._anyones[ASKED] < 0)
        self.neighbours["larger"] = Neighbours.of(
            self._anyones[WAIT], larger * _fading(self._anyones, 1)
        )

    def still_waiting(self) -> None:
        own, anyones = self._live(QUEUED, 24, self.encoder.owner), self._live(QUEUED, 48)
        for name, waiting, started in (("own", own, self._own), ("any", anyones, self._anyones)):
            ages, likeness = waiting.age(READY), waiting.likeness
            self.neighbours[f"{name} waiting"] = Neighbours.of(ages, likeness)
            self.context[f"{name} waiting weight"] = likeness.sum(axis=1)
            self.references[f"{name} longest waiting"] = np.fmax.reduce(ages, axis=1)
            smaller = waiting.present & ~(waiting[CORES] > 0) & ~(waiting[ASKED] > 0)
            self.context[f"{name} smaller waiting"] = smaller.sum(axis=1)
            self.references[f"{name} smaller age"] = np.fmax.reduce(
                np.where(smaller, ages, np.nan), 1
            )
            both = (waiting + started).latest(READY, 32)
            unstarted, weights = (
                np.isnan(both[START]),
                both.likeness * _fading(both, 1),
            )
            values = np.where(unstarted, both.age(READY), both[WAIT])
            self.neighbours[f"{name} submitted"] = Neighbours.of(values, weights, unstarted)
            self.context[f"{name} share waiting"] = Neighbours.of(unstarted * 1.0, weights).mean()
            self.context[f"{name} gap"] = both.age(READY)[:, 0]
            self.context[f"{name} last likeness"] = weights[:, 0]
            self.references[f"{name} last submitted"] = np.where(unstarted, np.nan, values)[:, 0]
        self.context["narrowest waiting"] = np.fmin.reduce(anyones[CORES], axis=1)
        self.context["widest waiting"] = np.fmax.reduce(anyones[CORES], axis=1)

    def loads(self, cluster: Cluster) -> None:
        for scope, names in _LOADS_SHOWN.items():
            key = self.encoder.owner if scope == "owner" else scope
            for phase in PHASES:
                load = cluster.load(phase, self.jobs, key)
                self.context |= {f"{scope} {phase} {name}".strip(): load[name] for name in names}
        self.references["backlog"] = log(self.context["queued work"] / self.encoder.capacity)
        # How long the owner's own queue lasts, by its jobs' runtimes and by their rate of starts.
        ahead, slots = self.context["owner queued jobs"], self.context["owner running jobs"]
        done, running = self._own_finished, self._own_running
        usual = Neighbours.of(done[RUNTIME], done.likeness * _fading(done, 2)).mean()
        self.references["own runtime"] = usual
        self.references["own backlog"] = usual + np.log((ahead + 1) / np.maximum(slots, 1))
        self.references["own pace"] = self._time_to_start(ahead)
        self.references["own longest running"] = np.fmax.reduce(running.age(START), axis=1)
        left = self.jobs[REQUEST][:, None] * np.exp(running[ASKED]) + running[START]
        self.references["own first to end"] = log(np.fmin.reduce(left, axis=1))
        self.context["own last end"] = done.age(END)[:, 0]

    def free_cores(self, cluster: Cluster) -> None:
        """When the job would fit, if every running job took all the time that it asked for."""
        free = self.encoder.capacity - self.context["running cores"]
        lacking = self.context["cores"] - free
        self.context |= {
            "lacking": lacking,
            "share of free": self.context["cores"] / free.clip(0.5),
        }
        rows, now = cluster.next_to_end(self.jobs, 96), self.jobs["submit_time"][:, None]
        start, cores, asked = (self.sources.live[trait][rows] for trait in (START, CORES, ASKED))
        left, released = log(start - now + np.exp(asked)), np.nancumsum(np.exp(cores), axis=1)
        needs = {
            "fits": lacking,
            "replaces": self.context["cores"],
            "fits behind own": lacking + self.context["owner queued cores"],
            "fits behind all": lacking + self.context["queued cores"],
        }
        for name, need in needs.items():
            when = np.fmin.reduce(np.where(released > need[:, None] - 0.5, left, np.nan), axis=1)
            self.references[name] = np.where(need > 0, when, 0)
        self.context["fills a gap"] = self.references["fits behind all"] - log(self.jobs[REQUEST])

    def licences(self, cluster: Cluster | None) -> None:
        """The tokens that the job asks for, and those that its solver's jobs hold and wait for."""
        asked = self.context["tokens"] = self.jobs[TOKENS]
        self.neighbours["same tokens"] = self._waits_of_same((TOKENS,))
        if cluster:
            queued, running = (cluster.tokens(phase, self.jobs) for phase in PHASES)
            self.context |= {
                "queued tokens": queued,
                "running tokens": running,
                "tokens to start": running + asked,
                "tokens behind all": running + queued + asked,
            }

    def place_in_queue(self, cluster: Cluster) -> None:
        since = self.jobs[QUEUED_SINCE]
        self.references["waited"] = log(self.jobs["submit_time"] - since)
        usual, waited = np.exp(self.references["own mean"]), np.exp(self.references["waited"])
        self.references["usual minus waited"] = log(usual - waited)
        for name, key in (("own", self.encoder.owner), ("any", "")):
            ahead = self._others(self.sources.live, cluster.ahead(self.jobs, since, 64, key))
            self.context[f"{name} ahead"] = ahead.present.sum(axis=1)
            self.context[f"{name} similar ahead"] = ahead.likeness.sum(axis=1)
        self.references["own turn"] = self._time_to_start(self.context["own ahead"])

    def _time_to_start(self, ahead: Floats) -> Floats:
        """Behind so many of the owner's jobs, at the pace of the owner's last eight starts."""
        paced: Floats = self._own.age(START)[:, 7] + np.log((ahead + 1) / 8)
        return paced

    @cached_property
    def _requests(self) -> Floats:
        return requests(self.jobs)

    @cached_property
    def _at_horizon(self) -> Facts:
        """The jobs, as if they were submitted when the history ends."""
        return self.jobs.having(
            submit_time=np.fmin(self.jobs["submit_time"], self.jobs[HISTORY_ENDS])
        )

    @cached_property
    def _own_finished(self) -> Others:
        return self._others(self.sources.finished, self._finished((self.encoder.owner,), 32))

    @cached_property
    def _anyones_finished(self) -> Others:
        return self._others(self.sources.finished, self._finished((), 40))

    @cached_property
    def _own_running(self) -> Others:
        return self._live(RUNNING, 16, self.encoder.owner)

    @cached_property
    def _own(self) -> Others:
        started = self._own_finished
        if self.sources.cluster:
            started = self._own_running + started
        return started.latest(START, 32)

    @cached_property
    def _anyones(self) -> Others:
        started = self._anyones_finished
        if self.sources.cluster:
            started = self._live(RUNNING, 32) + started
        return started.latest(START, 48)

    def _waits_of_same(self, key: Key) -> Neighbours:
        waits = self.sources.finished[WAIT][self._finished(key, 12)]
        return Neighbours.of(waits, _weights(12, 3))

    def _finished(self, key: Key, most: int) -> Integers:
        return self.sources.past.before(self._at_horizon, key, "end_time", most, "wait_s").rows

    def _live(self, phase: str, most: int, key: str = "") -> Others:
        cluster, nobody = self.sources.cluster, np.empty((len(self.jobs), 0), dtype=np.intp)
        rows = cluster.latest(phase, self.jobs, most, key) if cluster else nobody
        return self._others(self.sources.live, rows)

    def _others(self, known: Floats, rows: Integers) -> Others:
        found = known.take(rows, axis=1)
        return Others.seen_by(self._requests, self.jobs["submit_time"], found, self.tuning)


def _fading(others: Others, patience: int) -> Floats:
    return _weights(others.table.shape[2], patience)


@cache
def _weights(count: int, patience: int) -> Floats:
    """The job `patience` places back counts half as much as the latest."""
    return patience / (patience + np.arange(count, dtype=np.float32))
