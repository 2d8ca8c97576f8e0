"""Look up what had happened before a given moment, among jobs that share some fields."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hierrun.features import endings
from hierrun.features.facts import Facts
from hierrun.jobs.table import LIVE_STATES
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.evidence import log

Key = tuple[str, ...]

# A wrong time zone puts events this far ahead at most.
_CLOCK_SKEW_S = 86_400
_MIXER = np.uint64(0x9E3779B97F4A7C15)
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
        self._timelines: dict[tuple[Key, str, str], _Timeline] = {}
        self._derived: dict[Hashable, Floats] = {}

    @cached_property
    def known_until(self) -> float:
        """The last event in the history, without any stray one that is dated in the future."""
        times = np.concatenate([self.facts[n] for n in ("submit_time", "start_time", "end_time")])
        times = times[~np.isnan(times)]
        is_future = times > time.time() + _CLOCK_SKEW_S
        strays = is_future if 2 * is_future.sum() < len(times) else np.zeros_like(is_future)
        return float(times[~strays].max(initial=-np.inf))

    def before(self, jobs: Facts, key: Key, event: str, latest: int, having: str = "") -> Found:
        """Jobs with the same `key`, whose `event` came strictly before each job's submission.

        `having` names a column that the matches must have a value in.
        """
        if (key, event, having) not in self._timelines:
            usable = self.facts.known(event) & self.facts.known(having or event)
            self._timelines[key, event, having] = _Timeline(self.facts, key, event, usable)
        return self._timelines[key, event, having].before(jobs, key, latest)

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
    """Rows sorted by key and then by time, so that a look-up is a binary search."""

    def __init__(self, facts: Facts, key: Key, event: str, usable: Mask) -> None:
        hashes, complete = _hashed(facts, key)
        rows = np.flatnonzero(usable & complete)
        # Ties are broken by content, so that the order of a history's lines changes nothing.
        rows = rows[np.lexsort([facts[n][rows] for n in ("runtime_s", "submit_time", event)])]
        self._times = facts[event][rows]
        self._hashes, groups = np.unique(hashes[rows], return_inverse=True)
        order = np.argsort(groups, kind="stable")
        self._places = groups[order] * (len(rows) + 1) + order
        self._rows = np.append(rows[order], -1)

    def before(self, jobs: Facts, key: Key, latest: int) -> Found:
        hashes, complete = _hashed(jobs, key)
        group = self._hashes.searchsorted(hashes)
        seen = complete & (self._hashes.searchsorted(hashes, side="right") > group)
        origin = group * len(self._rows)
        stop = self._places.searchsorted(origin + self._times.searchsorted(jobs["submit_time"]))
        count = np.where(seen, stop - self._places.searchsorted(origin), 0)
        back = np.arange(latest)
        positions = np.where(back < count[:, None], stop[:, None] - 1 - back, -1)
        return Found(count, self._rows[positions])


def _hashed(facts: Facts, key: Key) -> tuple[NDArray[np.uint64], Mask]:
    """One number for the key's values, and whether its first is known.

    In the other fields unknown matches unknown: many jobs name no solver, or ask for no memory.
    """
    hashes = np.zeros(len(facts), dtype=np.uint64)
    for name in key:
        hashes = (hashes ^ np.fmax(facts[name], -np.inf).view(np.uint64)) * _MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes, facts.known(key[0]) if key else np.ones(len(facts), dtype=bool)
