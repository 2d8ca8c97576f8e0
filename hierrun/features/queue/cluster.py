"""What was queued and what was running at any moment, from a history or from a listing."""

from functools import cached_property

import numpy as np

from hierrun.features.facts import MEMORY, REQUEST, TOKENS, Facts
from hierrun.features.queue.spans import Amounts, Ledger, Spans
from hierrun.models.arrays import Floats, Integers

QUEUED, RUNNING = PHASES = ("queued", "running")
# `work` is cores times requested time. `age` is the time spent in the phase so far.
_LOADS = ("jobs", "cores", "memory", "requested", "work", "age", "core age")

_LARGEST_AMOUNT = 2.0**50


def ready_times(jobs: Facts) -> Floats:
    """When each job became eligible to start. A held job has not yet."""
    ready = np.fmax(jobs["submit_time"], jobs["eligible_time"])
    return np.where(jobs.in_state("held"), np.inf, ready)


def waits(jobs: Facts) -> Floats:
    """From eligibility to the start. NaN if the job never started, or the wait is negative."""
    since_eligible = jobs["start_time"] - ready_times(jobs)
    seconds = np.where(jobs.known("eligible_time"), since_eligible, jobs["wait_s"])
    return np.where(
        (seconds >= 0) & (jobs["wait_s"] >= 0) & jobs.known("start_time"), seconds, np.nan
    )


class Cluster:
    """The state of the machine over time. Its indexes are built on first use."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._ledgers: dict[tuple[str, str], Ledger] = {}

    def load(self, phase: str, jobs: Facts, key: str = "") -> dict[str, Floats]:
        """The totals just before each job's submission, over the jobs that share its `key`."""
        if (phase, key) not in self._ledgers:
            keys = self.facts[key] if key else np.zeros(len(self.facts))
            self._ledgers[phase, key] = Ledger(self._spans[phase], keys, self._amounts[phase])
        keys, now = jobs[key] if key else np.zeros(len(jobs)), jobs["submit_time"]
        totals = self._ledgers[phase, key].at(keys, now)
        # The last two hold sums of beginnings, which become sums of ages.
        totals[-2:] = totals[:2] * _whole(now) - totals[-2:]
        return dict(zip(_LOADS, np.where(np.isnan(keys), np.nan, totals), strict=True))

    def tokens(self, phase: str, jobs: Facts) -> Floats:
        """The tokens of the same solver's jobs in that phase, just before each job's submission."""
        if (phase, TOKENS) not in self._ledgers:
            solvers, held = np.nan_to_num(self.facts["solver"]), _whole(self.facts[TOKENS])
            self._ledgers[phase, TOKENS] = Ledger(self._spans[phase], solvers, [held])
        totals = self._ledgers[phase, TOKENS].at(np.nan_to_num(jobs["solver"]), jobs["submit_time"])
        return np.asarray(totals[0], dtype=float)

    def latest(self, phase: str, jobs: Facts, most: int, key: str = "") -> Integers:
        """The rows in that phase at each job's submission, newest first; -1 for none."""
        keys = (jobs[key], self.facts[key]) if key else None
        return self._spans[phase].members(jobs["submit_time"], most, keys=keys)

    def ahead(self, jobs: Facts, since: Floats, most: int, key: str = "") -> Integers:
        """The queued rows that were eligible before `since`, oldest first."""
        keys, ready = (jobs[key], self.facts[key]) if key else None, self._beginnings[QUEUED]
        rows = self._spans[QUEUED].members(jobs["submit_time"], most, keys=keys, order=ready)
        return np.where(ready[rows] < since[:, None], rows, -1) if len(ready) else rows

    def next_to_end(self, jobs: Facts, most: int) -> Integers:
        """The running rows, in the order in which their requested time runs out."""
        return self._spans[RUNNING].members(jobs["submit_time"], most, order=self._deadlines)

    @cached_property
    def _deadlines(self) -> Floats:
        return self.facts["start_time"] + self.facts[REQUEST]

    @cached_property
    def _beginnings(self) -> dict[str, Floats]:
        return {QUEUED: ready_times(self.facts), RUNNING: self.facts["start_time"]}

    @cached_property
    def _spans(self) -> dict[str, Spans]:
        facts = self.facts
        # A job that was cancelled in the queue leaves it at its end.
        left = np.where(facts.known("start_time"), facts["start_time"], facts["end_time"])
        ends = {QUEUED: left, RUNNING: facts["end_time"]}
        ties = [facts["job_id"], facts["cpus"], facts[REQUEST], self._beginnings[QUEUED]]
        return {
            phase: Spans.of(begin, np.where(facts.in_state(phase), np.inf, ends[phase]), ties)
            for phase, begin in self._beginnings.items()
        }

    @cached_property
    def _amounts(self) -> dict[str, list[Amounts]]:
        cores, requested = _whole(cores_of(self.facts)), _whole(self.facts[REQUEST])
        megabytes = _whole(self.facts[MEMORY] / 2**20)
        shared = np.ones_like(cores), cores, megabytes, requested, cores * requested
        begins = {phase: _whole(times) for phase, times in self._beginnings.items()}
        return {phase: [*shared, begin, cores * begin] for phase, begin in begins.items()}


def cores_of(jobs: Facts) -> Floats:
    """Some histories and listings count only nodes."""
    return np.where(jobs.known("cpus"), jobs["cpus"], jobs["nodes"])


def _whole(values: Floats) -> Amounts:
    bounded = np.where(np.abs(values) < _LARGEST_AMOUNT, values, 0)
    return np.rint(bounded).astype(np.int64)
