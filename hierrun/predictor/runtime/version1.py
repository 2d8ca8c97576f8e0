"""Answer as format version 1 did, for the bundles that were trained in it.

They have a second model for the advice, which stands in for the time to finish. Their numbers are
pinned by tests: change nothing here.
"""

from dataclasses import dataclass

import numpy as np

from hierrun.features.facts import REQUEST, Facts
from hierrun.features.habits import Habits
from hierrun.features.past import Past
from hierrun.models.arrays import Floats
from hierrun.models.distribution import Distribution
from hierrun.predictor.runtime import advice
from hierrun.predictor.runtime.advice import RiskTable, enough, is_worthwhile_cut
from hierrun.predictor.runtime.estimators import Trees
from hierrun.predictor.runtime.forecast import Forecast

_LEAST_SHARE_OF_RISK = 0.2
# A job past nearly all of its distribution has shown that distribution to be wrong.
_SURPRISE = 0.005


@dataclass(frozen=True)
class Adviser:
    estimator: Trees
    risks: RiskTable


@dataclass(frozen=True)
class Version1Submodel:
    estimator: Trees
    walltime: Adviser | None
    memory: Adviser | None
    limits_are_enforced: bool
    overrun: float | None

    @property
    def edges(self) -> tuple[float, ...]:
        return self.estimator.forecaster.hierarchy.edges

    def forecast(self, jobs: Facts, past: Past, risk: float) -> Forecast:
        encoder, request, elapsed = self.estimator.encoder, jobs[REQUEST], jobs["elapsed_s"]
        finish = runtime = self.estimator.predict(jobs, past)
        runtime, given = runtime.capped((self.overrun or np.nan) * request), {}
        if self.walltime:
            finish = self.walltime.estimator.predict(jobs, past)
            floor = np.where(jobs.known(REQUEST), 0, enough(runtime, min(2 * risk, 0.5)))
            walltime = np.maximum(self._walltime(self.walltime, finish, jobs, past, risk), floor)
            given["recommended_walltime_s"] = walltime
            given["p_hit_limit"] = _chance_of_limit(finish, elapsed, request)
            given["p_hit_advised_limit"] = finish.above(walltime)
        if self.memory:
            need, quantity = (
                self.memory.estimator.predict(jobs, past),
                self.memory.estimator.quantity,
            )
            tail = self.memory.risks.tail_for(risk, _LEAST_SHARE_OF_RISK)
            given[quantity.recommended] = advice.resource(need, jobs[quantity.request], tail)
        if jobs.known("elapsed_s").any():
            given["remaining_s"] = _remaining(runtime, elapsed, request)
            finish = finish.given_above(elapsed)
        return Forecast(
            finish,
            runtime,
            self.edges,
            request if self.limits_are_enforced else np.full(len(jobs), np.nan),
            np.full(len(jobs), np.nan),
            given,
            by_deck=encoder.size is not None,
            by_request=REQUEST in encoder.fields,
            by_own_jobs=Habits(encoder.fields, 0).of(jobs, past).are_known,
            restarts=np.zeros(len(jobs), dtype=bool),
        )

    def _walltime(
        self, adviser: Adviser, need: Distribution, jobs: Facts, past: Past, risk: float
    ) -> Floats:
        """The request, cut if it is clearly too long, and raised if it will probably be hit."""
        request, tail = jobs[REQUEST], adviser.risks.tail_for(risk, _LEAST_SHARE_OF_RISK)
        hit, wanted = need.above(request), _enough_within(need, request, tail)
        cut = is_worthwhile_cut(request, wanted) & (hit <= 0.2)
        walltime = np.where(np.isnan(request) | cut, wanted, request)
        if REQUEST in adviser.estimator.encoder.fields:
            walltime = _settled(adviser.estimator, walltime, jobs, past, tail, risk)
        modest = np.minimum(advice.round_minutes(request * (0.5 + hit)), enough(need, tail))
        longer = np.where(need.quantile(0.5) > 2 * request, enough(need, tail), modest)
        is_raised = self.limits_are_enforced & (hit > 0.5) & (longer > request)
        return np.where(is_raised, longer, walltime)


def _settled(
    trees: Trees, walltime: Floats, jobs: Facts, past: Past, tail: float, risk: float
) -> Floats:
    """Set the request aside where a cut would justify the next, or the model's size is known."""
    size, settled = trees.encoder.size, walltime.copy()
    sized = jobs.has_any(size.ranges if size else ())
    aside = sized.copy()
    if (cut := (walltime < jobs[REQUEST]) & ~sized).any():
        again = trees.predict(jobs.take(cut).having(**{REQUEST: walltime[cut]}), past)
        aside[cut] = _enough_within(again, walltime[cut], tail) <= 0.9 * walltime[cut]
    if aside.any():
        need = trees.predict(jobs.take(aside).without([REQUEST]), past)
        wanted, request = enough(need, np.where(sized[aside], risk, tail)), jobs[REQUEST][aside]
        settled[aside] = np.where(is_worthwhile_cut(request, wanted), wanted, request)
    return settled


def _enough_within(need: Distribution, request: Floats, tail: float) -> Floats:
    hit = np.nan_to_num(need.above(request))
    return enough(need, hit + tail * (1 - hit))


def _remaining(runtime: Distribution, elapsed: Floats, request: Floats) -> Floats:
    done = runtime.at_most(elapsed)
    left = np.where(done < 1 - _SURPRISE, runtime.quantile((1 + done) / 2) - elapsed, elapsed)
    return np.fmin(left, np.where(request >= elapsed, request - elapsed, np.nan)).clip(min=0)


def _chance_of_limit(need: Distribution, elapsed: Floats, request: Floats) -> Floats:
    still_going, at_limit = np.nan_to_num(need.above(elapsed), nan=1), need.above(request)
    chance = np.where(
        still_going > _SURPRISE, at_limit / np.maximum(still_going, _SURPRISE), elapsed / request
    )
    return chance.clip(0, 1)
