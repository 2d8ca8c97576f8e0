"""Fit the wait predictor, and calibrate the range of wait plus runtime."""

from dataclasses import dataclass, replace

import numpy as np

from hierrun.features.facts import REQUEST, Facts
from hierrun.features.queue.cluster import ready_times, waits
from hierrun.features.queue.encoder import HISTORY_ENDS, QUEUED_SINCE, Sources, WaitEncoder
from hierrun.features.sampling import with_gaps
from hierrun.models.arrays import Floats, Integers
from hierrun.models.calibration import HIGH, LOW, Calibration
from hierrun.models.forecaster import Effort, Examples, fit_forecaster
from hierrun.models.hierarchy import Hierarchy
from hierrun.predictor.wait.predictor import WaitPredictor, WaitSubmodel
from hierrun.predictor.wait.total import added
from hierrun.predictor.wait.training_set import WaitTrainingSet

_FULL_EFFORT, _LIGHT_EFFORT = Effort(40_000, 70), Effort(30_000, 40)
# How old a model's history may be by the time that it is asked, and for which share of the jobs.
_HISTORY_AGES_S = (1800, 30 * 86_400)
_INFORMED_OLD_SHARE, _BLIND_OLD_SHARE = 0.12, 0.9
_VAGUE_SHARE = 0.03
# With too few held-out jobs to place a tail, the model is taken at half its word.
_UNMEASURED = Calibration(low=LOW / 2, high=1 - LOW / 2)


@dataclass(frozen=True)
class _Questions:
    """`jobs` as they were asked about, which are these `rows` of the sample, and the answers."""

    jobs: Facts
    rows: Integers
    seconds: Floats


def fit_waits(training: WaitTrainingSet, hierarchy: Hierarchy) -> WaitPredictor:
    submodels = (
        fit_informed(training, hierarchy),
        _fit_blind(training, hierarchy),
        _fit_queued(training),
    )
    return WaitPredictor(*submodels)


def fit_informed(training: WaitTrainingSet, hierarchy: Hierarchy) -> WaitSubmodel:
    questions = _at_submission(training, np.where(training.sample.held_out, 0, _INFORMED_OLD_SHARE))
    sources = Sources(training.past, training.cluster)
    return _fit(training, training.encoder, questions, sources, hierarchy, _FULL_EFFORT)


def _fit_blind(training: WaitTrainingSet, hierarchy: Hierarchy) -> WaitSubmodel:
    questions, sources = _at_submission(training, _BLIND_OLD_SHARE), Sources(training.past, None)
    return _fit(training, training.encoder, questions, sources, hierarchy, _LIGHT_EFFORT)


def _fit_queued(training: WaitTrainingSet) -> WaitSubmodel | None:
    """None if hardly any job waited."""
    questions = _while_queued(training)
    if len(np.unique(training.sample.held_out[questions.rows])) < 2:
        return None
    encoder = replace(training.encoder, already_queued=True)
    sources = Sources(training.past, training.cluster)
    return _fit(training, encoder, questions, sources, Hierarchy.from_edges([]), _LIGHT_EFFORT)


def _at_submission(training: WaitTrainingSet, old_share: Floats | float) -> _Questions:
    """As jobs come to a model in use: with gaps, and some time after its history was exported."""
    rng, count = np.random.default_rng(training.seed), len(training.sample.jobs)
    jobs, learnt = with_gaps(training.sample, (), training.seed).jobs, ~training.sample.held_out
    columns = {
        name: np.where((rng.random(count) < _VAGUE_SHARE) & learnt, np.nan, jobs[name])
        for name in (REQUEST, "user")
    }
    least, most = np.log(_HISTORY_AGES_S)
    ages = np.exp(rng.uniform(least, most, count)) * (rng.random(count) < old_share)
    columns[HISTORY_ENDS] = jobs["submit_time"] - ages
    return _Questions(jobs.having(**columns), np.arange(count), waits(jobs))


def _while_queued(training: WaitTrainingSet) -> _Questions:
    """As listings at random moments would show the jobs: the longer a wait, the more often."""
    new, rng = (
        _at_submission(training, 2 * _INFORMED_OLD_SHARE),
        np.random.default_rng(training.seed),
    )
    count, spans = len(new.rows) // 2, new.seconds.cumsum()
    moments = np.sort(rng.random(count)) * spans[-1]
    rows = spans.searchsorted(moments[moments > 0])
    left, jobs = spans[rows] - moments[moments > 0], new.jobs.take(rows)
    now = jobs["start_time"] - left
    columns = {
        "submit_time": now,
        HISTORY_ENDS: now - (jobs["submit_time"] - jobs[HISTORY_ENDS]),
        QUEUED_SINCE: ready_times(jobs),
    }
    return _Questions(jobs.having(**columns), rows, left)


def _fit(
    training: WaitTrainingSet,
    encoder: WaitEncoder,
    questions: _Questions,
    sources: Sources,
    hierarchy: Hierarchy,
    effort: Effort,
) -> WaitSubmodel:
    rows, seconds = questions.rows, questions.seconds
    weight, held_out = training.sample.weight[rows], training.sample.held_out[rows]
    # Many waits tie, above all at 0. Spread within their second, they have ranks to calibrate on.
    jitter = 0.7 * np.random.default_rng(training.seed).random(len(rows)) * (seconds % 1 == 0)
    y = np.maximum(seconds, 1) - jitter
    examples = Examples(encoder.evidence(questions.jobs, sources), y, weight, held_out)
    wait, trial = fit_forecaster(examples, hierarchy, effort, training.seed)
    total = _UNMEASURED
    if (runtime := training.runtime) and (ended := runtime.places[rows[held_out]] >= 0).any():
        sums = added(trial.take(ended), runtime.trial.take(runtime.places[rows[held_out]][ended]))
        truth = (seconds + questions.jobs["runtime_s"])[held_out][ended]
        total = _cautious(Calibration.fit(sums, truth), len(truth))
    counts = np.bincount(hierarchy.classify(seconds), weight, hierarchy.class_count) + 1
    wait = replace(wait, calibration=_cautious(wait.calibration, len(trial)))
    return WaitSubmodel(encoder, wait, total, (counts / counts.sum()).tolist())


def _cautious(calibration: Calibration, jobs: int) -> Calibration:
    """Waits come in spells, so one calm spell is no reason to trim a tail."""
    if jobs * LOW < 1:
        return _UNMEASURED
    return replace(calibration, low=min(calibration.low, LOW), high=max(calibration.high, HIGH))
