"""Replay a history, predicting each job from what was known when it was submitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.evaluation.methods import PREDICT, Predictions, Window, predict_runtimes
from hierrun.evaluation.savings.choosing import Contest, soft_walltimes
from hierrun.evaluation.scores import OWN, TOTAL, Scores, score
from hierrun.evaluation.splits import make_validation
from hierrun.features.facts import REQUEST, Facts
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
from hierrun.predictor.soft import CANDIDATES, SOFT_WALLTIME, Outlived, SoftRule
from hierrun.predictor.wait.census import Census

_WINDOWS, _LEAST_REPLAYED = 10, 30
_MOST_HELD_OUT = 20_000
# The fits that test a bundle are thrown away, so they are light, and their scores a little modest.
_HELD_OUT_EFFORT = 0.35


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
    # Every method's predictions, and the rule that gave the soft walltimes of runtimes.
    methods: Predictions
    soft: SoftRule


class HeldOut(NamedTuple):
    """How the jobs were split, the scores, and the rule for soft walltimes that they favour."""

    test: str
    scores: Scores
    soft: SoftRule


def backtest(
    replay: Replay,
    settings: Settings,
    workers: Workers,
    *,
    quantity: Quantity = RUNTIME,
    risk: float = DEFAULT_RISK,
    windows: int = _WINDOWS,
    baselines: bool = True,
    outlived: Outlived = "request",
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
    contest = _contest_before(replay, settings.seed) if quantity == RUNTIME else None
    trials = [_trial(replay, contest, parts[0])] if contest else []
    predicted = workers.map(PREDICT[quantity], [(window,) for window in (*parts, *trials)])
    soft = contest.winner(predicted.pop()[OWN], outlived) if contest else CANDIDATES[outlived][0]
    methods = {
        name: pd.concat([part[name] for part in predicted], ignore_index=True)
        for name in predicted[0]
    }
    scores = _scores(quantity, replace(parts[0], rows=replay.tested), methods)
    unjudged = [each.recommended for each in RESOURCES if not scores.advice.get(each.name)]
    table = methods[OWN].drop(columns=unjudged, errors="ignore")
    if quantity == RUNTIME:
        table[SOFT_WALLTIME] = soft_walltimes(soft, table, replay.facts[REQUEST][replay.tested])
    table.insert(0, "job_id", replay.jobs["job_id"].array[replay.tested])
    for name in (quantity.outcome, RUNTIME.outcome):
        table[name] = outcomes[name][replay.tested]
    return Backtest(table.astype({"predicted_class": int}), scores, methods, soft)


def held_out_scores(
    jobs: pd.DataFrame, facts: Facts, settings: Settings, outlived: Outlived = "request"
) -> HeldOut | None:
    """Test runtimes with one fit, and choose the rule for soft walltimes. None if too few."""
    finished = np.flatnonzero(facts["runtime_s"] > 0)
    validation = make_validation("time", jobs.iloc[finished], settings.seed)
    if validation.basis.sum() < LEAST_JOBS or not validation.tested.any():
        return None
    learnt = np.isin(np.arange(len(facts)), finished[validation.basis])
    hierarchy = class_hierarchy(facts["runtime_s"][learnt], settings.thresholds)
    settings = replace(settings, thresholds=hierarchy.edges, effort=_HELD_OUT_EFFORT)
    tested = finished[validation.tested]
    scored = Window(facts, learnt, _thinned(tested), settings, hierarchy)
    contest = None
    if validation.kind == "time":
        contest = Contest.of(jobs, facts, facts["runtime_s"] > 0, tested, settings.seed)
    # A queue cannot be replayed from a thinning of its jobs, so the one fit predicts both sets.
    rows = np.union1d(scored.rows, contest.queue.rows) if contest else scored.rows
    methods = predict_runtimes(replace(scored, rows=rows))
    soft = CANDIDATES[outlived][0]
    if contest:
        soft = contest.winner(methods[OWN][np.isin(rows, contest.queue.rows)], outlived)
    methods = {name: table[np.isin(rows, scored.rows)] for name, table in methods.items()}
    return HeldOut(validation.description, _scores(RUNTIME, scored, methods), soft)


def held_out_wait_scores(facts: Facts, settings: Settings, hierarchy: Hierarchy) -> Scores | None:
    """Test waits with one fit, on the latest 30% of jobs in submission order. None if too few."""
    known = _outcomes(facts).known(TOTAL.outcome)
    rows = _thinned(np.flatnonzero(known)[known.sum() * 7 // 10 :])
    if not len(rows):
        return None
    learnt = facts["end_time"] < facts["submit_time"][rows[0]]
    window = Window(facts, learnt, rows, replace(settings, effort=_HELD_OUT_EFFORT), hierarchy)
    try:
        return _scores(WAIT, window, PREDICT[WAIT](window))
    except InputError:
        return None


def check_waits(jobs: pd.DataFrame, refusal: str, warn: Callable[[str], None]) -> None:
    """Refuse a history with too few queue waits, and say which jobs' waits are not learnt from."""
    census = Census.of(jobs, Facts.of(jobs, {}))
    if reason := census.shortfall():
        raise InputError(f"{refusal}: {reason}.")
    for sentence in census.sentences():
        warn(sentence)


def _contest_before(replay: Replay, seed: int) -> Contest | None:
    """The latest 30% of the jobs that had ended before the first tested one was submitted."""
    known = replay.before(replay.tested)
    held_out = np.flatnonzero(known)[known.sum() * 7 // 10 :]
    return Contest.of(replay.jobs, replay.facts, known, held_out, seed)


def _trial(replay: Replay, contest: Contest, like: Window) -> Window:
    """The window of a contest's jobs."""
    rows = contest.queue.rows
    return replace(like, learnt=replay.before(rows), rows=rows, baselines=False)


def _scores(quantity: Quantity, window: Window, methods: Predictions) -> Scores:
    jobs = _outcomes(window.history.take(window.rows))
    if not jobs.known(quantity.request).any():
        methods = {name: table for name, table in methods.items() if name != "user_request"}
    return score(quantity, jobs, methods, window.hierarchy, window.risk)


def _outcomes(jobs: Facts) -> Facts:
    """The jobs with a column for each quantity's outcome. A wait counts from eligibility."""
    seconds = waits(jobs)
    return jobs.having(wait_s=seconds, total_s=seconds + jobs["runtime_s"])


def _thinned(rows: Integers) -> Integers:
    return rows[:: 1 + len(rows) // _MOST_HELD_OUT]
