"""Fit one submodel: trees where there are jobs enough, and a power law where there are not."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from hierrun.features import endings
from hierrun.features.encoder import Encoder
from hierrun.features.facts import REQUEST, Facts
from hierrun.features.habits import Habits
from hierrun.features.past import Past
from hierrun.features.sampling import Sample, burst_weights, draw, independent_jobs, with_gaps
from hierrun.features.size import ModelSize
from hierrun.jobs.config import Parameter
from hierrun.jobs.quantities import RESOURCES, RUNTIME, Quantity
from hierrun.models.arrays import Floats, Mask
from hierrun.models.distribution import Distribution
from hierrun.models.evidence import log
from hierrun.models.forecaster import Effort, Examples, Forecaster, fit_forecaster
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.mixtures import Admixture, Discounter
from hierrun.predictor.runtime import DEFAULT_RISK, advice
from hierrun.predictor.runtime.advice import RiskTable
from hierrun.predictor.runtime.estimators import Estimator, PowerLaw, Trees
from hierrun.predictor.runtime.kills import KILLED_LEVELS, KILLED_NEEDED, Kills, past_limit
from hierrun.predictor.runtime.submodel import ResourceAdviser, Submodel

LEAST_JOBS = 10
# With fewer jobs, trees add more noise than they explain, and too few are held out to calibrate.
LEAST_FOR_TREES = 100

_MOST_JOBS, _JOBS_FOR_HALF_TRUST = 30_000, 150
_QUESTIONS = 120_000
_RESOURCE_EFFORT = Effort(50_000, 50)
# As a share of the median job's use.
_HEADROOM = 0.5
_SCORED_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
# To a power law, a request is one more measure of the work.
_REQUESTED = Parameter(type="number", label="Request", exponent=0.7)
_SOLVER = Parameter(type="category", label="Solver")


@dataclass(frozen=True)
class TrainingSet:
    """What a submodel learns from: the `usable` jobs of a history, through these fields.

    With `sizes`, the parameters that tell a deck's size, it answers only for jobs that have one.
    """

    history: Facts
    past: Past
    usable: Mask
    fields: tuple[str, ...]
    parameters: Mapping[str, Parameter]
    sizes: tuple[str, ...]
    kills: Kills
    hierarchy: Hierarchy
    seed: int
    # The share of the usual numbers of jobs and questions that it learns from.
    effort: float = 1.0


def fit_submodel(training: TrainingSet) -> tuple[Submodel, dict[int, float]]:
    """The submodel, and its loss on each held-out job that finished, by the job's history row."""
    history, sizes = training.history, training.sizes
    sample = _drawn(
        training, training.usable & history.has_any(sizes) if sizes else training.usable
    )
    sound = _sound(sample.jobs)
    longest = float(np.quantile(sample.jobs["runtime_s"][sound], 0.9))
    habits = Habits(training.fields, longest, sizes)
    estimator: Estimator
    if sound.sum() < LEAST_FOR_TREES:
        sample, failures, risks = sample.take(sound), None, None
        estimator, trial = _fit_power_law(training, RUNTIME, sample)
    else:
        sample, estimator, failures, trial, risks = _fit_trees(training, sample, habits)
    resources = [adviser for each in RESOURCES if (adviser := _fit_resource(training, each))]
    about = training.kills, training.hierarchy.edges, training.fields, bool(sizes)
    submodel = Submodel(estimator, failures, risks, resources, habits, *about)
    return submodel, _losses(trial, sample.take(sample.held_out))


def _fit_power_law(
    training: TrainingSet, quantity: Quantity, sample: Sample
) -> tuple[PowerLaw, Distribution]:
    """The law, and what one fitted to the older jobs says of the held-out ones."""
    extra = {quantity.request: _REQUESTED, "solver": _SOLVER}
    parameters = {n: p for n, p in extra.items() if n in training.fields} | dict(
        training.parameters
    )

    def fitted(jobs: Facts) -> PowerLaw:
        return PowerLaw.of(quantity, ModelSize.fit(jobs, parameters, quantity), jobs)

    older = sample.jobs if sample.held_out.all() else sample.jobs.take(~sample.held_out)
    trial = fitted(older).predict(sample.jobs.take(sample.held_out), training.past)
    return fitted(sample.jobs), trial


def _fit_trees(
    training: TrainingSet, sample: Sample, habits: Habits
) -> tuple[Sample, Trees, Discounter | Admixture | None, Distribution, RiskTable]:
    encoder, sample, examples = _examples(training, RUNTIME, sample)
    jobs, seed = sample.jobs, training.seed
    # Trees that see the request learn where it stops a job. The others learn what lies beyond.
    if REQUEST not in training.fields:
        killed = (
            endings.hit_limit(jobs) if training.kills.are_enforced else jobs.in_state("timeout")
        )
        size = encoder.size if training.sizes else None
        examples = replace(examples, y=_imputed(jobs, RUNTIME, killed, size, seed))
    failed, failures = endings.failed(jobs), None
    if failed.any() and not failed.all():
        kind = Admixture if training.sizes and _can_learn(sample, ~failed) else Discounter
        failures = kind.fit(examples, failed, seed)
    if isinstance(failures, Admixture):
        sample, examples = sample.take(~failed), examples.take(np.flatnonzero(~failed))
        jobs = sample.jobs
    rounds = int(np.clip(len(examples.y) // 250, 60, 100))
    effort = Effort(round(_QUESTIONS * training.effort), rounds, subsample=0.7)
    latest, needed = jobs.take(sample.held_out), examples.y[sample.held_out]
    forecaster, trial = _fit_forecaster(sample, examples, training.hierarchy, effort, seed)
    risks = _walltime_risks(training, habits, latest, needed, trial)
    return sample, Trees(encoder, forecaster), failures, trial, risks


def _fit_forecaster(
    sample: Sample, examples: Examples, hierarchy: Hierarchy, effort: Effort, seed: int
) -> tuple[Forecaster, Distribution]:
    """Trees find patterns in a few days of arrays that do not last, so there precedents lead."""
    if not examples.evidence.lead:
        return fit_forecaster(examples, hierarchy, effort, seed)
    worth = independent_jobs(sample.jobs)
    doubt = (1 - worth / len(sample.jobs)) * _JOBS_FOR_HALF_TRUST / (worth + _JOBS_FOR_HALF_TRUST)
    counts = burst_weights(sample.jobs.take(sample.held_out))
    return fit_forecaster(examples, hierarchy, effort, seed, counts, 1 - doubt)


def _can_learn(sample: Sample, rows: Mask) -> bool:
    """Whether these rows alone are enough to fit trees to, and to calibrate them."""
    own = rows & (sample.origin >= 0)
    return bool(min((own & sample.held_out).sum(), (own & ~sample.held_out).sum()) >= LEAST_JOBS)


def _walltime_risks(
    training: TrainingSet, habits: Habits, jobs: Facts, needed: Floats, trial: Distribution
) -> RiskTable:
    judged = _sound(jobs)
    if REQUEST not in training.fields:
        return RiskTable.measure(lambda tail: (advice.enough(trial, tail) < needed)[judged])
    request, usual = jobs[REQUEST], habits.of(jobs, training.past)
    if training.kills.are_enforced:
        trial = past_limit(trial, request, usual.shortest)
    # A job that ran into its own limit says nothing of what it needed.
    judged = _or_all(judged & (needed < request))

    tolerated = training.kills.tolerated(jobs, DEFAULT_RISK)

    def too_low(tail: float) -> Mask:
        return (advice.revised(trial, request, usual.longest, tolerated, tail) < needed)[judged]

    return RiskTable.measure(too_low)


def _fit_resource(training: TrainingSet, quantity: Quantity) -> ResourceAdviser | None:
    history = training.history
    informative = history.in_state("out_of_memory") | ~endings.crashed(history)
    usable = training.usable & history.known(quantity.outcome) & informative
    if usable.sum() < LEAST_JOBS:
        return None
    solvers = np.unique(history["solver"][usable & history.known("solver")]).tolist()
    known_solvers = solvers if history.known("solver").any() else None
    sample = _drawn(training, usable)
    if len(sample.jobs) < LEAST_FOR_TREES:
        return ResourceAdviser(_fit_power_law(training, quantity, sample)[0], None, known_solvers)
    encoder, sample, examples = _examples(training, quantity, sample)
    killed = endings.fell_short(sample.jobs, quantity)
    examples = replace(examples, y=_imputed(sample.jobs, quantity, killed, None, training.seed))
    no_classes = Hierarchy.from_edges([])
    forecaster, trial = _fit_forecaster(
        sample, examples, no_classes, _RESOURCE_EFFORT, training.seed
    )
    request, needed = sample.jobs[quantity.request][sample.held_out], examples.y[sample.held_out]
    headroom = _HEADROOM * float(np.median(examples.y))
    risks = RiskTable.measure(lambda tail: advice.resource(trial, request, tail, headroom) < needed)
    return ResourceAdviser(Trees(encoder, forecaster), risks, known_solvers, headroom)


def _drawn(training: TrainingSet, usable: Mask) -> Sample:
    has_parameters = training.history.has_any(training.parameters)[usable].any()
    most = _MOST_JOBS // 2 if has_parameters else _MOST_JOBS
    most = round(most * training.effort)
    return draw(training.history, usable, "end_time", most, training.seed, damp_bursts=True)


def _examples(
    training: TrainingSet, quantity: Quantity, sample: Sample
) -> tuple[Encoder, Sample, Examples]:
    """An encoder for the sample, the sample with gaps made in it, and the features of that."""
    sound = sample.jobs.take(_sound(sample.jobs))
    encoder = Encoder.fit(quantity, training.fields, sound, training.parameters)
    names = encoder.size.names if encoder.size else ()
    sample = with_gaps(sample, names, training.seed, one_of=training.sizes)
    evidence, y = encoder.evidence(sample.jobs, training.past), sample.jobs[quantity.outcome]
    return encoder, sample, Examples(evidence, y, sample.weight, sample.held_out)


def _imputed(
    jobs: Facts, quantity: Quantity, killed: Mask, size: ModelSize | None, seed: int
) -> Floats:
    """The outcomes, with a draw for what each killed job needed, by its size if known."""
    reached = np.fmax(jobs[quantity.outcome], jobs[quantity.request])
    levels = np.random.default_rng(seed).uniform(0.01, 0.99, len(jobs))
    needed = reached * np.interp(levels, KILLED_LEVELS, KILLED_NEEDED)
    if size:
        centre, deviation = size.trend.conditional(size.columns(jobs))
        log_chance_above = log_ndtr((centre - log(reached)) / deviation)
        needed = np.exp(centre - deviation * ndtri_exp(log_chance_above + np.log(levels)))
    return np.where(killed, needed, jobs[quantity.outcome])


def _sound(jobs: Facts) -> Mask:
    return _or_all(~endings.crashed(jobs))


def _or_all(rows: Mask) -> Mask:
    return rows if rows.any() else ~rows


def _losses(predicted: Distribution, sample: Sample) -> dict[int, float]:
    """Pinball losses of logarithms, which need no class edges, so any two models compare."""
    y = log(sample.jobs["runtime_s"])
    misses = [(level, y - log(predicted.quantile(level))) for level in _SCORED_LEVELS]
    losses = np.mean([np.maximum(at * miss, (at - 1) * miss) for at, miss in misses], axis=0)
    scored = (sample.origin >= 0) & endings.finished(sample.jobs)
    return dict(zip(sample.origin[scored].tolist(), losses[scored].tolist(), strict=True))
