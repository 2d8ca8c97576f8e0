"""Replay a history, predicting each job from what was known when it was submitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.evaluation.methods import PREDICT, Window
from hierrun.evaluation.scores import OWN, TOTAL, Scores, score
from hierrun.evaluation.splits import make_validation
from hierrun.features.facts import Facts
from hierrun.features.queue.cluster import waits
from hierrun.jobs.quantities import RESOURCES, RUNTIME, WAIT, Quantity
from hierrun.jobs.selection import in_submission_order
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import has_finished
from hierrun.models.arrays import Integers, Mask
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.fitting import LEAST_JOBS
from hierrun.predictor.runtime.training import Settings, class_hierarchy
from hierrun.predictor.wait.census import Census

_WINDOWS, _LEAST_REPLAYED = 10, 30
_MOST_HELD_OUT = 20_000


@dataclass(frozen=True)
class Replay:
    """A history in order of submission. `rows` are the jobs that ran for a second or more."""

    jobs: pd.DataFrame
    facts: Facts
    rows: Integers

    @classmethod
    def of(cls, jobs: pd.DataFrame, solvers: Solvers) -> "Replay":
        jobs = in_submission_order(jobs).reset_index(drop=True)
        facts = Facts.of(jobs, every_parameter(solvers))
        ran = (has_finished(jobs) & (jobs["runtime_s"] >= 1)).to_numpy()
        rows = np.flatnonzero(ran & facts.known("submit_time"))
        if len(jobs) and not facts.known("submit_time").any():
            raise InputError(
                "A backtest replays jobs in time order, and this history has no submit_time, "
                "start_time or end_time. Export one of them, or use hierrun eval."
            )
        if len(rows) < _LEAST_REPLAYED:
            raise InputError(
                f"Too few jobs for a backtest: {len(rows)} have a time and ran for a second or "
                f"more, and at least {_LEAST_REPLAYED} are needed. Give a longer history."
            )
        return cls(jobs, facts, rows)

    @property
    def earlier(self) -> Integers:
        """The first 70% of the rows, which give the class edges."""
        return self.rows[: len(self.rows) * 7 // 10]

    @property
    def tested(self) -> Integers:
        return self.rows[len(self.earlier) :]

    def windows(self, count: int = _WINDOWS) -> list[Integers]:
        return [rows for rows in np.array_split(self.tested, count) if len(rows)]

    def before(self, window: Integers) -> Mask:
        """The jobs that a window's model may learn from."""
        usable = np.zeros(len(self.facts), dtype=bool)
        usable[self.rows] = self.facts["end_time"][self.rows] < self.facts["submit_time"][window[0]]
        return usable


@dataclass(frozen=True)
class Backtest:
    """hierrun's predictions, with a row for each tested job, and every method's scores."""

    predictions: pd.DataFrame
    scores: Scores


def backtest(
    replay: Replay,
    settings: Settings,
    workers: Workers,
    *,
    quantity: Quantity = RUNTIME,
    risk: float = DEFAULT_RISK,
    windows: int = _WINDOWS,
    baselines: bool = True,
) -> Backtest:
    """Test the latest jobs in windows, each predicted by a model of its own past."""
    outcomes = _outcomes(replay.facts)
    truth, known = outcomes[quantity.outcome], outcomes.known(quantity.outcome)
    earlier = truth[replay.earlier[known[replay.earlier]]]
    if not len(earlier) or not known[replay.tested].any():
        raise InputError(
            f"A backtest needs {quantity.label}s both in the first 70% of the jobs and in the "
            "rest. Give a history with submit and start times throughout."
        )
    hierarchy = class_hierarchy(earlier, settings.thresholds)
    settings = replace(settings, thresholds=hierarchy.edges)
    parts = [
        Window(replay.facts, replay.before(rows), rows, settings, hierarchy, risk, baselines)
        for rows in replay.windows(windows)
    ]
    found = _test(quantity, parts, workers)
    unjudged = [each.recommended for each in RESOURCES if not found.scores.advice.get(each.name)]
    table = found.predictions.drop(columns=unjudged, errors="ignore")
    table.insert(0, "job_id", replay.jobs["job_id"].array[replay.tested])
    for name in (quantity.outcome, RUNTIME.outcome):
        table[name] = outcomes[name][replay.tested]
    return Backtest(table.astype({"predicted_class": int}), found.scores)


def held_out_scores(
    jobs: pd.DataFrame, facts: Facts, settings: Settings
) -> tuple[str, Scores] | None:
    """Test runtimes with one fit: how the jobs were split, and the scores. None if too few."""
    finished = np.flatnonzero(facts["runtime_s"] > 0)
    validation = make_validation("time", jobs.iloc[finished], settings.seed)
    if validation.basis.sum() < LEAST_JOBS or not validation.tested.any():
        return None
    learnt = np.isin(np.arange(len(facts)), finished[validation.basis])
    hierarchy = class_hierarchy(facts["runtime_s"][learnt], settings.thresholds)
    settings = replace(settings, thresholds=hierarchy.edges)
    window = Window(facts, learnt, _thinned(finished[validation.tested]), settings, hierarchy)
    return validation.description, _test(RUNTIME, [window], Workers()).scores


def held_out_wait_scores(facts: Facts, settings: Settings, hierarchy: Hierarchy) -> Scores | None:
    """Test waits with one fit, on the latest 30% of jobs in submission order. None if too few."""
    known = _outcomes(facts).known(TOTAL.outcome)
    rows = _thinned(np.flatnonzero(known)[known.sum() * 7 // 10 :])
    if not len(rows):
        return None
    learnt = facts["end_time"] < facts["submit_time"][rows[0]]
    try:
        return _test(WAIT, [Window(facts, learnt, rows, settings, hierarchy)], Workers()).scores
    except InputError:
        return None


def check_waits(jobs: pd.DataFrame, refusal: str, warn: Callable[[str], None]) -> None:
    """Refuse a history with too few queue waits, and say which jobs' waits are not learnt from."""
    census = Census.of(jobs, Facts.of(jobs, {}))
    if reason := census.shortfall():
        raise InputError(f"{refusal}: {reason}.")
    for sentence in census.sentences():
        warn(sentence)


def _test(quantity: Quantity, windows: Sequence[Window], workers: Workers) -> Backtest:
    parts = workers.map(PREDICT[quantity], [(window,) for window in windows])
    methods = {
        name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]
    }
    first, rows = windows[0], np.concatenate([window.rows for window in windows])
    jobs = _outcomes(first.history.take(rows))
    if not jobs.known(quantity.request).any():
        methods.pop("user_request", None)
    return Backtest(methods[OWN], score(quantity, jobs, methods, first.hierarchy, first.risk))


def _outcomes(jobs: Facts) -> Facts:
    """The jobs with a column for each quantity's outcome. A wait counts from eligibility."""
    seconds = waits(jobs)
    return jobs.having(wait_s=seconds, total_s=seconds + jobs["runtime_s"])


def _thinned(rows: Integers) -> Integers:
    return rows[:: 1 + len(rows) // _MOST_HELD_OUT]
