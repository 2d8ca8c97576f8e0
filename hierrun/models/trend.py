"""A Bayesian linear regression that answers from whichever columns a row has.

On logarithms it is a power law, so it keeps rising where trees level off. With few rows it stays
near its prior, and says how little it knows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.distribution import LEVELS, Distribution

_ROUNDS = 15
# One imagined row lies this far off the trend, so that equal rows still leave a margin.
_PRIOR_NOISE = 0.4
# Real runs stray further from a power law than a normal distribution allows.
_NOISE_FREEDOM = 6


@dataclass(frozen=True)
class Prior:
    """What is believed before any row is seen: each slope, its doubt, and how the columns vary."""

    slopes: Floats
    deviations: Floats
    covariance: Floats


@dataclass(frozen=True)
class Trend:
    """The means and covariance of the columns with `y` last, and the covariance of the slopes."""

    mean: list[float]
    covariance: list[list[float]]
    slope_covariance: Sequence[Sequence[float]] = ()
    rows: int = 0

    @classmethod
    def fit(cls, X: Floats, y: Floats, at_least: Mask, prior: Prior) -> "Trend":
        """Fit by expectation-maximisation. Where `at_least` is set, `y` is only a lower bound."""
        table, count = np.column_stack([X, y]), len(y)
        mean = np.nansum(table, axis=0) / np.maximum((~np.isnan(table)).sum(axis=0), 1)
        precision, noise = np.diag(prior.deviations**-2.0), y.var() + _PRIOR_NOISE**2
        trend = cls._of(
            mean, prior.covariance, prior.slopes, noise, np.linalg.inv(precision), count
        )
        for _ in range(_ROUNDS):
            expected, deviation = trend.conditional(X)
            filled_y, variance = _above(y, expected, deviation, at_least)
            # Student's t as a weight: a row far off the trend counts less.
            misses = ((filled_y - expected) ** 2 + variance) / deviation**2
            weight = (_NOISE_FREEDOM + 1) / (_NOISE_FREEDOM + misses)
            filled, scatter = trend._filled(np.column_stack([X, filled_y]))
            mean = np.average(filled, axis=0, weights=weight)
            scatter += (filled - mean).T * weight @ (filled - mean)
            scatter[-1, -1] += weight @ variance
            Sxx, Sxy = scatter[:-1, :-1], scatter[:-1, -1]
            doubt = np.linalg.inv(Sxx / noise + precision)
            slopes = doubt @ (Sxy / noise + precision @ prior.slopes)
            residual = np.append(-slopes, 1) @ scatter @ np.append(-slopes, 1)
            noise = (residual + np.sum(Sxx * doubt) + _PRIOR_NOISE**2) / count
            trend = cls._of(
                mean, (Sxx + prior.covariance) / (count + 1), slopes, noise, doubt, count
            )
        return trend

    @classmethod
    def _of(
        cls, mean: Floats, spread: Floats, slopes: Floats, noise: float, doubt: Floats, rows: int
    ) -> "Trend":
        along = np.vstack([np.eye(len(slopes)), slopes])
        covariance = along @ spread @ along.T
        covariance[-1, -1] += noise
        return cls(mean.tolist(), covariance.tolist(), doubt.tolist(), rows)

    def predict(self, X: Floats) -> tuple[Floats, Floats]:
        """The expected `y`, and its standard deviation. A row with no known column gets NaN."""
        expected, deviation = self.conditional(X)
        blank = np.isnan(X).all(axis=1)
        return np.where(blank, np.nan, expected), np.where(blank, np.nan, deviation)

    def distribution(self, X: Floats) -> Distribution:
        """The distribution of `exp(y)`, which is wider for fewer rows and further from them."""
        from scipy.special import stdtrit  # Slow to load, and only a young model asks for this.

        expected, deviation = self.conditional(X)
        filled, _ = self._filled(np.column_stack([X, np.full(len(X), np.nan)]))
        offset = (filled - self.mean)[:, :-1]
        doubt = np.reshape(self.slope_covariance, (X.shape[1], X.shape[1]))
        variance = deviation**2 * (1 + 1 / self.rows) + (offset @ doubt * offset).sum(axis=1)
        steps = stdtrit(min(_NOISE_FREEDOM, self.rows), LEVELS)
        return Distribution.of_quantiles(expected[:, None] + np.sqrt(variance)[:, None] * steps)

    def conditional(self, X: Floats) -> tuple[Floats, Floats]:
        """The expected `y` and its deviation, by the regression on each row's known columns."""
        (mean, covariance), (expected, deviation) = self._arrays, np.empty((2, len(X)))
        centred = X - mean[:-1]
        for rows, columns in _patterns(X):
            slopes = np.linalg.solve(covariance[columns][:, columns], covariance[columns, -1])
            expected[rows] = mean[-1] + (centred[rows][:, columns] * slopes).sum(axis=1)
            deviation[rows] = np.sqrt(covariance[-1, -1] - slopes @ covariance[columns, -1])
        return expected, deviation

    def _filled(self, table: Floats) -> tuple[Floats, Floats]:
        """The table with expected values in its gaps, and the scatter that those leave out."""
        mean, covariance = self._arrays
        filled, scatter = table.copy(), np.zeros_like(covariance)
        for rows, columns in _patterns(table):
            slopes = np.linalg.solve(covariance[columns][:, columns], covariance[columns])
            filled[rows] = mean + (table[rows] - mean)[:, columns] @ slopes
            scatter += len(rows) * (covariance - covariance[:, columns] @ slopes)
        return filled, scatter

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.mean), np.array(self.covariance)


def _above(y: Floats, expected: Floats, deviation: Floats, at_least: Mask) -> tuple[Floats, Floats]:
    """The mean and variance of each `y`. A lower bound gets those of the normal's part above it."""
    from scipy.special import log_ndtr

    z = (y - expected) / deviation
    hazard = np.exp(-(z**2) / 2 - log_ndtr(-z)) / np.sqrt(2 * np.pi)
    variance = deviation**2 * (1 + hazard * (z - hazard)).clip(0, 1)
    return np.where(at_least, expected + deviation * hazard, y), np.where(at_least, variance, 0)


def _patterns(table: Floats) -> Iterator[tuple[Integers, Integers]]:
    """Each group of rows that have the same known columns, with those columns."""
    known = ~np.isnan(table)
    if (known == known[:1]).all():
        groups = [np.arange(len(known))] if len(known) else []
    else:
        packed = np.packbits(known, axis=1)
        order = np.lexsort(packed.T)
        groups = np.split(order, 1 + np.flatnonzero(np.diff(packed[order], axis=0).any(axis=1)))
    return ((rows, np.flatnonzero(known[rows[0]])) for rows in groups)
