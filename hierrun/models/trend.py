"""A ridge regression that answers from whichever columns a row has.

On logarithms it is a power law, so it keeps rising where trees level off.
"""

from dataclasses import dataclass

import numpy as np

from hierrun.models.arrays import Floats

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

    def predict(self, X: Floats) -> Floats:
        """Each set of known columns gets the regression on just those. None at all gives NaN."""
        known, predictions = ~np.isnan(X), np.full(len(X), np.nan)
        if not known.any():
            return predictions
        mean, covariance = np.array(self.mean), np.array(self.covariance)
        packed = np.ascontiguousarray(np.packbits(known, axis=1))
        _, firsts, patterns = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        for pattern, first in enumerate(firsts):
            columns, rows = np.flatnonzero(known[first]), np.flatnonzero(patterns == pattern)
            if len(columns):
                among = covariance[np.ix_(columns, columns)]
                slopes = np.linalg.solve(among, covariance[columns, -1])
                centred = X[np.ix_(rows, columns)] - mean[columns]
                predictions[rows] = mean[-1] + (centred * slopes).sum(axis=1)
        return predictions
