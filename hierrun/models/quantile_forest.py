"""A straight line, extra trees on what it leaves, and conformal bounds from out-of-bag rows.

Given logarithms, the line is a power law, which carries on past the training data where trees
would level off. The trees give local quantiles, so a bound is tight where cases agree. Conformal
calibration (Romano et al., 2019) then moves each bound until it holds as often as promised.
"""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from hierrun.models.forests import PackedForest, PackedRegressor, bag_counts

Floats = NDArray[np.float64]

# A leaf's low and high cases leave out this share at each end, which in a small leaf is none.
_LEAF_TAIL = 0.05
# Of the leaves' low, median and high cases, these quantiles over the trees are taken.
_OVER_TREES = (0.25, 0.5, 0.75)
# For each row, and on unscaled inputs, so that one which barely varies cannot take a steep slope.
_RIDGE = 0.001
_REWEIGHTINGS = 15
# No data says whether the line holds outside the range seen, so its slope is doubted by this much.
_SLOPE_DOUBT = 0.25


@dataclass(eq=False, repr=False)
class QuantileForest(PackedRegressor):
    """Predicts the median, and an interval that misses equally often on each side."""

    trees: int = 64
    _: KW_ONLY
    leaf_size: int = 3
    coverage: float = 0.95
    random_state: int = 0

    _learnt = ("range", "line", "summaries", "margins")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, targets = validate_data(
            self, X, y, y_numeric=True, dtype=np.float64, ensure_min_samples=2
        )
        self.range_ = np.array([inputs.min(axis=0), inputs.max(axis=0)])
        self.line_ = _robust_line(inputs, targets)
        residuals = targets - self._on_line(inputs)
        forest = ExtraTreesRegressor(
            self.trees,
            min_samples_leaf=self.leaf_size,
            bootstrap=True,
            random_state=self.random_state,
        ).fit(inputs, residuals)
        self.forest_ = PackedForest.of(forest)
        leaves, in_bag = self.forest_.leaves(inputs), bag_counts(forest, len(targets)) > 0
        cases = np.broadcast_to(residuals, leaves.shape)
        self.summaries_ = _summaries(leaves[in_bag], cases[in_bag], len(self.forest_))

        judged = ~in_bag.all(axis=0)
        low, _, high = self._quantiles(leaves[:, judged], ~in_bag[:, judged])
        misses = low - residuals[judged], residuals[judged] - high
        self.margins_ = np.array([_conformal(miss, (1 + self.coverage) / 2) for miss in misses])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self.predict_interval(X)[1]

    def predict_interval(self, X: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """The lower bound, the median and the upper bound."""
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=np.float64)
        leaves = self.forest_.leaves(inputs)
        every_tree = np.ones(leaves.shape, dtype=bool)
        low, middle, high = self._quantiles(leaves, every_tree) + self._on_line(inputs)
        doubt = _SLOPE_DOUBT * np.abs(inputs - inputs.clip(*self.range_)).max(axis=1)
        return (
            np.minimum(low - self.margins_[0], middle) - doubt,
            middle,
            np.maximum(high + self.margins_[1], middle) + doubt,
        )

    def _on_line(self, inputs: Floats) -> Floats:
        return np.asarray(self.line_[0] + inputs @ self.line_[1:])

    def _quantiles(self, leaves: NDArray[np.int32], asked: NDArray[np.bool_]) -> Floats:
        last, rows = asked.sum(axis=0) - 1, np.arange(leaves.shape[1])
        quantiles = []
        for summary, share in zip(self.summaries_, _OVER_TREES, strict=True):
            cases = np.sort(np.where(asked, summary[leaves], np.inf), axis=0)
            quantiles.append(cases[np.rint(share * last).astype(int), rows])
        return np.array(quantiles)


def _robust_line(X: Floats, y: Floats) -> Floats:
    """The intercept and slopes of a ridge regression with Huber's weights."""
    centre = X.mean(axis=0)
    design = np.column_stack([np.ones(len(X)), X - centre])
    penalty = np.diag([0, *[_RIDGE * len(X)] * X.shape[1]])
    weights = np.ones(len(X))
    for _ in range(_REWEIGHTINGS):
        weighted = design.T * weights
        fitted = np.linalg.solve(weighted @ design + penalty, weighted @ y)
        errors = np.abs(y - design @ fitted)
        ordinary = max(2 * np.median(errors), 1e-3)
        weights = ordinary / np.maximum(errors, ordinary)
    slopes = fitted[1:]
    return np.concatenate([[fitted[0] - centre @ slopes], slopes])


def _summaries(leaves: NDArray[np.int32], cases: Floats, nodes: int) -> Floats:
    """A low, the median and a high case of each leaf, shaped (3, nodes)."""
    order = np.lexsort((cases, leaves))
    cases = cases[order]
    leaf, first, count = np.unique(leaves[order], return_index=True, return_counts=True)
    median = (cases[first + (count - 1) // 2] + cases[first + count // 2]) / 2
    summaries = np.zeros((3, nodes))
    tail = (_LEAF_TAIL * count).astype(int)
    summaries[:, leaf] = cases[first + tail], median, cases[first + count - 1 - tail]
    return summaries


def _conformal(misses: Floats, level: float) -> float:
    """The margin that a new case stays within at this level. Too few cases give their largest."""
    rank = min(math.ceil(level * (len(misses) + 1)), len(misses))
    return float(np.sort(misses)[rank - 1])
