"""The tree that hierrun is named for (Bethaz et al., 2022), as scikit-learn estimators.

Runtimes span orders of magnitude, so the tree asks yes-or-no questions instead of fitting seconds:

    longer than 16 min? -- no --- longer than 4 min?  -> up to 4 min | 4 to 16 min
                        `- yes -- longer than 2 h?    -> 16 min to 2 h | over 2 h

Each edge cuts its node's runtimes in two. Each question is one XGBoost classifier, which learns
only from the jobs that belong to its node. A class's chance is the product of the answers on its
path. `HierarchicalClassifier` stops there; `HierarchicalRegressor` adds a regressor to each leaf.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import f1_score
from sklearn.utils.validation import check_is_fitted, validate_data

from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.boosting import Booster, Boosting
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.learners import (
    DEFAULT_BOOSTING,
    PAPER_BOOSTING,
    LeafLearner,
    Learner,
    NodeLearner,
    Predictor,
    RegressorName,
)

Thresholds = str | Sequence[float] | Hierarchy


@dataclass(frozen=True)
class Part:
    """One model of the tree, with the rows that it learns from and its target for every row."""

    learner: Learner
    target: Floats
    members: Mask

    def fit(self, X: Floats, allowed: Mask | bool = True) -> Predictor:
        rows = self.members & allowed
        return self.learner.fit(X[rows], self.target[rows])


def make_hierarchy(y: Floats, thresholds: Thresholds, depth: int, min_share: float) -> Hierarchy:
    """The tree's shape: grown on `y` by the named method, or built on the given edges."""
    if isinstance(thresholds, Hierarchy):
        return thresholds
    if isinstance(thresholds, str):
        return Hierarchy.grown(y, thresholds, depth, min_share)
    return Hierarchy.from_edges(thresholds)


def node_parts(hierarchy: Hierarchy, y: Floats, boosting: Boosting) -> list[Part]:
    classes, learner = hierarchy.classify(y), NodeLearner(boosting)
    return [
        Part(learner, (classes >= split.cut).astype(float), split.holds(classes))
        for split in hierarchy.splits
    ]


def leaf_parts(
    hierarchy: Hierarchy, y: Floats, regressor: RegressorName, boosting: Boosting, seed: int
) -> list[Part]:
    classes, edges = hierarchy.classify(y), hierarchy.edges or (0.0,)
    nearest_edges = (*edges, edges[-1])
    return [
        Part(LeafLearner(regressor, boosting, seed, nearest_edges[leaf]), y, classes == leaf)
        for leaf in range(hierarchy.class_count)
    ]


def blend_leaves(probabilities: Floats, leaf_values: Floats) -> Floats:
    """Leaves' answers weighted by their chances. A linear leaf can go below zero; times cannot."""
    blended: Floats = (probabilities * leaf_values).sum(axis=1).clip(min=0)
    return blended


def side_by_side(columns: Sequence[Floats], row_count: int) -> Floats:
    """Stack columns into a matrix, even none: a tree of one class asks no question."""
    return np.column_stack(columns) if columns else np.empty((row_count, 0))


@dataclass(kw_only=True, eq=False, repr=False)
class _Tree(BaseEstimator):
    depth: int = 2
    thresholds: Thresholds = "kmeans"
    min_share: float = 0.4
    routing: Literal["soft", "hard"] = "soft"
    xgboost_params: Mapping[str, Any] | None = None
    random_state: int | None = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.target_tags.positive_only = True
        return tags

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the gain over all nodes."""
        check_is_fitted(self)
        count = self.n_features_in_
        boosters = [node for node in self._nodes if isinstance(node, Booster)]
        gains: Floats = sum((node.gains(count) for node in boosters), np.zeros(count))
        return gains / (float(gains.sum()) or 1.0)

    def _boosting(self) -> Boosting:
        if self.xgboost_params is None:
            return DEFAULT_BOOSTING
        parameters = {"seed": self.random_state or 0, **self.xgboost_params}
        return Boosting(parameters.pop("n_estimators", PAPER_BOOSTING.rounds), parameters)

    def _fit_nodes(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        if self.routing not in ("soft", "hard"):
            raise ValueError(f"routing must be 'soft' or 'hard': {self.routing!r}")
        features, values = validate_data(
            self, X, y, dtype=float, y_numeric=True, ensure_all_finite="allow-nan"
        )
        values = values.astype(float)
        self._hierarchy = make_hierarchy(values, self.thresholds, self.depth, self.min_share)
        self.edges_ = np.array(self._hierarchy.edges)
        parts = node_parts(self._hierarchy, values, self._boosting())
        self._nodes = [part.fit(features) for part in parts]
        return features, values

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features: Floats = validate_data(
            self, X, dtype=float, reset=False, ensure_all_finite="allow-nan"
        )
        return features

    def _probabilities(self, X: Floats, *, hard: bool) -> Floats:
        p_longer = side_by_side([node.predict(X) for node in self._nodes], len(X))
        return self._hierarchy.probabilities(p_longer, hard=hard)


class HierarchicalClassifier(_Tree):
    """Cuts a positive `y`, such as runtimes, into ordered classes, and predicts the class.

    Parameters
    ----------
    depth : levels of the tree, from 1 to 4. It gives up to `2**depth` classes.
    thresholds : "kmeans", "balanced", "kmeans-constrained", or the edges themselves.
    min_share : the least share of a node's rows on each side of its edge.
    routing : "soft" picks the most probable class; "hard" follows each node's answer.
    xgboost_params : settings for XGBoost in place of hierrun's. `{}` gives XGBoost's defaults.
    random_state : the seed of XGBoost's sampling and of forests.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._fit_nodes(X, y)
        self.classes_ = np.arange(self._hierarchy.class_count)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Class probabilities, as products along each path."""
        return self._probabilities(self._checked(X), hard=False)

    def predict(self, X: ArrayLike) -> Integers:
        """Classes, counted from 0 for the shortest. `edges_` has their bounds."""
        probabilities = self._probabilities(self._checked(X), hard=self.routing == "hard")
        classes: Integers = probabilities.argmax(axis=1)
        return classes

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Macro-F1, with `y` in the unit that `fit` was given."""
        predicted = self.predict(X)
        truth = self._hierarchy.classify(np.asarray(y, dtype=float))
        return float(f1_score(truth, predicted, average="macro"))


@dataclass(kw_only=True, eq=False, repr=False)
class HierarchicalRegressor(RegressorMixin, _Tree):
    """The same tree with a regressor in each leaf. `depth=1` is the paper's mixed model.

    `regressor` is "xgboost", "forest" or "lasso"; the rest is as for `HierarchicalClassifier`.
    Soft routing weights the leaves' answers by their probabilities.
    """

    regressor: RegressorName = "xgboost"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, values = self._fit_nodes(X, y)
        seed = self.random_state or 0
        parts = leaf_parts(self._hierarchy, values, self.regressor, self._boosting(), seed)
        self._leaves = [part.fit(features) for part in parts]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        features = self._checked(X)
        leaf_values = np.column_stack([leaf.predict(features) for leaf in self._leaves])
        return blend_leaves(self._probabilities(features, hard=self.routing == "hard"), leaf_values)
