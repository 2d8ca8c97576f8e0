"""A random forest whose variance comes from the infinitesimal jackknife (Wager et al., 2014)."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import erfcx
from sklearn.ensemble import RandomForestRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from hierrun.models.forests import PackedForest, PackedRegressor, bag_counts

Floats = NDArray[np.float64]


@dataclass(eq=False, repr=False)
class JackknifeForest(PackedRegressor):
    """A forest that also gives the deviation of its mean, without the scatter of single cases."""

    trees: int = 100
    _: KW_ONLY
    criterion: str = "absolute_error"
    random_state: int = 0

    _learnt = ("values", "bag_products")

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
        return np.asarray(self._by_tree(X).mean(axis=0))

    def predict_deviation(self, X: ArrayLike) -> Floats:
        by_tree = self._by_tree(X)
        by_tree -= by_tree.mean(axis=0)
        trees = len(by_tree)
        spread = by_tree.var(axis=0)
        raw = np.sum(by_tree * (self.bag_products_ @ by_tree), axis=0) / trees**2
        monte_carlo_bias = np.trace(self.bag_products_) * spread / trees**2
        # The standard deviation of `raw` if the trees' answers were unrelated to the bags.
        noise = np.sqrt(2) * np.linalg.norm(self.bag_products_) * spread / trees**2
        return np.sqrt(_positive(raw - monte_carlo_bias, noise))

    def _by_tree(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=np.float64)
        return np.asarray(self.values_[self.forest_.leaves(inputs)])


def _positive(estimate: Floats, noise: Floats) -> Floats:
    """The expected variance, given that it is positive: removing the bias can leave it below 0."""
    scale = np.maximum(noise, 1e-12 * np.abs(estimate) + np.finfo(float).tiny)
    # The mean of a normal distribution cut off at zero.
    lift = scale * np.sqrt(2 / np.pi) / erfcx(-estimate / scale / np.sqrt(2))
    return np.asarray(np.where(noise > 0, np.maximum(estimate + lift, 0), 0))
