"""The ways to predict an amount: the default, the paper's two, and two baselines.

All work in hours or gigabytes, and give a 95% interval.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hierrun.models.jackknife import JackknifeForest
from hierrun.models.neural import DropoutRegressor
from hierrun.models.quantile_forest import QuantileForest
from hierrun.workflow.inputs import Floats
from hierrun.workflow.resources import Resource

Arrays = dict[str, NDArray[Any]]

_DEVIATIONS = 1.96
# With inputs up to 1e24, no quotient overflows.
LEAST_SCALE = 1e-32


class Method(ABC):
    label: ClassVar[str]
    _new_estimator: ClassVar[Callable[..., Any] | None] = None

    def __init__(self, resource: Resource, seed: int = 0) -> None:
        self._resolution = resource.resolution / resource.unit
        new_estimator = type(self)._new_estimator
        self._estimator: Any = new_estimator and new_estimator(random_state=seed)
        # What was learnt outside the estimator.
        self._state: Arrays = {}

    @abstractmethod
    def fit(self, X: Floats, y: Floats) -> None: ...

    @abstractmethod
    def interval(self, X: Floats) -> Floats:
        """The lower bounds, the predictions and the upper bounds, shaped (3, rows)."""

    def to_arrays(self) -> Arrays:
        return {**self._state, **(self._estimator.to_arrays() if self._estimator else {})}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._state = dict(arrays)
        if self._estimator:
            self._estimator.restore(arrays)


class _Trees(Method):
    label = "extra trees"
    _new_estimator = QuantileForest

    def fit(self, X: Floats, y: Floats) -> None:
        self._state["scale"] = np.where(X != 0, np.abs(X), np.inf).min(axis=0).clip(1e-30) / 20
        # Larger leaves keep the model of a long history small.
        self._estimator.leaf_size = max(self._estimator.leaf_size, len(y) // 2000)
        self._estimator.fit(self._logarithms(X), np.log(y + self._resolution))

    def interval(self, X: Floats) -> Floats:
        logarithms = np.array(self._estimator.predict_interval(self._logarithms(X)))
        return np.asarray(np.exp(logarithms.clip(max=100)) - self._resolution)

    def _logarithms(self, X: Floats) -> Floats:
        """A logarithm over the range seen, which also takes zero and negative numbers."""
        return np.asarray(np.arcsinh(X / self._state["scale"]))


class _PaperMethod(Method):
    def fit(self, X: Floats, y: Floats) -> None:
        largest = np.abs(X).max(axis=0)
        scale = np.where(largest > LEAST_SCALE, largest, 1)
        self._state = {"scale": scale, "tasks": np.array(len(y))}
        self._estimator.fit(self._scaled(X), y)

    def _scaled(self, X: Floats) -> Floats:
        """Within single precision, in which trees compare."""
        return np.asarray((X / self._state["scale"]).clip(-1e30, 1e30))


class _Network(_PaperMethod):
    label = "paper's network"
    _PRIOR_LENGTH_SQUARED = 0.005
    _new_estimator = partial(
        DropoutRegressor,
        (128, 128, 128),
        loss="absolute",
        dropout=0.1,
        l2=1e-5,
        epochs=200,
        batch_size=32,
        passes=10,
    )

    def interval(self, X: Floats) -> Floats:
        network = self._estimator
        passes = network.predict_passes(self._scaled(X))
        # The authors add Gal and Ghahramani's inverse model precision to the deviation.
        padding = 2 * self._state["tasks"] * network.l2
        padding /= (1 - network.dropout) * self._PRIOR_LENGTH_SQUARED
        return _normal(passes.mean(axis=0), passes.std(axis=0) + padding)


class _Forest(_PaperMethod):
    label = "paper's forest"
    _new_estimator = partial(JackknifeForest, 100, criterion="absolute_error")

    def interval(self, X: Floats) -> Floats:
        scaled = self._scaled(X)
        return _normal(self._estimator.predict(scaled), self._estimator.predict_deviation(scaled))


class _Largest(Method):
    label = "largest seen"

    def fit(self, X: Floats, y: Floats) -> None:
        self._state["amounts"] = np.array([y.min(), y.max(), y.max()])

    def interval(self, X: Floats) -> Floats:
        return np.tile(self._state["amounts"][:, None], len(X))


class _Linear(Method):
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
        self._state["line"] = np.array([size, intercept, slopes[size], deviation])

    def interval(self, X: Floats) -> Floats:
        size, intercept, slope, deviation = self._state["line"]
        return _normal(intercept + slope * X[:, int(size)], deviation)


def _normal(mean: Floats, deviation: Floats) -> Floats:
    return np.array([mean - _DEVIATIONS * deviation, mean, mean + _DEVIATIONS * deviation])


METHODS: dict[str, type[Method]] = {
    "trees": _Trees,
    "network": _Network,
    "forest": _Forest,
    "largest": _Largest,
    "linear": _Linear,
}
PAPER_METHODS, BASELINES = ("network", "forest"), ("largest", "linear")
