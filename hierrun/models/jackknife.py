"""A random forest whose variance comes from the infinitesimal jackknife (Wager et al., 2014)."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import erfcx
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from hierrun.models.forests import PackedForest, bag_counts

Floats = NDArray[np.float64]


class JackknifeForest(RegressorMixin, BaseEstimator):
    """The deviation is that of the forest's mean, and leaves out the scatter of single cases."""

    def __init__(
        self, trees: int = 100, *, criterion: str = "absolute_error", random_state: int = 0
    ) -> None:
        self.trees = trees
        self.criterion = criterion
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, targets = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        forest = RandomForestRegressor(
            self.trees, criterion=self.criterion, random_state=self.random_state
        ).fit(inputs, targets)
        self.forest_ = PackedForest.of(forest)
        self.values_ = np.concatenate([tree.tree_.value.ravel() for tree in forest.estimators_])
        # The jackknife needs the bags only through this product, which is small for any history.
        counts = bag_counts(forest, len(targets))
        centred = counts - counts.mean(axis=0)
        self.bag_products_ = centred @ centred.T
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return np.asarray(self._votes(X).mean(axis=0))

    def predict_deviation(self, X: ArrayLike) -> Floats:
        votes = self._votes(X)
        votes -= votes.mean(axis=0)
        trees = len(votes)
        raw = np.sum(votes * (self.bag_products_ @ votes), axis=0) / trees**2
        monte_carlo_bias = np.trace(self.bag_products_) * votes.var(axis=0) / trees**2
        # The standard deviation of `raw` if the votes were unrelated to the bags.
        noise = np.sqrt(2) * np.linalg.norm(self.bag_products_) * votes.var(axis=0) / trees**2
        return np.sqrt(_positive(raw - monte_carlo_bias, noise))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        own = {"values": self.values_, "bag_products": self.bag_products_}
        return self.forest_.to_arrays() | own

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> Self:
        self.forest_ = PackedForest.from_arrays(arrays)
        self.values_, self.bag_products_ = arrays["values"], arrays["bag_products"]
        return self

    def _votes(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=np.float64)
        return np.asarray(self.values_[self.forest_.leaves(inputs)])


def _positive(estimate: Floats, noise: Floats) -> Floats:
    """Removing the bias can leave a variance below zero. This is its mean, given that it is not."""
    scale = np.maximum(noise, 1e-12 * np.abs(estimate) + np.finfo(float).tiny)
    # The mean of a normal distribution cut off at zero.
    lift = scale * np.sqrt(2 / np.pi) / erfcx(-estimate / scale / np.sqrt(2))
    return np.asarray(np.where(noise > 0, np.maximum(estimate + lift, 0), 0))
