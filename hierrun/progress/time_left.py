"""The time that a job still needs, as a distribution."""

import math
from dataclasses import dataclass, replace
from typing import Self

# The logit of 95%.
_TO_HIGH = math.log(19)
# A job may be unlike those that a model learnt from, however alike they were.
_LEAST_PRIOR_SCALE = 0.2
_SHORTEST_S = 1e-3


@dataclass(frozen=True)
class TimeLeft:
    """Log-logistic, whose long tails suit the runs that surprise. `scale` is in logarithms."""

    median_s: float
    scale: float

    @classmethod
    def reaching(cls, median_s: float, high_s: float) -> Self:
        """The one with this median and this top to its 90% range."""
        median_s = max(median_s, _SHORTEST_S)
        return cls(median_s, math.log(max(high_s / median_s, 1)) / _TO_HIGH)

    @property
    def low_s(self) -> float:
        return self.median_s * math.exp(-_TO_HIGH * self.scale)

    @property
    def high_s(self) -> float:
        return self.median_s * math.exp(_TO_HIGH * self.scale)

    def chance_over(self, seconds: float) -> float:
        if min(seconds, self.median_s, self.scale) <= 0:
            return float(self.median_s > max(seconds, 0))
        return (1 + math.tanh(math.log(self.median_s / seconds) / self.scale / 2)) / 2

    def after(self, seconds: float) -> Self:
        """What is left a little later. A run that is overdue is about to end."""
        return replace(self, median_s=max(self.median_s - seconds, self.median_s / 10))

    def with_prior(self, prior: "TimeLeft") -> Self:
        """Weigh in an estimate from before the run, the less the more this one contradicts it."""
        if self.median_s <= 0:
            return self
        gap = math.log(prior.median_s / self.median_s)
        own = self.scale**2
        unexplained = gap**2 / (math.pi**2 / 3) - own
        weight = own / (own + max(max(prior.scale, _LEAST_PRIOR_SCALE) ** 2, unexplained))
        return type(self)(self.median_s * math.exp(weight * gap), math.sqrt(own * (1 - weight)))
