"""What sits in a node or a leaf. A learner is settings only; fitting it gives a predictor."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hierrun.models.arrays import Floats, Integers
from hierrun.models.boosting import Booster, Boosting

RegressorName = Literal["xgboost", "forest", "lasso"]

PAPER_BOOSTING = Boosting()
# Shallower, slower and free to split small nodes: histories of one solver are short.
DEFAULT_BOOSTING = Boosting(120, {"max_depth": 4, "learning_rate": 0.15, "min_child_weight": 0.5})


class Predictor(Protocol):
    def predict(self, X: Floats) -> Floats: ...


class Learner(Protocol):
    def fit(self, X: Floats, y: Floats) -> Predictor: ...


@dataclass(frozen=True)
class Constant:
    value: float | Floats

    def predict(self, X: Floats) -> Floats:
        return np.full((len(X), *np.shape(self.value)), self.value, dtype=float)


@dataclass(frozen=True)
class NodeLearner:
    """Learns the chance of the longer side, from `y` of 0 or 1."""

    boosting: Boosting

    def fit(self, X: Floats, y: Floats) -> Constant | Booster:
        if len(y) == 0 or y.min() == y.max():
            return Constant(float(y[0]) if len(y) else 0.5)
        return self.boosting.using(objective="binary:logistic").fit(X, y)


@dataclass(frozen=True)
class FlatLearner:
    """The paper's baseline: one model for all classes, predicting the class."""

    boosting: Boosting

    def fit(self, X: Floats, y: Floats) -> Predictor:
        classes, codes = np.unique(y.astype(np.intp), return_inverse=True)
        if len(classes) == 1:
            return Constant(float(classes[0]))
        settings = self.boosting.using(objective="multi:softmax", num_class=len(classes))
        return _Relabelled(settings.fit(X, codes.astype(float)), classes)


@dataclass(frozen=True)
class _Relabelled:
    booster: Booster
    classes: Integers

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.classes[self.booster.predict(X).astype(int)], dtype=float)


@dataclass(frozen=True)
class LeafLearner:
    """A regressor. `fallback` is its answer when no training row fell in its leaf."""

    name: RegressorName
    boosting: Boosting
    seed: int = 0
    fallback: float = 0.0

    def fit(self, X: Floats, y: Floats) -> Predictor:
        if len(y) == 0 or y.min() == y.max():
            return Constant(float(y[0]) if len(y) else self.fallback)
        if self.name == "xgboost":
            return self.boosting.fit(X, y)
        if self.name == "forest":
            regressor = RandomForestRegressor(random_state=self.seed)
        elif self.name == "lasso":
            # The penalty follows the spread of `y`, so that its unit does not matter.
            lasso = Lasso(alpha=0.01 * y.std(), max_iter=10_000)
            regressor = make_pipeline(
                SimpleImputer(keep_empty_features=True), StandardScaler(), lasso
            )
        else:
            raise ValueError(f"regressor must be xgboost, forest or lasso: {self.name!r}")
        fitted: Predictor = regressor.fit(X, y)
        return fitted
