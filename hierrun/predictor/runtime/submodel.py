"""The models for one group of jobs and one choice of known fields."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hierrun.features import endings
from hierrun.features.encoder import Encoder
from hierrun.features.facts import REQUEST, Facts
from hierrun.features.past import Past
from hierrun.features.sampling import Sample, draw, with_gaps
from hierrun.features.size import ModelSize
from hierrun.jobs.config import Parameter
from hierrun.jobs.quantities import RESOURCES, RUNTIME, Quantity
from hierrun.models.arrays import Floats, Mask
from hierrun.models.distribution import Distribution
from hierrun.models.evidence import log
from hierrun.models.forecaster import Effort, Examples, Forecaster, fit_forecaster
from hierrun.models.hierarchy import Hierarchy
from hierrun.predictor.runtime import advice
from hierrun.predictor.runtime.advice import RiskTable
from hierrun.predictor.runtime.advisers import ResourceAdviser, WalltimeAdviser

LEAST_JOBS = 10

_MOST_JOBS, _MOST_WITHOUT_REQUEST = 30_000, 6000
_ADVICE_EFFORT = Effort(50_000, 50)
_NO_CLASSES = Hierarchy.from_edges([])
_SCORED_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Submodel:
    """Predicts how long a job holds the machine, crashes and kills included, and gives advice.

    No job is expected to run longer than `overrun` times its request. None where none made one.
    """

    encoder: Encoder
    forecaster: Forecaster
    walltime: WalltimeAdviser | None
    resources: list[ResourceAdviser]
    overrun: float | None


@dataclass(frozen=True)
class TrainingSet:
    """What a submodel learns from: the `usable` jobs of a history, through these fields."""

    history: Facts
    past: Past
    usable: Mask
    fields: tuple[str, ...]
    parameters: Mapping[str, Parameter]
    hierarchy: Hierarchy
    seed: int


def fit_submodel(training: TrainingSet) -> tuple[Submodel, dict[int, float]]:
    """The submodel, and its loss on each held-out job, by the job's row in the history."""
    sample = _drawn(training, training.usable)
    sound = ~endings.crashed(sample.jobs)
    size = ModelSize.fit(
        sample.jobs.take(sound), training.parameters, sample.jobs["runtime_s"][sound]
    )
    encoder = Encoder(RUNTIME, training.fields, size)
    sample, examples = _examples(training, encoder, sample)
    effort = Effort(140_000, int(np.clip(len(examples.y) // 100, 60, 160)), subsample=0.7)
    forecaster, trial = fit_forecaster(examples, training.hierarchy, effort, training.seed)
    walltime = _fit_walltime(training, encoder, sample.jobs, examples)
    resources = [adviser for each in RESOURCES if (adviser := _fit_resource(training, each))]
    overrun = endings.greatest_overrun(training.history, training.usable)
    submodel = Submodel(
        encoder, forecaster, walltime, resources, overrun if REQUEST in training.fields else None
    )
    losses = _pinball_losses(trial, examples.y[sample.held_out])
    origins = sample.origin[sample.held_out]
    return submodel, {int(row): loss for row, loss in zip(origins, losses, strict=True) if row >= 0}


def _drawn(training: TrainingSet, usable: Mask) -> Sample:
    has_parameters = any(training.history.known(name)[usable].any() for name in training.parameters)
    most = _MOST_JOBS // 2 if has_parameters else _MOST_JOBS
    return draw(training.history, usable, "end_time", most, training.seed)


def _examples(training: TrainingSet, encoder: Encoder, sample: Sample) -> tuple[Sample, Examples]:
    sample = with_gaps(sample, encoder.size.names if encoder.size else (), training.seed)
    evidence = encoder.evidence(sample.jobs, training.past)
    y = sample.jobs[encoder.quantity.outcome]
    return sample, Examples(evidence, y, sample.weight, sample.held_out)


def _fit_walltime(
    training: TrainingSet, encoder: Encoder, jobs: Facts, examples: Examples
) -> WalltimeAdviser | None:
    sound = np.flatnonzero(~endings.crashed(jobs))
    jobs, examples = jobs.take(sound), examples.take(sound)
    if examples.held_out.all() or not examples.held_out.any():
        return None
    reached = np.where(endings.hit_limit(jobs), np.fmax(examples.y, jobs[REQUEST]), examples.y)
    examples = replace(examples, y=_stretched(reached, endings.cut_off(jobs), training.seed))
    request, needed = jobs[REQUEST][examples.held_out], examples.y[examples.held_out]
    if REQUEST in encoder.fields:
        examples = Examples.joined(examples, _without_requests(training, encoder, jobs, examples))
    else:
        request = np.full(len(needed), np.nan)
    forecaster, trial = fit_forecaster(examples, _NO_CLASSES, _ADVICE_EFFORT, training.seed)
    # The risk is that of the advice, so a job that outran its own request does not count.
    fair = ~(needed > request) | (needed > request).all()
    risks = RiskTable.measure(lambda tail: (advice.walltime(trial, request, tail) < needed)[fair])
    return WalltimeAdviser(encoder, forecaster, risks, endings.limits_are_enforced(jobs))


def _without_requests(
    training: TrainingSet, encoder: Encoder, jobs: Facts, examples: Examples
) -> Examples:
    """Copies of some jobs, so that the adviser can also judge with the request set aside."""
    rows = np.flatnonzero(~examples.held_out)
    rows = rows[:: 1 + len(rows) // _MOST_WITHOUT_REQUEST]
    evidence = encoder.evidence(jobs.take(rows).without([REQUEST]), training.past)
    return replace(examples.take(rows), evidence=evidence)


def _fit_resource(training: TrainingSet, quantity: Quantity) -> ResourceAdviser | None:
    out_of_memory = training.history.in_state("out_of_memory")
    sound = out_of_memory | ~endings.crashed(training.history)
    usable = training.usable & training.history.known(quantity.outcome) & sound
    if usable.sum() < LEAST_JOBS:
        return None
    sample = _drawn(training, usable)
    size = ModelSize.fit(sample.jobs, training.parameters, sample.jobs[quantity.outcome])
    encoder = Encoder(quantity, training.fields, size)
    sample, examples = _examples(training, encoder, sample)
    killed = sample.jobs.in_state("out_of_memory")
    reached = np.where(killed, np.fmax(examples.y, sample.jobs[quantity.request]), examples.y)
    needed = _stretched(reached, killed, training.seed)
    forecaster, trial = fit_forecaster(
        replace(examples, y=needed), _NO_CLASSES, _ADVICE_EFFORT, training.seed
    )
    request, needed = sample.jobs[quantity.request][sample.held_out], needed[sample.held_out]
    risks = RiskTable.measure(lambda tail: advice.resource(trial, request, tail) < needed)
    return ResourceAdviser(encoder, forecaster, risks)


def _stretched(values: Floats, lower_bound: Mask, seed: int) -> Floats:
    least, most = np.log(advice.KILLED_NEEDED)
    factors = np.exp(np.random.default_rng(seed).uniform(least, most, len(values)))
    return np.where(lower_bound, values * factors, values)


def _pinball_losses(predicted: Distribution, y: Floats) -> list[float]:
    """On logarithms, and free of class edges, so that any two views can be compared."""
    misses = [(level, log(y) - log(predicted.quantile(level))) for level in _SCORED_LEVELS]
    losses = np.mean([np.maximum(at * miss, (at - 1) * miss) for at, miss in misses], axis=0)
    return [float(loss) for loss in losses]
