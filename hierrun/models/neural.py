"""Feed-forward networks with Monte Carlo dropout (Gal and Ghahramani, 2016).

PyTorch trains them. The weights then live in plain arrays, so a fitted network predicts, and is
stored, without PyTorch. Scaling the inputs and the target is left to the caller.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from hierrun.errors import import_extra

Floats = NDArray[np.float64]


@dataclass(eq=False, repr=False)
class _DropoutNetwork(BaseEstimator):
    hidden_layers: Sequence[int] = (128, 128, 128)
    _: KW_ONLY
    dropout: float = 0.1
    epochs: int = 200
    batch_size: int = 32
    passes: int | None = 10
    learning_rate: float = 1e-3
    l2: float = 1e-5
    random_state: int = 0

    def _train(self, X: Floats, y: NDArray[Any], outputs: int, loss: Callable[..., Any]) -> None:
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout must be at least 0 and below 1, not {self.dropout}")
        torch = import_extra("torch", "neural")
        inputs, targets = torch.tensor(X, dtype=torch.float32), torch.tensor(y)
        sizes = [X.shape[1], *self.hidden_layers, outputs]
        with torch.random.fork_rng(devices=[]), _one_thread(torch):
            torch.manual_seed(self.random_state)
            layers = [torch.nn.Linear(*shape) for shape in itertools.pairwise(sizes)]
            network = torch.nn.Sequential()
            for layer in layers[:-1]:
                network.extend([layer, torch.nn.ReLU(), torch.nn.Dropout(self.dropout)])
            network.append(layers[-1])
            # The penalty l2 * w**2 has the gradient 2 * l2 * w.
            optimiser = torch.optim.Adam(
                network.parameters(), self.learning_rate, weight_decay=2 * self.l2, fused=True
            )
            for _ in range(self.epochs):
                for batch in torch.randperm(len(inputs)).split(self.batch_size):
                    optimiser.zero_grad()
                    loss(network(inputs[batch]), targets[batch]).backward()
                    optimiser.step()
        # Each layer is its weights, with the biases as a last row.
        self.layers_ = [
            np.vstack([layer.weight.detach().numpy().T, layer.bias.detach().numpy()])
            for layer in layers
        ]

    def _outputs(self, X: ArrayLike) -> Floats:
        """The last layer's values, shaped (passes, rows, outputs). A pass drops the same units for
        every row, so a row's answer does not depend on the rows that came with it."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        random = np.random.default_rng(self.random_state)
        kept = 1 - self.dropout
        outputs = []
        for _ in range(self.passes or 1):
            signal = X
            for layer in self.layers_[:-1]:
                signal = np.maximum(signal @ layer[:-1] + layer[-1], 0)
                if self.passes:
                    signal *= (random.random(layer.shape[1]) < kept) / kept
            outputs.append(signal @ self.layers_[-1][:-1] + self.layers_[-1][-1])
        return np.stack(outputs)


@dataclass(kw_only=True, eq=False, repr=False)
class DropoutRegressor(RegressorMixin, _DropoutNetwork):
    """ReLU layers trained by Adam. `passes=None` turns dropout off when predicting."""

    loss: Literal["absolute", "squared"] = "absolute"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, targets = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        functional = import_extra("torch", "neural").nn.functional
        loss = {"absolute": functional.l1_loss, "squared": functional.mse_loss}[self.loss]
        self._train(inputs, targets.astype(np.float32).reshape(-1, 1), 1, loss)
        return self

    def predict_passes(self, X: ArrayLike) -> Floats:
        """Each pass's predictions, shaped (passes, rows)."""
        return self._outputs(X)[:, :, 0]

    def predict(self, X: ArrayLike) -> Floats:
        return np.asarray(self.predict_passes(X).mean(axis=0))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """What was learnt. `restore` on an estimator with the same settings takes it back."""
        check_is_fitted(self)
        return {f"layer_{depth}": layer for depth, layer in enumerate(self.layers_)}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> Self:
        self.layers_ = [arrays[f"layer_{depth}"] for depth in range(len(self.hidden_layers) + 1)]
        self.n_features_in_ = len(self.layers_[0]) - 1
        return self


class DropoutClassifier(ClassifierMixin, _DropoutNetwork):
    """The same network with a softmax, trained on cross-entropy."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        loss = import_extra("torch", "neural").nn.functional.cross_entropy
        self._train(inputs, codes.astype(np.int64), len(self.classes_), loss)
        return self

    def predict_proba_passes(self, X: ArrayLike) -> Floats:
        """Each pass's class probabilities, shaped (passes, rows, classes)."""
        return np.asarray(softmax(self._outputs(X), axis=2))

    def predict_proba(self, X: ArrayLike) -> Floats:
        return np.asarray(self.predict_proba_passes(X).mean(axis=0))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


@contextmanager
def _one_thread(torch: ModuleType) -> Iterator[None]:
    """Keep PyTorch to one thread, so that the result does not depend on the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
