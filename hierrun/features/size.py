"""How big a job's model is, from its solver parameters: a power law fitted to past jobs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hierrun.features import endings
from hierrun.features.facts import Facts
from hierrun.jobs.config import Parameter
from hierrun.jobs.quantities import RUNTIME, Quantity
from hierrun.models.arrays import Floats
from hierrun.models.evidence import log
from hierrun.models.trend import Prior, Trend

_MOST_CHOICES = 12
_LEAST_VALUES = 3
# How much the prior slopes may be off: of a logarithm, of a share or a flag, and of a choice.
_POWER_DOUBT, _SHARE_DOUBT, _CHOICE_DOUBT = 0.4, 1.0, 1.5
# Twice the cores usually save about a third of the time.
_CORES_EXPONENT = -0.5
# Memory and disk grow with a model's size, though more slowly, since a solver needs some anyway.
_RESOURCE_EXPONENT = 0.7
_SIZES_CORRELATION = 0.95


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
    core_range: tuple[float, float] | None = None

    @classmethod
    def fit(
        cls, jobs: Facts, parameters: Mapping[str, Parameter], quantity: Quantity
    ) -> "ModelSize":
        """From the parameters that vary among the jobs, or whose effect is known beforehand."""
        ranges, choices = {}, {}
        for name, parameter in parameters.items():
            values = jobs[name][np.isfinite(jobs[name])]
            distinct, counts = np.unique(values, return_counts=True)
            least = 1 if parameter.size else _LEAST_VALUES
            if (len(distinct) < 2 and not parameter.exponent) or len(values) < least:
                continue
            if parameter.type == "category":
                commonest = np.argsort(-counts, kind="stable")[:_MOST_CHOICES]
                choices[name] = distinct[commonest].tolist()
            else:
                ranges[name] = float(distinct[0]), float(distinct[-1])
        size = cls(ranges, choices, Trend([], []))
        at_least, y = endings.fell_short(jobs, quantity), jobs[quantity.outcome]
        trend = Trend.fit(size.columns(jobs), log(y), at_least, size._prior(parameters, quantity))
        cores = jobs["cpus"][jobs.known("cpus")]
        core_range = (float(cores.min()), float(cores.max())) if len(cores) else None
        size = replace(size, trend=trend, core_range=core_range)
        return replace(size, largest=float(np.nan_to_num(np.fmax.reduce(size.of(jobs)))))

    @property
    def names(self) -> list[str]:
        return [*self.ranges, *self.choices]

    def columns(self, jobs: Facts) -> Floats:
        """The power law's columns: the parameters, and last the cores."""
        return _with_cores(self._scaled(jobs), jobs)

    def of(self, jobs: Facts) -> Floats:
        return self.trend.predict(self.columns(jobs))[0]

    def doubt(self, jobs: Facts) -> Floats:
        """The log deviation that each job adds by having more or fewer cores than any past job."""
        nearest = jobs["cpus"].clip(*self.core_range or (0, np.inf))
        distance: Floats = np.nan_to_num(np.abs(np.log(jobs["cpus"] / nearest)))
        return _POWER_DOUBT * distance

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

    def _prior(self, parameters: Mapping[str, Parameter], quantity: Quantity) -> Prior:
        """What is known of the solver's scaling. The measures of size share one exponent."""
        rows = []
        for name, (low, high) in self.ranges.items():
            parameter = parameters[name]
            is_share = low == 0 and high <= 1 and not parameter.size
            slope = parameter.exponent
            if quantity != RUNTIME:
                slope = _RESOURCE_EXPONENT if parameter.size or name == quantity.request else 0
            rows.append((slope, _SHARE_DOUBT if is_share else _POWER_DOUBT, parameter.size))
        rows += [(0, _CHOICE_DOUBT, False)] * sum(map(len, self.choices.values()))
        rows.append((_CORES_EXPONENT if quantity == RUNTIME else 0, _POWER_DOUBT, False))
        slopes, deviations, is_size = map(np.array, zip(*rows, strict=True))
        sharing = np.where(is_size, is_size.sum(), 1)
        covariance = _SIZES_CORRELATION * np.outer(is_size, is_size)
        np.fill_diagonal(covariance, np.where(deviations == _POWER_DOUBT, 1, 0.2))
        return Prior(slopes / sharing, deviations / np.sqrt(sharing), covariance)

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
