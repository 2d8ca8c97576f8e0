"""Fit the runtime predictor: a pooled model, and a solver's own wherever that does better."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hierrun.errors import InputError
from hierrun.features.facts import REQUEST, SCHEDULER_LABELS, SCHEDULER_NUMBERS, Facts, label_code
from hierrun.features.past import Past
from hierrun.jobs.config import GENERIC, Parameter
from hierrun.jobs.solvers import Solvers
from hierrun.models.arrays import Floats, Mask
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.tree import make_hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.predictor import PARAMETERS, POOLED, RuntimePredictor, submodel_name
from hierrun.predictor.runtime.submodel import LEAST_JOBS, TrainingSet, fit_submodel

QUARTILES = "quartiles"

_LEAST_OWN_JOBS = 40
# A field that fewer of the jobs have is left out.
_LEAST_KNOWN_SHARE = 0.05
_FIELDS = (*SCHEDULER_NUMBERS, *SCHEDULER_LABELS, "stem", "submit_time", "start_time")


@dataclass(frozen=True)
class Settings:
    """`parameters` are each solver's own. `ignored` fields are treated as absent."""

    parameters: Mapping[str, Mapping[str, Parameter]] = field(default_factory=dict)
    thresholds: str | tuple[float, ...] = QUARTILES
    ignored: tuple[str, ...] = ()
    seed: int = 0

    @classmethod
    def for_solvers(cls, solvers: Solvers, **settings: Any) -> "Settings":
        return cls({name: config.parameters for name, config in solvers.items()}, **settings)

    def parameters_of(self, scope: str) -> dict[str, Parameter]:
        chosen = self.parameters.values() if scope == POOLED else [self.parameters[scope]]
        return {
            n: p for each in chosen for n, p in each.items() if n not in (*_FIELDS, *self.ignored)
        }


def class_hierarchy(runtimes: Floats, thresholds: str | tuple[float, ...]) -> Hierarchy:
    if thresholds != QUARTILES:
        return make_hierarchy(runtimes, thresholds, depth=2, min_share=0.4)
    edges = np.quantile(runtimes, [0.25, 0.5, 0.75], method="lower")
    return Hierarchy.from_edges(edges[edges < runtimes.max()].tolist())


def fit_runtime(
    past: Past,
    history: Facts,
    usable: Mask,
    settings: Settings,
    workers: Workers,
    only_for: Facts | None = None,
) -> RuntimePredictor:
    """Learn from the `usable` jobs. With `only_for`, fit just the submodels that those need."""
    usable = usable & (history["runtime_s"] > 0)
    if usable.sum() < LEAST_JOBS:
        raise InputError(
            f"Too few finished jobs to learn from: {usable.sum()}, where at least {LEAST_JOBS} "
            "are needed. Give a longer history."
        )
    fields = [
        name
        for name in _FIELDS
        if history.known(name)[usable].mean() >= _LEAST_KNOWN_SHARE and name not in settings.ignored
    ]
    scopes = {POOLED: usable} | _solver_scopes(history, usable, settings)

    def training(scope: str, unknown: tuple[str, ...]) -> TrainingSet:
        return TrainingSet(
            history,
            past,
            scopes[scope],
            tuple(name for name in fields if name not in unknown),
            {} if PARAMETERS in unknown else settings.parameters_of(scope),
            class_hierarchy(history["runtime_s"][scopes[scope]], settings.thresholds),
            settings.seed,
        )

    fits = dict(
        zip(scopes, workers.map(fit_submodel, [(training(s, ()),) for s in scopes]), strict=True)
    )
    own = [scope for scope in scopes if _beats(fits[scope][1], fits[POOLED][1]) and scope != POOLED]
    submodels = {submodel_name(scope, ()): fits[scope][0] for scope in (POOLED, *own)}
    users = np.unique(history["user"][usable & history.known("user")]).tolist()
    predictor = RuntimePredictor(
        submodels, own, users, [n for n in (REQUEST, "user") if n in fields]
    )
    wanted = predictor.every_route() if only_for is None else list(predictor.routes(only_for))
    partial = [(scope, unknown) for scope, unknown in wanted if unknown]
    more = workers.map(fit_submodel, [(training(*route),) for route in partial])
    submodels |= {
        submodel_name(*route): submodel for route, (submodel, _) in zip(partial, more, strict=True)
    }
    return predictor


def _solver_scopes(history: Facts, usable: Mask, settings: Settings) -> dict[str, Mask]:
    """The jobs of each solver that has enough. A solver that has them all needs only the pool."""
    solvers = np.nan_to_num(history["solver"], nan=label_code(GENERIC))
    scopes = {name: usable & (solvers == label_code(name)) for name in settings.parameters}
    return {n: rows for n, rows in scopes.items() if _LEAST_OWN_JOBS <= rows.sum() < usable.sum()}


def _beats(own: dict[int, float], pooled: dict[int, float]) -> bool:
    """On the recent jobs that both held out."""
    return sum(own[row] - pooled[row] for row in own.keys() & pooled.keys()) <= 0
