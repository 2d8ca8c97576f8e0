"""A ridge regression that answers from whichever columns a row has.

On logarithms it is a power law, so it keeps rising where trees level off.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierrun.models.arrays import Floats, Integers, Mask

# In rows' worth of evidence, so that it matters only while there are few.
_RIDGE = 2.0


@dataclass(frozen=True)
class Trend:
    """The means and covariance of the columns, with `y` last."""

    mean: list[float]
    covariance: list[list[float]]

    @classmethod
    def fit(cls, X: Floats, y: Floats) -> "Trend":
        table = np.column_stack([X, y])
        known = ~np.isnan(table)
        mean = np.nansum(table, axis=0) / np.maximum(known.sum(axis=0), 1)
        centred = np.where(known, table - mean, 0)
        covariance = centred.T @ centred / len(table)
        covariance += np.diag(np.diag(covariance) * _RIDGE / len(table) + 1e-9)
        return cls(mean.tolist(), covariance.tolist())

    def predict(self, X: Floats) -> tuple[Floats, Floats]:
        """The expected `y`, and its standard deviation. A row with no known column gets NaN.

        Each set of known columns gets the regression on just those.
        """
        known, (mean, covariance) = ~np.isnan(X), self._arrays
        centred, (expected, deviation) = X - mean[:-1], np.full((2, len(X)), np.nan)
        for rows in _equal_rows(known):
            if len(columns := np.flatnonzero(known[rows[0]])):
                slopes = np.linalg.solve(covariance[columns][:, columns], covariance[columns, -1])
                expected[rows] = mean[-1] + (centred[rows][:, columns] * slopes).sum(axis=1)
                deviation[rows] = np.sqrt(covariance[-1, -1] - slopes @ covariance[columns, -1])
        return expected, deviation

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.mean), np.array(self.covariance)


def _equal_rows(flags: Mask) -> list[Integers]:
    if (flags == flags[:1]).all():
        return [np.arange(len(flags))] if len(flags) else []
    packed = np.packbits(flags, axis=1)
    order = np.lexsort(packed.T)
    return np.split(order, 1 + np.flatnonzero(np.diff(packed[order], axis=0).any(axis=1)))
