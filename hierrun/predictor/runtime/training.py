"""Fit the runtime predictor: a pooled model, and a solver's own wherever that does better."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hierrun.errors import InputError
from hierrun.features.facts import REQUEST, SCHEDULER_LABELS, SCHEDULER_NUMBERS, Facts, label_code
from hierrun.features.past import Past
from hierrun.features.sampling import burst_weights
from hierrun.jobs.config import GENERIC, Parameter
from hierrun.jobs.solvers import Solvers
from hierrun.models.arrays import Floats, Mask
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.tree import make_hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.fitting import LEAST_JOBS, TrainingSet, fit_submodel
from hierrun.predictor.runtime.kills import Kills
from hierrun.predictor.runtime.predictor import (
    POOLED,
    SIZE,
    Route,
    RuntimePredictor,
    Scope,
    submodel_name,
)
from hierrun.predictor.runtime.submodel import Submodel

QUARTILES = "quartiles"

_LEAST_OWN_JOBS = 40
# A field that fewer of the jobs have is left out.
_LEAST_KNOWN_SHARE = 0.05
# Few questions name no user, and without one there is less to learn.
_EFFORT_WITHOUT_USER = 0.25
_FIELDS = (*SCHEDULER_NUMBERS, *SCHEDULER_LABELS, "stem", "submit_time", "start_time")


@dataclass(frozen=True)
class Settings:
    """How to train. `ignored` fields are treated as absent."""

    solvers: Solvers = field(default_factory=dict)
    thresholds: str | tuple[float, ...] = QUARTILES
    ignored: tuple[str, ...] = ()
    seed: int = 0
    # The share of the usual numbers of jobs and questions that each model learns from.
    effort: float = 1.0

    @classmethod
    def for_solvers(cls, solvers: Solvers, **settings: Any) -> "Settings":
        return cls(solvers, **settings)

    def parameters_of(self, scope: str) -> dict[str, Parameter]:
        chosen = self.solvers.values() if scope == POOLED else [self.solvers[scope]]
        return {
            n: p
            for each in chosen
            for n, p in each.parameters.items()
            if n not in (*_FIELDS, *self.ignored)
        }

    def sizes_of(self, scope: str) -> list[str]:
        chosen = self.solvers.values() if scope == POOLED else [self.solvers[scope]]
        names = dict.fromkeys(name for config in chosen for name in config.sizes)
        return [name for name in names if name not in self.ignored]


def class_hierarchy(
    runtimes: Floats, thresholds: str | tuple[float, ...], weights: Floats | None = None
) -> Hierarchy:
    """The classes at the thresholds given, or at the quartiles, for which jobs may be weighted."""
    if thresholds != QUARTILES:
        return make_hierarchy(runtimes, thresholds, depth=2, min_share=0.4)
    method: Any = "lower" if weights is None else "inverted_cdf"
    edges = np.quantile(runtimes, [0.25, 0.5, 0.75], method=method, weights=weights)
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
    rows_of = {POOLED: usable} | _solver_scopes(history, usable, settings)
    scopes = {name: _scope(name, history.take(rows), settings) for name, rows in rows_of.items()}
    users = np.unique(history["user"][usable & history.known("user")]).tolist()
    optional, kills = [n for n in (REQUEST, "user") if n in fields], Kills.of(history.take(usable))
    fits: dict[Route, tuple[Submodel, dict[int, float]]] = {}

    def training_set(scope: str, unknown: tuple[str, ...]) -> TrainingSet:
        by_deck = SIZE not in unknown and bool(scopes[scope].sizes)
        left_out = () if by_deck else settings.sizes_of(scope)
        return TrainingSet(
            history,
            past,
            rows_of[scope],
            tuple(name for name in fields if name not in unknown),
            {name: p for name, p in settings.parameters_of(scope).items() if name not in left_out},
            tuple(scopes[scope].sizes) if by_deck else (),
            kills,
            scopes[scope].hierarchy,
            settings.seed,
            min(settings.effort, _EFFORT_WITHOUT_USER if "user" in unknown else 1),
        )

    def fit(routes: Iterable[Route]) -> None:
        new = [route for route in dict.fromkeys(routes) if route not in fits]
        fitted = workers.map(fit_submodel, [(training_set(*route),) for route in new])
        fits.update(zip(new, fitted, strict=True))

    def usual_route(solver: str, scope: str) -> Route:
        """The one that most of a solver's jobs would take, in its own scope or in the pool."""
        alone = RuntimePredictor({}, {POOLED: scopes[scope]}, users, optional)
        routes = alone.routes(history.take(rows_of[solver]))
        return scope, max(routes, key=lambda route: len(routes[route]))[1]

    duels = {s: (usual_route(s, s), usual_route(s, POOLED)) for s in scopes if s != POOLED}
    fit(itertools.chain(*duels.values()))
    winners = [
        solver for solver, (own, pool) in duels.items() if _beats(fits[own][1], fits[pool][1])
    ]
    predictor = RuntimePredictor({}, {s: scopes[s] for s in (POOLED, *winners)}, users, optional)
    wanted = list(_every_route(predictor) if only_for is None else predictor.routes(only_for))
    fit(wanted)
    return replace(predictor, submodels={submodel_name(*r): fits[r][0] for r in wanted})


def _scope(name: str, jobs: Facts, settings: Settings) -> Scope:
    sizes = [each for each in settings.sizes_of(name) if jobs.known(each).any()]
    has_learnt = jobs.has_any(sizes).sum() >= min(LEAST_JOBS, len(jobs) / 2)
    hierarchy = class_hierarchy(jobs["runtime_s"], settings.thresholds, burst_weights(jobs))
    return Scope(hierarchy, sizes if has_learnt else [])


def _every_route(predictor: RuntimePredictor) -> Iterator[Route]:
    for name, scope in predictor.scopes.items():
        gaps = [*predictor.optional, *([SIZE] if scope.sizes else [])]
        for count in range(len(gaps) + 1):
            for unknown in itertools.combinations(gaps, count):
                if not {SIZE, REQUEST} <= set(gaps) - set(unknown):
                    yield name, unknown


def _solver_scopes(history: Facts, usable: Mask, settings: Settings) -> dict[str, Mask]:
    """The jobs of each solver that has enough. A solver that has them all needs only the pool."""
    solvers = np.nan_to_num(history["solver"], nan=label_code(GENERIC))
    scopes = {name: usable & (solvers == label_code(name)) for name in settings.solvers}
    return {n: rows for n, rows in scopes.items() if _LEAST_OWN_JOBS <= rows.sum() < usable.sum()}


def _beats(own: dict[int, float], pooled: dict[int, float]) -> bool:
    """Whether a solver's own model lost less than the pool, on the jobs that both held out."""
    return sum(own[row] - pooled[row] for row in own.keys() & pooled.keys()) <= 0
