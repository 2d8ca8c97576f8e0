"""The one road to a runtime prediction, for backtests, the command line, the app and the server."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hierrun.features.facts import REQUEST, Facts, label_code
from hierrun.features.past import Past
from hierrun.jobs.config import GENERIC
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.calibration import HIGH, LOW
from hierrun.models.distribution import Distribution
from hierrun.runtime import DEFAULT_RISK, advice
from hierrun.runtime.view import View

POOLED = "pooled"

# A scope (a solver, or the pool) and the fields that a job leaves unknown.
Route = tuple[str, tuple[str, ...]]

_JOBS_AT_ONCE = 5000


def view_name(scope: str, unknown: tuple[str, ...]) -> str:
    return " without ".join((scope, *unknown))


@dataclass(frozen=True)
class Forecast:
    """The answer for some `rows` of the jobs asked about, all from one view."""

    rows: Integers
    scope: str
    view: View
    hold: Distribution
    need: Distribution | None
    advice: Mapping[str, Floats]

    def fields(self) -> dict[str, Floats]:
        """Under the names that predictions have everywhere."""
        probabilities = self.hold.class_probabilities(self.view.hold.hierarchy.edges)
        return {
            "predicted_class": probabilities.argmax(axis=1).astype(float),
            "predicted_runtime_s": self.hold.quantile(0.5),
            **{f"p_class_{k}": column for k, column in enumerate(probabilities.T)},
            "runtime_low_s": self.hold.quantile(LOW),
            "runtime_high_s": _rounded_up(self.hold.quantile(HIGH)),
            **self.advice,
        }


@dataclass(frozen=True)
class RuntimePredictor:
    """A job that lacks one of the `optional` fields gets a view that was trained without it."""

    views: dict[str, View]
    own_solvers: Sequence[str]
    users: Sequence[float]
    optional: Sequence[str]

    def every_route(self) -> list[Route]:
        sizes = range(len(self.optional) + 1)
        subsets = [each for n in sizes for each in itertools.combinations(self.optional, n)]
        return list(itertools.product((POOLED, *self.own_solvers), subsets))

    def is_new_user(self, jobs: Facts) -> Mask:
        return jobs.known("user") & ~np.isin(jobs["user"], self.users)

    def routes(self, jobs: Facts) -> dict[Route, Integers]:
        """Which view answers for which rows."""
        scopes = (POOLED, *self.own_solvers)
        solvers = np.where(jobs.known("solver"), jobs["solver"], label_code(GENERIC))
        codes = np.zeros(len(jobs), dtype=int)
        for number, name in enumerate(self.own_solvers, 1):
            codes[solvers == label_code(name)] = number
        if self.own_solvers and "user" in self.optional:
            codes[self.is_new_user(jobs)] = 0
        for bit, name in enumerate(self.optional):
            codes += ~jobs.known(name) * len(scopes) << bit
        routes = {}
        for code in np.unique(codes).tolist():
            bits, scope = divmod(code, len(scopes))
            unknown = tuple(name for bit, name in enumerate(self.optional) if bits >> bit & 1)
            routes[scopes[scope], unknown] = np.flatnonzero(codes == code)
        return routes

    def forecast(self, jobs: Facts, past: Past, risk: float = DEFAULT_RISK) -> list[Forecast]:
        return [
            self._forecast(route, rows[first : first + _JOBS_AT_ONCE], jobs, past, risk)
            for route, rows in self.routes(jobs).items()
            for first in range(0, len(rows), _JOBS_AT_ONCE)
        ]

    def _forecast(
        self, route: Route, rows: Integers, jobs: Facts, past: Past, risk: float
    ) -> Forecast:
        view, jobs = self.views[view_name(*route)], jobs.take(rows)
        evidence = view.encoder.evidence(jobs, past)
        hold, given, need = view.hold.predict(evidence), {}, None
        if view.overrun:
            hold = hold.capped(view.overrun * jobs[REQUEST])
        if view.walltime:
            need = view.walltime.need.predict(evidence)
            walltime = view.walltime.advise(need, jobs, past, risk)
            # Two models are at work, and the advice should not undercut the range beside it.
            floor = np.where(jobs.known(REQUEST), 0, advice.enough(hold, min(2 * risk, 0.5)))
            given["recommended_walltime_s"] = walltime = np.maximum(walltime, floor)
            given["p_hit_limit"] = advice.chance_of_limit(need, jobs[REQUEST])
            given["p_hit_advised_limit"] = advice.chance_of_limit(need, walltime)
        if view.memory:
            given["recommended_memory_bytes"] = view.memory.advise(jobs, past, risk)
        return Forecast(rows, route[0], view, hold, need, given)


def gathered(forecasts: Sequence[Forecast], count: int) -> dict[str, Floats]:
    """The forecasts' fields, in the order of the jobs. NaN where a view has no such field."""
    classes = max((each.view.hold.hierarchy.class_count for each in forecasts), default=0)
    names = (
        "predicted_class",
        "predicted_runtime_s",
        *(f"p_class_{k}" for k in range(classes)),
        "runtime_low_s",
        "runtime_high_s",
        "recommended_walltime_s",
        "recommended_memory_bytes",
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
