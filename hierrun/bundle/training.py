"""Train a model on a history."""

from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np
import pandas as pd

from hierrun.bundle.contents import About, Contents, Waits
from hierrun.bundle.limits import LATEST_JOBS, LATEST_OF_EACH_SOLVER
from hierrun.bundle.model import SiteModel
from hierrun.bundle.store import FORMAT
from hierrun.evaluation.backtest import held_out_scores, held_out_wait_scores
from hierrun.features.facts import Facts
from hierrun.features.past import Past
from hierrun.jobs.config import GENERIC
from hierrun.jobs.selection import admissible, submission_times
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.predictor import POOLED
from hierrun.predictor.runtime.training import QUARTILES, Settings, fit_runtime
from hierrun.predictor.soft import CANDIDATES, Outlived
from hierrun.predictor.wait import DEFAULT_EDGES
from hierrun.predictor.wait.census import Census, with_waits
from hierrun.predictor.wait.queues import busiest_queues
from hierrun.predictor.wait.training import fit_waits
from hierrun.predictor.wait.training_set import WaitTrainingSet


def train_model(
    history: pd.DataFrame,
    solvers: Solvers,
    workers: Workers,
    *,
    thresholds: str | tuple[float, ...] = QUARTILES,
    seed: int = 0,
    sample: bool = False,
    outlived: Outlived = "request",
) -> SiteModel:
    latest = _latest(history)
    if len(latest) < len(history):
        workers.warn(f"Using the latest {len(latest):,} of {len(history):,} jobs.")
    jobs, removals = admissible(with_waits(latest), solvers)
    for sentence in removals:
        workers.warn(sentence)
    facts = Facts.of(jobs, every_parameter(solvers))
    past, settings = Past(facts), Settings.for_solvers(solvers, thresholds=thresholds, seed=seed)
    finished = facts["runtime_s"] > 0
    runtime = fit_runtime(past, facts, finished, settings, workers)
    held_out = held_out_scores(jobs, facts, settings, outlived)
    test, scores, soft = held_out or (None, None, CANDIDATES[outlived][0])
    census = Census.of(jobs, facts)
    waits = None if census.shortfall() else _train_waits(jobs, facts, census, settings, workers)
    counts = jobs["solver"][finished].fillna(GENERIC).value_counts().sort_index()
    about = About(
        format_version=FORMAT.version,
        hierrun_version=version("hierrun"),
        sample=sample,
        first_submit_time=_moment(float(np.fmin.reduce(facts["submit_time"], initial=np.inf))),
        last_event_time=_moment(past.known_until),
        jobs_by_solver={str(name): int(count) for name, count in counts.items()},
        thresholds=thresholds,
        seed=seed,
        test=test,
        scores=scores,
        why_no_waits=census.shortfall(),
    )
    return SiteModel(Contents(about, dict(solvers), runtime, waits, soft), facts)


def _train_waits(
    jobs: pd.DataFrame, facts: Facts, census: Census, settings: Settings, workers: Workers
) -> Waits:
    for sentence in census.sentences():
        workers.warn(sentence)
    hierarchy = Hierarchy.from_edges(DEFAULT_EDGES)
    training = WaitTrainingSet.of(facts, np.inf, settings.parameters_of(POOLED), settings.seed)
    scores = held_out_wait_scores(facts, settings, hierarchy)
    return Waits(fit_waits(training, hierarchy), census.known, busiest_queues(jobs), scores)


def _latest(history: pd.DataFrame) -> pd.DataFrame:
    """The jobs to keep, in order of submission, so that the order of lines changes nothing."""
    times = submission_times(history).reset_index(drop=True)
    order = times.sort_values(kind="stable", na_position="first").index
    solvers = history["solver"].iloc[order]
    from_end = solvers.groupby(solvers.to_numpy(), dropna=False).cumcount(ascending=False)
    recent = np.arange(len(history)) >= len(history) - LATEST_JOBS
    kept = recent | (from_end.to_numpy() < LATEST_OF_EACH_SOLVER)
    return history.iloc[order[kept]].reset_index(drop=True)


def _moment(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if np.isfinite(seconds) else None
