"""The four regressors on which encodings are compared, each at its library's default settings."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from hierrun.models.arrays import Floats, Mask

REGRESSORS: dict[str, Callable[[int], Any]] = {
    "forest": lambda seed: RandomForestRegressor(random_state=seed),
    "xgboost": lambda seed: XGBRegressor(random_state=seed, n_jobs=1),
    "adaboost": lambda seed: AdaBoostRegressor(random_state=seed),
    # In its 200 epochs a network cannot reach targets that are far from 1.
    "mlp": lambda seed: TransformedTargetRegressor(
        MLPRegressor(random_state=seed), transformer=StandardScaler()
    ),
}


def regress(name: str, X: Floats, y: Floats, train: Mask, test: Mask, seed: int) -> Floats:
    """Predictions for the `test` rows, within the range of the training targets."""
    if X.shape[1] == 0:
        return np.full(test.sum(), y[train].mean())
    scaled = StandardScaler().fit(X[train]).transform(X)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        predicted = REGRESSORS[name](seed).fit(scaled[train], y[train]).predict(scaled[test])
    bounded: Floats = predicted.astype(float).clip(y[train].min(), y[train].max())
    return bounded
