"""Replay a history, predicting each job's runtime from what was known when it was submitted."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hierrun.evaluation.runtime import peers
from hierrun.evaluation.runtime.scores import RuntimeScores, score_runtime
from hierrun.evaluation.splits import make_validation
from hierrun.evaluation.windows import WINDOWS, Replay
from hierrun.features.facts import REQUEST, Facts
from hierrun.features.past import Past
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.predictor import POOLED, gathered
from hierrun.predictor.runtime.submodel import LEAST_JOBS
from hierrun.predictor.runtime.training import Settings, class_hierarchy, fit_runtime

Columns = dict[str, Floats]

_MOST_TESTED = 20_000


@dataclass(frozen=True)
class Backtest:
    """`predictions` has a row for each tested job."""

    predictions: pd.DataFrame
    scores: RuntimeScores


def backtest(
    replay: Replay,
    settings: Settings,
    workers: Workers,
    *,
    risk: float = DEFAULT_RISK,
    windows: int = WINDOWS,
    baselines: bool = True,
) -> Backtest:
    hierarchy = class_hierarchy(replay.facts["runtime_s"][replay.earlier], settings.thresholds)
    settings = replace(settings, thresholds=hierarchy.edges)
    calls = [
        (replay.facts, replay.before(rows), rows, settings, hierarchy, risk, baselines)
        for rows in replay.windows(windows)
    ]
    own, others = zip(*workers.map(_predict_window, calls), strict=True)
    predictions, rivals = (
        pd.concat(map(pd.DataFrame, x), ignore_index=True) for x in (own, others)
    )
    scores = score_runtime(replay.facts.take(replay.tested), predictions, rivals, hierarchy, risk)
    tested = replay.jobs.iloc[replay.tested].reset_index(drop=True)
    table = pd.concat([tested[["job_id"]], predictions, tested[["runtime_s"]]], axis=1)
    if scores.memory is None:
        del table["recommended_memory_bytes"]
    return Backtest(table.astype({"predicted_class": int}), scores)


def held_out_scores(
    jobs: pd.DataFrame, facts: Facts, settings: Settings
) -> tuple[str, RuntimeScores] | None:
    """A cheaper test, with one fit: how it split the jobs, and the scores. None if too few."""
    finished = np.flatnonzero(facts["runtime_s"] > 0)
    validation = make_validation("time", jobs.iloc[finished], settings.seed)
    if validation.basis.sum() < LEAST_JOBS or not validation.tested.any():
        return None
    usable = np.isin(np.arange(len(facts)), finished[validation.basis])
    rows = finished[validation.tested]
    rows = rows[:: 1 + len(rows) // _MOST_TESTED]
    hierarchy = class_hierarchy(facts["runtime_s"][usable], settings.thresholds)
    settings = replace(settings, thresholds=hierarchy.edges)
    own, rivals = _predict_window(facts, usable, rows, settings, hierarchy, DEFAULT_RISK, False)
    tables = pd.DataFrame(own), pd.DataFrame(rivals)
    return validation.description, score_runtime(facts.take(rows), *tables, hierarchy, DEFAULT_RISK)


def _predict_window(
    history: Facts,
    usable: Mask,
    rows: Integers,
    settings: Settings,
    hierarchy: Hierarchy,
    risk: float,
    baselines: bool,
) -> tuple[Columns, Columns]:
    """hierrun's predictions, and the peers'."""
    past, jobs, learnt = Past(history), history.take(rows), history.take(usable)
    predictor = fit_runtime(past, history, usable, settings, Workers(), only_for=jobs)
    own = gathered(predictor.forecast(jobs, past, risk), len(jobs))
    rivals = {}
    if jobs.known(REQUEST).any():
        rivals["user_request"] = peers.user_request(learnt, jobs)
    if jobs.known("submit_time").any():
        rivals["last_two"] = peers.last_two(learnt, jobs, past)
    if baselines:
        parameters = [name for name in settings.parameters_of(POOLED) if name in history.columns]
        rivals["flat"] = peers.flat_classes(learnt, jobs, hierarchy, parameters).astype(np.float64)
    return own, rivals
