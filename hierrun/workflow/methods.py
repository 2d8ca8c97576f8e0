"""The ways to predict an amount: the default, the paper's two, and two baselines.

All work in hours or gigabytes, and give a 95% interval.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hierrun.models.jackknife import JackknifeForest
from hierrun.models.neural import DropoutRegressor
from hierrun.models.quantile_forest import QuantileForest
from hierrun.workflow.resources import Resource

Floats = NDArray[np.float64]
Arrays = dict[str, NDArray[Any]]

_DEVIATIONS = 1.96


class Method(ABC):
    label: ClassVar[str]

    def __init__(self, resource: Resource, seed: int = 0) -> None:
        self.resolution = resource.resolution / resource.unit
        self.estimator = self._estimator(seed)
        # What was learnt outside the estimator.
        self.state: Arrays = {}

    @abstractmethod
    def fit(self, X: Floats, y: Floats) -> None: ...

    @abstractmethod
    def interval(self, X: Floats) -> Floats:
        """The lower bounds, the predictions and the upper bounds, shaped (3, rows)."""

    def to_arrays(self) -> Arrays:
        return {**self.state, **(self.estimator.to_arrays() if self.estimator else {})}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.state = dict(arrays)
        if self.estimator:
            self.estimator.restore(arrays)

    def _estimator(self, seed: int) -> Any:
        return None


class Trees(Method):
    label = "extra trees"

    def fit(self, X: Floats, y: Floats) -> None:
        self.state["scale"] = np.where(X != 0, np.abs(X), np.inf).min(axis=0).clip(1e-30) / 20
        # Larger leaves keep the model of a long history small.
        self.estimator.leaf_size = max(self.estimator.leaf_size, len(y) // 2000)
        self.estimator.fit(self._logarithms(X), np.log(y + self.resolution))

    def interval(self, X: Floats) -> Floats:
        logarithms = np.array(self.estimator.predict_interval(self._logarithms(X)))
        return np.asarray(np.exp(logarithms.clip(max=100)) - self.resolution)

    def _logarithms(self, X: Floats) -> Floats:
        """A logarithm over the range seen, which also takes zero and negative numbers."""
        return np.asarray(np.arcsinh(X / self.state["scale"]))

    def _estimator(self, seed: int) -> QuantileForest:
        return QuantileForest(random_state=seed)


class _PaperMethod(Method):
    def fit(self, X: Floats, y: Floats) -> None:
        largest = np.abs(X).max(axis=0)
        self.state = {"scale": np.where(largest > 0, largest, 1), "tasks": np.array(len(y))}
        self.estimator.fit(X / self.state["scale"], y)


class Network(_PaperMethod):
    label = "paper's network"
    _PRIOR_LENGTH_SQUARED = 0.005

    def interval(self, X: Floats) -> Floats:
        network = self.estimator
        passes = network.predict_passes(X / self.state["scale"])
        # The authors add Gal and Ghahramani's inverse model precision to the deviation.
        padding = 2 * self.state["tasks"] * network.l2
        padding /= (1 - network.dropout) * self._PRIOR_LENGTH_SQUARED
        return _normal(passes.mean(axis=0), passes.std(axis=0) + padding)

    def _estimator(self, seed: int) -> DropoutRegressor:
        return DropoutRegressor(
            (128, 128, 128),
            loss="absolute",
            dropout=0.1,
            l2=1e-5,
            epochs=200,
            batch_size=32,
            passes=10,
            random_state=seed,
        )


class Forest(_PaperMethod):
    label = "paper's forest"

    def interval(self, X: Floats) -> Floats:
        scaled = X / self.state["scale"]
        return _normal(self.estimator.predict(scaled), self.estimator.predict_deviation(scaled))

    def _estimator(self, seed: int) -> JackknifeForest:
        return JackknifeForest(100, criterion="absolute_error", random_state=seed)


class Largest(Method):
    label = "largest seen"

    def fit(self, X: Floats, y: Floats) -> None:
        self.state["amounts"] = np.array([y.min(), y.max(), y.max()])

    def interval(self, X: Floats) -> Floats:
        return np.tile(self.state["amounts"][:, None], len(X))


class Linear(Method):
    """Least squares on the input size, taken to be the input that the amount follows best."""

    label = "linear fit"

    def fit(self, X: Floats, y: Floats) -> None:
        is_level = np.isin(X, (0, 1)).all(axis=0)
        centred = np.where(is_level, 0, X - X.mean(axis=0))
        spread = np.maximum((centred**2).sum(axis=0), 1e-300)
        slopes = (y - y.mean()) @ centred / spread
        size = int(np.argmax(slopes**2 * spread))
        intercept = y.mean() - slopes[size] * X[:, size].mean()
        deviation = np.std(y - slopes[size] * X[:, size], ddof=2)
        self.state["line"] = np.array([size, intercept, slopes[size], deviation])

    def interval(self, X: Floats) -> Floats:
        size, intercept, slope, deviation = self.state["line"]
        return _normal(intercept + slope * X[:, int(size)], deviation)


def _normal(mean: Floats, deviation: Floats) -> Floats:
    return np.array([mean - _DEVIATIONS * deviation, mean, mean + _DEVIATIONS * deviation])


METHODS: dict[str, type[Method]] = {
    "trees": Trees,
    "network": Network,
    "forest": Forest,
    "largest": Largest,
    "linear": Linear,
}
PAPER_METHODS, BASELINES = ("network", "forest"), ("largest", "linear")
