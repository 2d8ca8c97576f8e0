"""How big a job's model is, from its solver parameters: a power law fitted to past jobs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hierrun.features.facts import Facts
from hierrun.jobs.config import Parameter
from hierrun.models.arrays import Floats
from hierrun.models.evidence import log
from hierrun.models.trend import Trend

_MOST_CHOICES = 12
_LEAST_JOBS = 3


@dataclass(frozen=True)
class ModelSize:
    """The range of each number and the codes of each category, as seen in training.

    A size is the logarithm of the value that the power law expects.
    """

    ranges: Mapping[str, tuple[float, float]]
    choices: Mapping[str, list[float]]
    trend: Trend
    largest: float = 0.0

    @classmethod
    def fit(cls, jobs: Facts, parameters: Mapping[str, Parameter], y: Floats) -> "ModelSize | None":
        """None when no parameter varies among the jobs."""
        ranges, choices = {}, {}
        for name, parameter in parameters.items():
            values = jobs[name][np.isfinite(jobs[name])]
            distinct, counts = np.unique(values, return_counts=True)
            if len(distinct) < 2 or len(values) < _LEAST_JOBS:
                continue
            if parameter.type == "category":
                choices[name] = distinct[
                    np.argsort(-counts, kind="stable")[:_MOST_CHOICES]
                ].tolist()
            else:
                ranges[name] = float(distinct[0]), float(distinct[-1])
        if not ranges and not choices:
            return None
        size = cls(ranges, choices, Trend([], []))
        size = replace(size, trend=Trend.fit(size._design(jobs, capped=True), log(y)))
        return replace(size, largest=float(np.nanmax(size.uncapped(jobs))))

    @property
    def names(self) -> list[str]:
        return [*self.ranges, *self.choices]

    def columns(self, jobs: Facts, *, capped: bool = True) -> dict[str, Floats]:
        """Numbers on a logarithmic scale, and a column of 0 or 1 for each choice."""
        columns = {}
        for name, (low, high) in self.ranges.items():
            values = jobs[name].clip(low, high if capped else 1e30)
            columns[name] = np.log(values) if low > 0 else np.arcsinh(values)
        for name, codes in self.choices.items():
            matches = jobs[name] == np.array(codes)[:, None]
            one_hot = np.where(matches.any(axis=0), matches, np.nan)
            columns |= {f"{name} {number}": column for number, column in enumerate(one_hot)}
        return columns

    def capped(self, jobs: Facts) -> Floats:
        """The size of the nearest model within what training saw. Trees can judge that one."""
        return np.minimum(self.trend.predict(self._design(jobs, capped=True)), self.largest)

    def uncapped(self, jobs: Facts) -> Floats:
        return self.trend.predict(self._design(jobs, capped=False))

    def excess(self, jobs: Facts) -> Floats:
        """The log factor by which each model outgrows what training saw."""
        return np.fmax(self.uncapped(jobs) - self.capped(jobs), 0)

    def _design(self, jobs: Facts, *, capped: bool) -> Floats:
        """Cores change the time that a model takes, but alone they say nothing of its size."""
        X = np.array(list(self.columns(jobs, capped=capped).values())).T
        cores = np.where(np.isnan(X).all(axis=1), np.nan, log(jobs["cpus"]))
        return np.column_stack([X, cores])
