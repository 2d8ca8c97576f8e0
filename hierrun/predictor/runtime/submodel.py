"""Answer for one group of jobs, with one choice of known fields.

One distribution is learnt. For a known deck it is the time to finish; failures and the limit then
make that the time for which the machine is held. Without a deck it is the latter, which is all that
such a history shows; the failures are taken out, and killed runs carried on past their limit.
"""

from dataclasses import dataclass

import numpy as np

from hierrun.features.facts import REQUEST, Facts
from hierrun.features.habits import Habits
from hierrun.features.past import Past
from hierrun.models.arrays import Floats, is_among
from hierrun.models.distribution import Distribution
from hierrun.models.mixtures import Admixture, Discounter
from hierrun.predictor.runtime import advice
from hierrun.predictor.runtime.advice import RiskTable
from hierrun.predictor.runtime.estimators import Estimator, Trees
from hierrun.predictor.runtime.forecast import Forecast
from hierrun.predictor.runtime.kills import Kills, past_limit

# One of a chain of restarts is taken for another if it is this likely to come this near its limit.
_LIKELY_RESTART, _NEAR_LIMIT = 0.2, 0.9


@dataclass(frozen=True)
class ResourceAdviser:
    """Advises on a resource such as memory. Without `risks`, the estimator is taken at its word."""

    estimator: Estimator
    risks: RiskTable | None
    # The solvers whose use of it is on record. None if the history names no solver.
    solvers: list[float] | None
    # Small jobs outgrow their past most often, and bytes to spare cost them least.
    headroom: float = 0.0

    def advise(self, jobs: Facts, past: Past, risk: float) -> Floats:
        need, request = self.estimator.predict(jobs, past), jobs[self.estimator.quantity.request]
        tail = self.risks.tail_for(risk) if self.risks else risk
        amount = advice.resource(need, request, tail, self.headroom)
        # Rounding must not lift an amount over a request that would do.
        amount = np.where(need.quantile(1 - tail) <= request, np.minimum(amount, request), amount)
        if self.solvers is None:
            return amount
        unheard_of = jobs.known("solver") & ~is_among(jobs["solver"], np.sort(self.solvers))
        return np.where(unheard_of, np.nan, amount)


@dataclass(frozen=True)
class Submodel:
    """Gives the forecast for jobs that have the `fields`, and a deck's size if it is `by_deck`."""

    estimator: Estimator
    # Tells the runs that finish from those that fail or are cancelled, if the history has both.
    failures: Discounter | Admixture | None
    risks: RiskTable | None
    resources: list[ResourceAdviser]
    habits: Habits
    kills: Kills
    edges: tuple[float, ...]
    fields: tuple[str, ...]
    by_deck: bool

    def forecast(self, jobs: Facts, past: Past, risk: float) -> Forecast:
        """The jobs must all be running, or none of them."""
        request, elapsed = jobs[REQUEST], jobs["elapsed_s"]
        usual = self.habits.of(jobs, past)
        runtime, finish = self._distributions(jobs, past, usual.shortest)
        segment = np.where(np.isnan(usual.segment), np.nan, np.fmax(usual.segment, request))
        limit = self.kills.limit(request, elapsed)
        if jobs.known("elapsed_s").any():
            finish = finish.given_above(elapsed)
            runtime = finish.capped(np.maximum(limit, elapsed))
        expected = np.maximum(finish.median, runtime.median)
        walltime = self._walltime(finish, expected, jobs, usual.longest, risk)
        near_end, hit, hit_walltime, hit_segment = finish.above(
            np.array([_NEAR_LIMIT * segment, request, walltime, segment])
        )
        # A longer limit would only make a longer run of a job that restarts from a checkpoint.
        restarts = (near_end > _LIKELY_RESTART) & ~(segment <= elapsed)
        is_segment = restarts & (segment < walltime)
        given = {
            "recommended_walltime_s": np.where(is_segment, segment, walltime),
            "p_hit_limit": hit,
            "p_hit_advised_limit": np.where(is_segment, hit_segment, hit_walltime),
        }
        for adviser in self.resources:
            given[adviser.estimator.quantity.recommended] = adviser.advise(jobs, past, risk)
        return Forecast(
            finish,
            runtime,
            self.edges,
            limit,
            elapsed,
            given,
            by_deck=self.by_deck,
            by_request=REQUEST in self.fields,
            by_own_jobs=usual.are_known,
            restarts=restarts,
        )

    def _distributions(
        self, jobs: Facts, past: Past, shortest: Floats
    ) -> tuple[Distribution, Distribution]:
        """The time for which the machine is held, and the time to finish."""
        request, kills = jobs[REQUEST], self.kills
        if isinstance(self.estimator, Trees):
            evidence = self.estimator.encoder.evidence(jobs, past)
            finish = learnt = self.estimator.forecaster.predict(evidence)
            if self.failures:
                learnt, finish = self.failures.split(learnt, evidence)
        else:
            finish = learnt = self.estimator.predict(jobs, past)
        if self.by_deck and (size := self.estimator.size) and (doubt := size.doubt(jobs)).any():
            learnt, finish = learnt.widened(doubt), finish.widened(doubt)
        if not kills.are_enforced:
            return learnt.capped(kills.overrun * request), finish
        if isinstance(self.estimator, Trees) and REQUEST in self.fields:
            # Trees that see the request have learnt the kills at it, too.
            return learnt.capped(kills.overrun * request), past_limit(finish, request, shortest)
        return learnt.capped(kills.overshoot * request), finish

    def _walltime(
        self, finish: Distribution, expected: Floats, jobs: Facts, floor: Floats, risk: float
    ) -> Floats:
        """The walltime to ask for, which is never below the `expected` time."""
        tail = self.risks.tail_for(risk) if self.risks else risk
        least = advice.round_minutes(expected)
        if REQUEST not in self.fields:
            return np.maximum(advice.enough(finish, tail), least)
        request, tolerated = jobs[REQUEST], self.kills.tolerated(jobs, risk)
        walltime = advice.revised(finish, request, np.fmax(floor, expected), tolerated, tail)
        return np.where(request < expected, np.maximum(walltime, least), walltime)
