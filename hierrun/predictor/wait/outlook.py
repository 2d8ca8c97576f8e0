"""Add to a model's answers when each job starts, and when its results arrive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierrun import display
from hierrun.features.facts import Facts, label_code
from hierrun.features.past import Past
from hierrun.features.queue.cluster import ready_times
from hierrun.features.queue.encoder import QUEUED_SINCE, Sources
from hierrun.jobs.table import WAITING_STATES
from hierrun.models.arrays import Floats, Integers, Mask, is_among
from hierrun.predictor.runtime.forecast import Forecast
from hierrun.predictor.wait import FRESH_LISTING_S
from hierrun.predictor.wait.listing import Listing
from hierrun.predictor.wait.predictor import (
    FIELDS,
    HIGH_FIELDS,
    LOW_FIELDS,
    TYPICAL_FIELDS,
    Runs,
    WaitPredictor,
    WaitSubmodel,
)

Columns = dict[str, Floats]
Remark = tuple[str, Mask]

# Up to this age a listing still gives the expected wait. After that it only stretches the range.
_RECENT_S = 3 * 3600
_WIDER = "so the range of the wait is wider."
_MISSING = f"There is no queue listing, {_WIDER}"
_STALE = f"The queue listing is stale (over {display.duration(FRESH_LISTING_S)} old), {_WIDER}"
_LATER = f"The queue listing is from a later time, or another time zone, {_WIDER}"
LISTING_NOTES = (_MISSING, _STALE, _LATER)
_OBSTACLES = {
    "licence": "The scheduler says that it waits for a licence, so its start cannot be told.",
    "never": "The scheduler says that it can never start as it is. Ask it why, and change the job.",
}


def obstacles(jobs: Facts) -> list[Remark]:
    """The waiting jobs that need something other than their turn, as the scheduler says."""
    if "wait_reason" not in jobs.columns:
        return []
    waiting = jobs.in_state(*WAITING_STATES)
    return [
        (sentence, waiting & (jobs["wait_reason"] == label_code(reason)))
        for reason, sentence in _OBSTACLES.items()
    ]


@dataclass(frozen=True)
class Outlook:
    """A wait predictor with what it knows of the past, and perhaps of the queue."""

    predictor: WaitPredictor
    past: Past
    listing: Listing | None

    def answer(
        self, jobs: Facts, forecasts: Sequence[Forecast], now: float
    ) -> tuple[Columns, list[Remark]]:
        """Times count from a job's submission, or from `now` if it waits already.

        A running job has no wait, and gets none. Nor does one with an obstacle.
        """
        stuck = np.zeros(len(jobs), dtype=bool)
        for _, blocked in obstacles(jobs):
            stuck |= blocked
        waiting, pending = jobs.in_state(*WAITING_STATES), ~jobs.in_state("running") & ~stuck
        if waiting.any():
            since = np.where(jobs.in_state("queued"), ready_times(jobs), np.nan)
            asked = np.where(waiting, now, jobs["submit_time"])
            jobs = jobs.having(submit_time=asked, **{QUEUED_SINCE: since})
        columns = _blank(len(jobs))
        for forecast in forecasts:
            if (wanted := pending[forecast.rows]).any():
                rows = forecast.rows[wanted]
                _fill(columns, rows, self._fields(jobs.take(rows), Runs.of(forecast).take(wanted)))
        unstarted = (waiting & ~stuck) | ~jobs.known("state")
        return columns, [(sentence, rows & unstarted) for sentence, rows in self._remarks(jobs)]

    def _fields(self, jobs: Facts, runs: Runs) -> Columns:
        if self.listing is None:
            return _ask(self.predictor.blind, self._without_queue, jobs, runs)
        age = jobs["submit_time"] - self.listing.time
        # A listing from after the submission would give the answer away.
        listed, doubtful = age >= -FRESH_LISTING_S, np.abs(age) > FRESH_LISTING_S
        then = jobs.having(submit_time=np.where(doubtful, self.listing.time, jobs["submit_time"]))
        queued = (jobs[QUEUED_SINCE] < then["submit_time"]) & (self.predictor.queued is not None)
        informed, blind = _blank(len(jobs)), _blank(len(jobs))
        for submodel, sources, asked, rows, columns in (
            (self.predictor.informed, self._with_queue, then, listed & ~queued, informed),
            (self.predictor.queued, self._with_queue, then, listed & queued, informed),
            (self.predictor.blind, self._without_queue, jobs, doubtful, blind),
        ):
            if submodel and rows.any():
                _fill(columns, rows, _ask(submodel, sources, asked.take(rows), runs.take(rows)))
        is_recent = listed & (age <= _RECENT_S)
        return (
            {name: np.where(is_recent, informed[name], blind[name]) for name in TYPICAL_FIELDS}
            | {name: np.fmin(informed[name], blind[name]) for name in LOW_FIELDS}
            | {name: np.fmax(informed[name], blind[name]) for name in HIGH_FIELDS}
        )

    def _remarks(self, jobs: Facts) -> Iterator[Remark]:
        yield "The job is held; its wait counts from its release.", jobs.in_state("held")
        if len(self._queues):
            new = jobs.known("queue") & ~is_among(jobs["queue"], self._queues)
            yield "No past job was in this queue, so its wait is a guess from the others.", new
        if self.listing is None:
            yield _MISSING, np.ones(len(jobs), dtype=bool)
        else:
            age = jobs["submit_time"] - self.listing.time
            yield _STALE, age > FRESH_LISTING_S
            yield _LATER, age < -FRESH_LISTING_S

    @cached_property
    def _queues(self) -> Floats:
        return np.unique(self.past.facts["queue"][self.past.facts.known("queue")])

    @cached_property
    def _with_queue(self) -> Sources:
        return Sources(self.past, self.listing.cluster if self.listing else None)

    @cached_property
    def _without_queue(self) -> Sources:
        return Sources(self.past, None)


def _ask(submodel: WaitSubmodel, sources: Sources, jobs: Facts, runs: Runs) -> Columns:
    return submodel.results(submodel.distribution(jobs, sources), runs)


def _blank(count: int) -> Columns:
    return dict(zip(FIELDS, np.full((len(FIELDS), count), np.nan), strict=True))


def _fill(columns: Columns, rows: Mask | Integers, values: Columns) -> None:
    for name, column in columns.items():
        column[rows] = values[name]
