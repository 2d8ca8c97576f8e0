"""Models of what jobs need to finish, each with a record of how often its advice was too low."""

from dataclasses import dataclass

import numpy as np

from hierrun.features.encoder import Encoder
from hierrun.features.facts import REQUEST, Facts
from hierrun.features.past import Past
from hierrun.models.arrays import Floats
from hierrun.models.distribution import Distribution
from hierrun.models.forecaster import Forecaster
from hierrun.predictor.runtime import advice
from hierrun.predictor.runtime.advice import RiskTable


@dataclass(frozen=True)
class _Adviser:
    encoder: Encoder
    forecaster: Forecaster
    risks: RiskTable

    def predict(self, jobs: Facts, past: Past) -> Distribution:
        return self.forecaster.predict(self.encoder.evidence(jobs, past))


@dataclass(frozen=True)
class ResourceAdviser(_Adviser):
    def advise(self, jobs: Facts, past: Past, risk: float) -> Floats:
        return advice.resource(
            self.predict(jobs, past), jobs[self.encoder.quantity.request], self.risks.tail_for(risk)
        )


@dataclass(frozen=True)
class WalltimeAdviser(_Adviser):
    limits_are_enforced: bool

    def advise(self, demand: Distribution, jobs: Facts, past: Past, risk: float) -> Floats:
        """`demand` is this adviser's own prediction, which the caller has use for too."""
        request, tail = jobs[REQUEST], self.risks.tail_for(risk)
        walltime = advice.walltime(demand, request, tail)
        if REQUEST in self.encoder.fields:
            walltime = self._settled(walltime, jobs, past, risk)
        if not self.limits_are_enforced or not jobs.known(REQUEST).any():
            return walltime
        longer = advice.raised(demand, request, tail)
        return np.where(longer > request, longer, walltime)

    def _settled(self, walltime: Floats, jobs: Facts, past: Past, risk: float) -> Floats:
        """Advice that does not keep shrinking when it is taken and the user asks again.

        The request is evidence too, so one cut can seem to justify the next. Where it would, and
        where the model's parameters speak for themselves, the request is set aside.
        """
        size, settled, tail = self.encoder.size, walltime.copy(), self.risks.tail_for(risk)
        sized = size.is_known(jobs) if size else np.zeros(len(jobs), dtype=bool)
        aside = sized.copy()
        if (cut := (walltime < jobs[REQUEST]) & ~sized).any():
            again = self.predict(jobs.take(cut).having(**{REQUEST: walltime[cut]}), past)
            aside[cut] = advice.would_shrink(again, walltime[cut], tail)
        if aside.any():
            # The calibrated tail counts on most requests staying, which those of sized jobs do not.
            demand = self.predict(jobs.take(aside).without([REQUEST]), past)
            wanted = advice.enough(demand, np.where(sized[aside], risk, tail))
            request = jobs[REQUEST][aside]
            settled[aside] = np.where(advice.is_worthwhile_cut(request, wanted), wanted, request)
        return settled
