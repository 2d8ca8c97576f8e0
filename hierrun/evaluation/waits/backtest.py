"""Replay a history, predicting each job's wait from what was known when it was submitted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.evaluation.waits.scores import WaitScores, score_waits
from hierrun.evaluation.windows import WINDOWS, Replay
from hierrun.features.facts import Facts
from hierrun.features.past import Past
from hierrun.features.queue.cluster import waits
from hierrun.features.queue.encoder import Sources
from hierrun.models.arrays import Floats, Integers
from hierrun.models.evidence import Neighbours
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.predictor import POOLED
from hierrun.predictor.runtime.training import Settings, class_hierarchy
from hierrun.predictor.wait.training import fit_informed
from hierrun.predictor.wait.training_set import WaitTrainingSet

Columns = dict[str, Floats]

_JOBS_AT_ONCE, _MOST_TESTED = 5000, 20_000
_RECENT_WAITS = 20


@dataclass(frozen=True)
class WaitBacktest:
    """`predictions` has a row for each tested job."""

    predictions: pd.DataFrame
    scores: WaitScores


def backtest_waits(
    replay: Replay,
    settings: Settings,
    workers: Workers,
    *,
    windows: int = WINDOWS,
) -> WaitBacktest:
    facts, truth = replay.facts, waits(replay.facts)
    earlier = truth[replay.earlier][~np.isnan(truth[replay.earlier])]
    if not len(earlier) or np.isnan(truth[replay.tested]).all():
        raise InputError(
            "A backtest needs queue waits both in the first 70% of the jobs and in the rest. "
            "Give a history with submit and start times throughout."
        )
    hierarchy = class_hierarchy(earlier, settings.thresholds)
    calls = [(facts, rows, settings, hierarchy) for rows in replay.windows(windows)]
    own, jobs = _joined(workers.map(predict_window, calls)), facts.take(replay.tested)
    scores = score_waits(jobs, own, {"recent_waits": recent_waits(jobs, facts)}, hierarchy)
    tested = replay.jobs.iloc[replay.tested].reset_index(drop=True)
    outcomes = {"wait_s": waits(jobs), "runtime_s": tested["runtime_s"]}
    table = pd.DataFrame({"job_id": tested["job_id"], **own, **outcomes})
    return WaitBacktest(table.astype({"predicted_class": int}), scores)


def held_out_wait_scores(
    facts: Facts, settings: Settings, hierarchy: Hierarchy
) -> WaitScores | None:
    """A cheaper test of a history in order of submission: one fit, for the latest 30%."""
    rows = np.flatnonzero(~np.isnan(waits(facts) + facts["runtime_s"]))
    rows = rows[len(rows) * 7 // 10 :]
    rows = rows[:: 1 + len(rows) // _MOST_TESTED]
    if not len(rows):
        return None
    try:
        own = predict_window(facts, rows, settings, hierarchy)
    except InputError:
        return None
    jobs = facts.take(rows)
    return score_waits(jobs, own, {"recent_waits": recent_waits(jobs, facts)}, hierarchy)


def predict_window(
    history: Facts, rows: Integers, settings: Settings, hierarchy: Hierarchy
) -> Columns:
    until = history["submit_time"][rows].min()
    training = WaitTrainingSet.of(history, until, settings.parameters_of(POOLED), settings.seed)
    if training.runtime is None:
        raise InputError(
            "Too few jobs had ended before the first tested one. Give a longer history."
        )
    view = fit_informed(training, hierarchy)
    sources, parts = Sources(training.past, training.cluster), []
    for first in range(0, len(rows), _JOBS_AT_ONCE):
        jobs = history.take(rows[first : first + _JOBS_AT_ONCE])
        wait = view.distribution(jobs, sources)
        fields = view.fields(wait, training.runtime.distribution(jobs, training.past))
        classes = hierarchy.classify(fields["predicted_wait_s"]).astype(float)
        chances = wait.class_probabilities(hierarchy.edges).T
        named = {f"p_class_{k}": column for k, column in enumerate(chances)}
        parts.append({"predicted_class": classes, **fields, **named})
    return _joined(parts)


def recent_waits(jobs: Facts, history: Facts) -> Floats:
    """What a site could do without hierrun: the median of the queue's latest waits."""
    past = Past(history.having(wait_s=waits(history), queue=np.nan_to_num(history["queue"])))
    asking = jobs.having(queue=np.nan_to_num(jobs["queue"]))
    rows = past.before(asking, ("queue",), "start_time", _RECENT_WAITS, "wait_s").rows
    neighbours = Neighbours.of(past.values("wait_s", rows), np.ones(_RECENT_WAITS))
    return np.nan_to_num(neighbours.quantiles([0.5])[:, 0]).astype(float)


def _joined(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
