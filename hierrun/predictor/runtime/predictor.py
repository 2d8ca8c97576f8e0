"""The one road to a runtime prediction, for backtests, the command line, the app and the server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hierrun.features.facts import REQUEST, Facts, label_code
from hierrun.features.past import Past
from hierrun.jobs.config import GENERIC
from hierrun.models.arrays import Floats, Integers, Mask, is_among, or_else
from hierrun.models.hierarchy import Hierarchy
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.forecast import Forecast
from hierrun.predictor.runtime.submodel import Submodel
from hierrun.predictor.runtime.version1 import Version1Submodel

POOLED, SIZE = "pooled", "size"

# A scope (a solver, or the pool) and what its submodel does without.
Route = tuple[str, tuple[str, ...]]

_JOBS_AT_ONCE = 5000


def submodel_name(scope: str, unknown: tuple[str, ...]) -> str:
    return " without ".join((scope, *unknown))


@dataclass(frozen=True)
class Scope:
    """What the submodels of one solver, or of the pool, have in common."""

    hierarchy: Hierarchy
    # The parameters that tell a deck's size, of those that the history has.
    sizes: Sequence[str]
    # A request does not change the work. So where the size is known, it is not looked at.
    size_overrides_request: bool = True


@dataclass(frozen=True)
class RuntimePredictor:
    """Sends each job to the submodel that was trained on just the fields that it has."""

    submodels: dict[str, Submodel | Version1Submodel]
    scopes: dict[str, Scope]
    users: Sequence[float]
    # The fields that the history has, and a job may lack.
    optional: Sequence[str]

    def is_new_user(self, jobs: Facts) -> Mask:
        return jobs.known("user") & ~is_among(jobs["user"], self._users)

    @cached_property
    def _users(self) -> Floats:
        return np.sort(self.users)

    def routes(self, jobs: Facts) -> dict[Route, Integers]:
        """Which submodel answers for which rows."""
        routes = {}
        for name, rows in self._rows_by_scope(jobs).items():
            scope, gaps = self.scopes[name], {n: ~jobs.known(n) for n in self.optional}
            if scope.sizes:
                gaps[SIZE] = ~jobs.has_any(scope.sizes)
                if scope.size_overrides_request and REQUEST in gaps:
                    gaps[REQUEST] |= ~gaps[SIZE]
            flags = np.array([*gaps.values()], dtype=int).reshape(len(gaps), len(jobs))
            codes = np.where(rows, (1 << np.arange(len(gaps))) @ flags, -1)
            for code in sorted(set(codes[rows].tolist())):
                unknown = tuple(field for bit, field in enumerate(gaps) if code >> bit & 1)
                routes[name, unknown] = np.flatnonzero(codes == code)
        return routes

    def _rows_by_scope(self, jobs: Facts) -> dict[str, Mask]:
        """A solver's own model answers, if there is one and it knows the user."""
        if self.scopes.keys() == {POOLED}:
            return {POOLED: np.ones(len(jobs), dtype=bool)}
        solvers = or_else(jobs["solver"], label_code(GENERIC))
        if "user" in self.optional:
            solvers[self.is_new_user(jobs)] = np.nan
        own = {name: solvers == label_code(name) for name in self.scopes if name != POOLED}
        pooled = ~np.any([np.zeros(len(jobs), dtype=bool), *own.values()], axis=0)
        return {scope: rows for scope, rows in {POOLED: pooled, **own}.items() if rows.any()}

    def forecast(self, jobs: Facts, past: Past, risk: float = DEFAULT_RISK) -> list[Forecast]:
        """A forecast for each batch of jobs that one submodel answers for."""
        forecasts, running = [], jobs.known("elapsed_s")
        for route, rows in self.routes(jobs).items():
            submodel = self.submodels[submodel_name(*route)]
            for alike in (rows[running[rows]], rows[~running[rows]]):
                for first in range(0, len(alike), _JOBS_AT_ONCE):
                    batch = alike[first : first + _JOBS_AT_ONCE]
                    forecast = submodel.forecast(jobs.take(batch), past, risk)
                    forecasts.append(replace(forecast, rows=batch, scope=route[0]))
        return forecasts
