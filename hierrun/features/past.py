"""Look up what had happened before a given moment, among jobs that share some fields."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierrun.features import endings
from hierrun.features.facts import Facts
from hierrun.jobs.table import LIVE_STATES
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.evidence import log

Key = tuple[str, ...]

# Submissions within this time are one burst.
BURST_S = 600

_KEPT_OF_BURST, _GOLDEN = 3, 0.6180339887
# A wrong time zone puts events this far ahead at most.
_CLOCK_SKEW_S = 86_400
_ENDINGS: dict[str, Callable[[Facts], Floats]] = {
    "failed": lambda facts: facts.in_state("failed", "cancelled").astype(np.float32),
    "crashed": lambda facts: endings.crashed(facts).astype(np.float32),
    "killed": lambda facts: endings.hit_limit(facts).astype(np.float32),
}


@dataclass(frozen=True)
class Found:
    """For each job asked about: how many matched, and the latest matches first, -1 for none."""

    count: Integers
    rows: Integers


class Past:
    """A history with its indexes, which are built on first use."""

    def __init__(self, facts: Facts) -> None:
        # A job that is over at an unknown moment would seem to stay in flight for ever.
        placed = facts.known("submit_time") & (
            facts.known("end_time") | facts.in_state(*LIVE_STATES)
        )
        self.facts = facts.take(placed)
        self._timelines: dict[Hashable, _Timeline] = {}
        self._derived: dict[Hashable, Floats] = {}

    @cached_property
    def known_until(self) -> float:
        """The last event in the history, without any stray one that is dated in the future."""
        times = np.concatenate([self.facts[n] for n in ("submit_time", "start_time", "end_time")])
        times = times[~np.isnan(times)]
        is_future = times > time.time() + _CLOCK_SKEW_S
        strays = is_future if 2 * is_future.sum() < len(times) else np.zeros_like(is_future)
        return float(times[~strays].max(initial=-np.inf))

    def before(
        self,
        jobs: Facts,
        key: Key,
        event: str,
        latest: int,
        having: str = "",
        thinned_by: Key | None = None,
    ) -> Found:
        """Jobs with the same `key`, whose `event` came strictly before each job's submission.

        `having` names a column that the matches must have a value in. `thinned_by` names an owner,
        of whose every burst only a few finished jobs can match.
        """
        search = key, event, having, thinned_by
        if search not in self._timelines:
            usable = self.facts.known(event) & self.facts.known(having or event)
            if thinned_by is not None:
                # A lot that depends on the job alone, so that it is the same in any history.
                lots = (self.facts["end_time"] * _GOLDEN + self.facts["runtime_s"] * np.pi) % 1
                usable &= lots * np.exp(self.log_bursts(thinned_by)[:-1]) < _KEPT_OF_BURST
            self._timelines[search] = _Timeline(self.facts, key, event, usable)
        return self._timelines[search].before(jobs, latest)

    def log_bursts(self, owner: Key) -> Floats:
        """For each row: how many jobs its owner had just submitted, with itself, as a logarithm."""

        def counted(facts: Facts) -> Floats:
            moments = np.nextafter(facts["submit_time"], np.inf), facts["submit_time"] - BURST_S
            asked = (facts.having(submit_time=moment) for moment in moments)
            until, earlier = (self.before(jobs, owner, "submit_time", 0).count for jobs in asked)
            return log(np.maximum(until - earlier, 1).astype(np.float32))

        return self.derived(("bursts", owner), counted)

    def values(self, name: str, rows: Integers) -> Floats:
        """A column at the rows that `before` found; NaN where it found none."""
        return self.derived(name, _ENDINGS.get(name, lambda facts: facts[name]))[rows]

    def logs(self, name: str, rows: Integers) -> Floats:
        """The logarithms of `values`, in single precision."""
        return self.derived(("log", name), lambda facts: log(facts[name]).astype(np.float32))[rows]

    def derived(self, key: Hashable, compute: Callable[[Facts], Floats]) -> Floats:
        """A column that is computed once, and padded so that row -1 is NaN."""
        if key not in self._derived:
            self._derived[key] = np.append(compute(self.facts), np.float32("nan"))
        return self._derived[key]


class _Timeline:
    """Rows sorted by key and then by time, so that a look-up is a binary search.

    A key's first field must be known. In the others unknown matches unknown: many jobs name no
    solver, or ask for no memory.
    """

    def __init__(self, facts: Facts, key: Key, event: str, usable: Mask) -> None:
        rows = np.flatnonzero(usable & facts.known(key[0]) if key else usable)
        # Ties are broken by content, so that the order of a history's lines changes nothing.
        rows = rows[np.lexsort([facts[n][rows] for n in ("runtime_s", "submit_time", event)])]
        self._key, self._times = key, facts[event][rows]
        keys = Facts(len(rows), {name: facts[name][rows] for name in key})
        hashes, groups = np.unique(keys.hashed(key), return_inverse=True)
        # Each hash gets an odd slot of its own. Any other falls into an even one, which is empty.
        self._slots = np.column_stack([hashes, hashes + 1]).ravel()
        self._origins = np.arange(len(self._slots) + 1) * (len(rows) + 1)
        order = np.argsort(groups, kind="stable")
        self._places = self._origins[2 * groups[order] + 1] + order
        self._starts = self._places.searchsorted(self._origins)
        self._rows = np.append(-1, rows[order])

    def before(self, jobs: Facts, latest: int) -> Found:
        slot = self._slots.searchsorted(jobs.hashed(self._key), side="right")
        earlier = self._times.searchsorted(jobs["submit_time"])
        stop = self._places.searchsorted(self._origins[slot] + earlier)
        count, back = stop - self._starts[slot], np.arange(latest)
        return Found(count, self._rows[(stop[:, None] - back) * (back < count[:, None])])
