"""How big a job's model is, from its solver parameters: a power law fitted to past jobs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hierrun.features.facts import Facts
from hierrun.jobs.config import Parameter
from hierrun.models.arrays import Floats, Mask
from hierrun.models.evidence import log
from hierrun.models.trend import Trend

_MOST_CHOICES = 12
_LEAST_JOBS = 3


@dataclass(frozen=True)
class Reach:
    """The parameters and size of the nearest model in training's range, and the log factor left."""

    parameters: Floats
    size: Floats
    deviation: Floats
    excess: Floats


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
                commonest = np.argsort(-counts, kind="stable")[:_MOST_CHOICES]
                choices[name] = distinct[commonest].tolist()
            else:
                ranges[name] = float(distinct[0]), float(distinct[-1])
        if not ranges and not choices:
            return None
        size = cls(ranges, choices, Trend([], []))
        size = replace(size, trend=Trend.fit(_with_cores(size._scaled(jobs), jobs), log(y)))
        return replace(size, largest=float(np.nanmax(size.of(jobs), initial=-np.inf)))

    @property
    def names(self) -> list[str]:
        return [*self.ranges, *self.choices]

    def is_known(self, jobs: Facts) -> Mask:
        """Whether a job gives any number of its model."""
        known: Mask = np.zeros(len(jobs), dtype=bool)
        for name in self.ranges:
            known |= jobs.known(name)
        return known

    def of(self, jobs: Facts) -> Floats:
        return self.trend.predict(_with_cores(self._scaled(jobs), jobs))[0]

    def within_reach(self, jobs: Facts) -> Reach:
        """Trees can judge only models like those that they saw, so larger ones are scaled back."""
        scaled = self._scaled(jobs)
        size, deviation = self.trend.predict(_with_cores(scaled, jobs))
        nearest = size
        if (scaled > self._greatest).any():
            scaled = np.minimum(scaled, self._greatest)
            nearest, _ = self.trend.predict(_with_cores(scaled, jobs))
        nearest = np.minimum(nearest, self.largest)
        return Reach(scaled, nearest, deviation, np.fmax(size - nearest, 0))

    def _scaled(self, jobs: Facts) -> Floats:
        """Numbers on a logarithmic scale, then a column of 0 or 1 for each choice."""
        columns = np.reshape([jobs[name] for name in self.ranges], (len(self.ranges), len(jobs)))
        blocks = [self._logarithmic(columns.T)]
        for name, codes in self.choices.items():
            matches = jobs[name][:, None] == codes
            blocks.append(np.where(matches.any(axis=1, keepdims=True), matches, np.nan))
        return np.hstack(blocks)

    def _logarithmic(self, numbers: Floats) -> Floats:
        """A number that can be zero gets the inverse hyperbolic sine, which is linear there."""
        lows = np.array([low for low, _ in self.ranges.values()])
        numbers = np.maximum(numbers, lows)
        logs: Floats = np.where(lows > 0, np.log(np.maximum(numbers, 1e-300)), np.arcsinh(numbers))
        return logs

    @cached_property
    def _greatest(self) -> Floats:
        highs = self._logarithmic(np.array([high for _, high in self.ranges.values()]))
        return np.append(highs, np.ones(sum(map(len, self.choices.values()))))


def _with_cores(scaled: Floats, jobs: Facts) -> Floats:
    """Cores change the time that a model takes, but alone they say nothing of its size."""
    cores = np.where(np.isnan(scaled).all(axis=1), np.nan, log(jobs["cpus"]))
    return np.column_stack([scaled, cores])
