"""A fitted scikit-learn forest as plain arrays, which can be stored without pickle."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin

_LEAF = -1


@dataclass(frozen=True)
class PackedForest:
    """The nodes of all trees in one numbering. What a leaf predicts is up to the owner."""

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    left: NDArray[np.int32]
    right: NDArray[np.int32]

    def __post_init__(self) -> None:
        # Children that follow their parent mean that every descent ends, even in a damaged file.
        inner = np.flatnonzero(self.left != _LEAF)
        for children in (self.left[inner], self.right[inner]):
            if ((children <= inner) | (children >= len(self))).any():
                raise ValueError("its nodes do not form trees")

    def __len__(self) -> int:
        return len(self.left)

    @classmethod
    def of(cls, forest: Any) -> Self:
        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(tree, name) for tree in trees])

        def renumbered(children: NDArray[Any]) -> NDArray[np.int32]:
            shifted = children + np.repeat(roots, sizes)
            return np.where(children == _LEAF, _LEAF, shifted).astype(np.int32)

        return cls(
            roots,
            joined("feature").astype(np.int32),
            joined("threshold"),
            renumbered(joined("children_left")),
            renumbered(joined("children_right")),
        )

    def leaves(self, X: NDArray[np.float64]) -> NDArray[np.int32]:
        """The leaf that each row reaches in each tree, shaped (trees, rows)."""
        single = X.astype(np.float32)  # The precision at which scikit-learn chose the thresholds.
        nodes = np.repeat(self.roots, len(X))
        moving = np.flatnonzero(self.left[nodes] != _LEAF)
        while len(moving):
            at = nodes[moving]
            goes_left = single[moving % len(X), self.feature[at]] <= self.threshold[at]
            nodes[moving] = np.where(goes_left, self.left[at], self.right[at])
            moving = moving[self.left[nodes[moving]] != _LEAF]
        return nodes.reshape(len(self.roots), len(X))


class PackedRegressor(RegressorMixin, BaseEstimator):
    """A regressor that has learnt a `forest_`, and the arrays that `_learnt` names."""

    _learnt: ClassVar[tuple[str, ...]]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return vars(self.forest_) | {name: getattr(self, f"{name}_") for name in self._learnt}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> Self:
        self.forest_ = PackedForest(*(arrays[field.name] for field in fields(PackedForest)))
        for name in self._learnt:
            setattr(self, f"{name}_", arrays[name])
        return self


def bag_counts(forest: Any, rows: int) -> NDArray[np.int16]:
    """How often each tree drew each training row, shaped (trees, rows)."""
    draws = forest.estimators_samples_
    return np.array([np.bincount(drawn, minlength=rows) for drawn in draws], dtype=np.int16)
