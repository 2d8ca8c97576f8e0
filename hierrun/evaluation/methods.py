"""The methods that a backtest compares: hierrun, and what a site could do without it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.evaluation.scores import OWN
from hierrun.features.facts import MEMORY, REQUEST, Facts
from hierrun.features.past import Past
from hierrun.features.queue.cluster import waits
from hierrun.features.queue.encoder import Sources
from hierrun.jobs.quantities import RUNTIME, WAIT, Quantity
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.evidence import Neighbours
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.learners import PAPER_BOOSTING, FlatLearner
from hierrun.models.workers import Workers
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.forecast import gathered
from hierrun.predictor.runtime.predictor import POOLED
from hierrun.predictor.runtime.training import Settings, fit_runtime
from hierrun.predictor.wait.training import fit_informed
from hierrun.predictor.wait.training_set import WaitTrainingSet

# For each method, a row for each job, under the names that an answer's fields have.
Predictions = dict[str, pd.DataFrame]

_FLAT_NUMBERS = (REQUEST, "cpus", MEMORY)
_FLAT_LABELS = ("user", "group", "application", "queue", "solver")
_MOST_FLAT_JOBS, _JOBS_AT_ONCE, _RECENT_WAITS = 200_000, 5000, 20


@dataclass(frozen=True)
class Window:
    """Some `rows` of a history, to be predicted by one fit.

    Runtimes are learnt from the `learnt` jobs, and waits from all that came before the rows.
    """

    history: Facts
    learnt: Mask
    rows: Integers
    settings: Settings
    hierarchy: Hierarchy
    risk: float = DEFAULT_RISK
    # Whether to try the peers that need a fit of their own.
    baselines: bool = False


def predict_runtimes(window: Window) -> Predictions:
    history, past, usable = window.history, Past(window.history), window.learnt
    jobs, learnt = history.take(window.rows), history.take(usable)
    predictor = fit_runtime(past, history, usable, window.settings, Workers(), only_for=jobs)
    methods = {OWN: pd.DataFrame(gathered(predictor.forecast(jobs, past, window.risk), len(jobs)))}
    guesses = {"user_request": jobs[REQUEST]}
    if jobs.known("submit_time").any():
        guesses["last_two"] = _last_two(learnt, jobs, past)
    for name, seconds in guesses.items():
        filled = np.where(np.isnan(seconds), np.median(learnt["runtime_s"]), seconds)
        methods[name] = pd.DataFrame({RUNTIME.predicted: filled})
    if window.baselines:
        methods["flat"] = pd.DataFrame({"predicted_class": _flat_classes(learnt, jobs, window)})
    return methods


def predict_waits(window: Window) -> Predictions:
    history, hierarchy, settings = window.history, window.hierarchy, window.settings
    until = history["submit_time"][window.rows].min()
    parameters = settings.parameters_of(POOLED)
    training = WaitTrainingSet.of(history, until, parameters, settings.seed, settings.effort)
    if training.runtime is None:
        raise InputError(
            "Too few jobs had ended before the first tested one. Give a longer history."
        )
    model = fit_informed(training, hierarchy)
    sources, parts = Sources(training.past, training.cluster), []
    for first in range(0, len(window.rows), _JOBS_AT_ONCE):
        jobs = history.take(window.rows[first : first + _JOBS_AT_ONCE])
        wait = model.distribution(jobs, sources)
        fields = model.fields(wait, training.runtime.distribution(jobs, training.past))
        classes = hierarchy.classify(fields[WAIT.predicted])
        chances = wait.class_probabilities(hierarchy.edges).T
        named = {f"p_class_{k}": column for k, column in enumerate(chances)}
        parts.append(pd.DataFrame({"predicted_class": classes, **fields, **named}))
    recent = pd.DataFrame({WAIT.predicted: _recent_waits(history.take(window.rows), history)})
    return {OWN: pd.concat(parts, ignore_index=True), "recent_waits": recent}


PREDICT: dict[Quantity, Callable[[Window], Predictions]] = {
    RUNTIME: predict_runtimes,
    WAIT: predict_waits,
}


def _last_two(learnt: Facts, jobs: Facts, past: Past) -> Floats:
    """Tsafrir et al. (2007): the mean of the user's last two finished jobs, at most the request."""
    key = ("user",) if learnt.known("user").any() else ()
    rows = past.before(jobs, key, "end_time", 2, "runtime_s").rows
    guesses: Floats = np.fmin(past.values("runtime_s", rows).mean(axis=1), jobs[REQUEST])
    return guesses


def _flat_classes(learnt: Facts, jobs: Facts, window: Window) -> Floats:
    """The baseline of Bethaz et al. (2022): one XGBoost with its default settings."""
    learnt = learnt.take(slice(-_MOST_FLAT_JOBS, None))
    both = Facts.joined([learnt, jobs])
    parameters = [name for name in window.settings.parameters_of(POOLED) if name in both.columns]
    labels = [pd.factorize(both[name])[0] for name in _FLAT_LABELS]
    X = np.column_stack([*(both[name] for name in (*_FLAT_NUMBERS, *parameters)), *labels])
    classes = window.hierarchy.classify(learnt["runtime_s"]).astype(float)
    return FlatLearner(PAPER_BOOSTING).fit(X[: len(learnt)], classes).predict(X[len(learnt) :])


def _recent_waits(jobs: Facts, history: Facts) -> Floats:
    """The median of the queue's latest waits."""
    past = Past(history.having(wait_s=waits(history), queue=np.nan_to_num(history["queue"])))
    asking = jobs.having(queue=np.nan_to_num(jobs["queue"]))
    rows = past.before(asking, ("queue",), "start_time", _RECENT_WAITS, "wait_s").rows
    neighbours = Neighbours.of(past.values("wait_s", rows), np.ones(_RECENT_WAITS))
    return np.nan_to_num(neighbours.quantiles([0.5])[:, 0]).astype(float)
