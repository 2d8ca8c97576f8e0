"""The one road to a runtime prediction, for backtests, the command line, the app and the server."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hierrun.features.facts import REQUEST, Facts, label_code
from hierrun.features.past import Past
from hierrun.jobs.config import GENERIC
from hierrun.jobs.quantities import RESOURCES
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.calibration import HIGH, LOW
from hierrun.models.distribution import Distribution
from hierrun.models.hierarchy import Hierarchy
from hierrun.predictor.runtime import DEFAULT_RISK, advice
from hierrun.predictor.runtime.submodel import Submodel

POOLED, PARAMETERS = "pooled", "parameters"

# A scope (a solver, or the pool) and the fields that a job leaves unknown.
Route = tuple[str, tuple[str, ...]]

_JOBS_AT_ONCE = 5000


def submodel_name(scope: str, unknown: tuple[str, ...]) -> str:
    return " without ".join((scope, *unknown))


@dataclass(frozen=True)
class Forecast:
    """The answer for some `rows` of the jobs asked about, all from one submodel."""

    rows: Integers
    scope: str
    submodel: Submodel
    runtime: Distribution
    demand: Distribution | None
    advice: Mapping[str, Floats]

    def fields(self) -> dict[str, Floats]:
        """Under the names that predictions have everywhere."""
        probabilities = self.runtime.class_probabilities(self.submodel.forecaster.hierarchy.edges)
        return {
            "predicted_class": probabilities.argmax(axis=1).astype(float),
            "predicted_runtime_s": self.runtime.quantile(0.5),
            **{f"p_class_{k}": column for k, column in enumerate(probabilities.T)},
            "runtime_low_s": self.runtime.quantile(LOW),
            "runtime_high_s": _rounded_up(self.runtime.quantile(HIGH)),
            **self.advice,
        }


@dataclass(frozen=True)
class RuntimePredictor:
    """Sends each job to the submodel that was trained on just the fields that it has."""

    submodels: dict[str, Submodel]
    own_solvers: Sequence[str]
    users: Sequence[float]
    optional: Sequence[str]

    def hierarchy_of(self, scope: str) -> Hierarchy:
        """The classes of a solver that has a model of its own, or of the pool."""
        return self.submodels[scope].forecaster.hierarchy

    def every_route(self) -> list[Route]:
        routes = []
        for scope in (POOLED, *self.own_solvers):
            names = list(self._gaps(scope))
            for count in range(len(names) + 1):
                routes += [(scope, unknown) for unknown in itertools.combinations(names, count)]
        return routes

    def is_new_user(self, jobs: Facts) -> Mask:
        return jobs.known("user") & ~np.isin(jobs["user"], self.users)

    def routes(self, jobs: Facts) -> dict[Route, Integers]:
        """Which submodel answers for which rows."""
        routes = {}
        for scope, rows in self._scopes(jobs).items():
            gaps, codes = self._gaps(scope), np.zeros(len(jobs), dtype=int)
            for bit, columns in enumerate(gaps.values()):
                codes += np.isnan([jobs[name] for name in columns]).all(axis=0) << bit
            for code in np.unique(codes[rows]).tolist():
                unknown = tuple(name for bit, name in enumerate(gaps) if code >> bit & 1)
                routes[scope, unknown] = np.flatnonzero(rows & (codes == code))
        return routes

    def _scopes(self, jobs: Facts) -> dict[str, Mask]:
        solvers = np.where(jobs.known("solver"), jobs["solver"], label_code(GENERIC))
        if self.own_solvers and "user" in self.optional:
            solvers[self.is_new_user(jobs)] = np.nan
        own = {name: solvers == label_code(name) for name in self.own_solvers}
        pooled = ~np.any([np.zeros(len(jobs), dtype=bool), *own.values()], axis=0)
        return {scope: rows for scope, rows in {POOLED: pooled, **own}.items() if rows.any()}

    def _gaps(self, scope: str) -> dict[str, list[str]]:
        """What a job may lack, with the columns that are then all unknown."""
        size = self.submodels[scope].encoder.size
        return {name: [name] for name in self.optional} | ({PARAMETERS: size.names} if size else {})

    def forecast(self, jobs: Facts, past: Past, risk: float = DEFAULT_RISK) -> list[Forecast]:
        return [
            self._forecast(route, rows[first : first + _JOBS_AT_ONCE], jobs, past, risk)
            for route, rows in self.routes(jobs).items()
            for first in range(0, len(rows), _JOBS_AT_ONCE)
        ]

    def _forecast(
        self, route: Route, rows: Integers, jobs: Facts, past: Past, risk: float
    ) -> Forecast:
        submodel, jobs = self.submodels[submodel_name(*route)], jobs.take(rows)
        evidence = submodel.encoder.evidence(jobs, past)
        runtime, given, demand = submodel.forecaster.predict(evidence), {}, None
        if submodel.overrun:
            runtime = runtime.capped(submodel.overrun * jobs[REQUEST])
        if submodel.walltime:
            demand = submodel.walltime.forecaster.predict(evidence)
            walltime = submodel.walltime.advise(demand, jobs, past, risk)
            # Two models are at work, and the advice should not undercut the range beside it.
            floor = np.where(jobs.known(REQUEST), 0, advice.enough(runtime, min(2 * risk, 0.5)))
            given["recommended_walltime_s"] = walltime = np.maximum(walltime, floor)
            given["p_hit_limit"] = advice.chance_of_limit(demand, jobs[REQUEST])
            given["p_hit_advised_limit"] = advice.chance_of_limit(demand, walltime)
        for adviser in submodel.resources:
            given[adviser.encoder.quantity.recommended] = adviser.advise(jobs, past, risk)
        return Forecast(rows, route[0], submodel, runtime, demand, given)


def gathered(forecasts: Sequence[Forecast], count: int) -> dict[str, Floats]:
    """The forecasts' fields, in the order of the jobs. NaN where a submodel has no such field."""
    classes = max((each.submodel.forecaster.hierarchy.class_count for each in forecasts), default=0)
    names = (
        "predicted_class",
        "predicted_runtime_s",
        *(f"p_class_{k}" for k in range(classes)),
        "runtime_low_s",
        "runtime_high_s",
        "recommended_walltime_s",
        *(each.recommended for each in RESOURCES),
        "p_hit_limit",
        "p_hit_advised_limit",
    )
    columns: dict[str, Floats] = {name: np.full(count, np.nan) for name in names}
    for forecast in forecasts:
        for name, values in forecast.fields().items():
            columns[name][forecast.rows] = values
    return columns


def _rounded_up(seconds: Floats) -> Floats:
    """Histories count whole seconds, so many jobs tie. A range must not stop just short of them."""
    per_second = np.where(seconds < 10, 100, 1)
    rounded: Floats = np.ceil(seconds * per_second) / per_second
    return rounded
