"""XGBoost with little overhead: arrays in, one thread, no callbacks.

One thread keeps results the same on any number of cores; parallel work is spread over processes.
Only fitting imports XGBoost's Python package, which is slow to load.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hierrun.errors import InputError
from hierrun.models.arrays import Floats
from hierrun.models.libxgboost import LoadedTrees

_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Boosting:
    """Settings for XGBoost. The defaults are those of its own scikit-learn estimators."""

    rounds: int = 100
    parameters: Mapping[str, object] = field(default_factory=dict)

    def using(self, **parameters: object) -> "Boosting":
        return Boosting(self.rounds, {**self.parameters, **parameters})

    def fit(
        self, X: Floats, y: Floats, weight: Floats | None = None, start: Floats | None = None
    ) -> "Booster":
        """`start` is a margin for each row, which the caller adds to the trees' own later."""
        import xgboost

        data = xgboost.DMatrix(_as_float32(X), y, weight=weight, base_margin=start, nthread=1)
        model = xgboost.Booster({"nthread": 1, "verbosity": 0, **self.parameters}, [data])
        for iteration in range(self.rounds):
            model.update(data, iteration)
        return Booster(bytes(model.save_raw("ubj")))


@dataclass(frozen=True)
class Booster:
    """Fitted trees, as XGBoost's own model file. A bundle has many, so each is parsed on use."""

    content: bytes = field(repr=False)

    def __reduce__(self) -> tuple[type["Booster"], tuple[bytes]]:
        """Another process gets the file, and parses it for itself."""
        return Booster, (self.content,)

    @cached_property
    def _trees(self) -> LoadedTrees:
        try:
            return LoadedTrees(self.content)
        except ValueError as error:
            raise InputError(
                f"XGBoost cannot read the model's trees ({str(error)[:120]}). "
                "Upgrade XGBoost, or train the model again."
            ) from error

    def predict(self, X: Floats) -> Floats:
        return self._trees.predict(_as_float32(X), margins=False)

    def margins(self, X: Floats) -> Floats:
        """Predictions before the link function: log-odds, for a binary classifier."""
        return self._trees.predict(_as_float32(X), margins=True)

    def gains(self, feature_count: int) -> Floats:
        """How much each feature reduced the training loss, in all."""
        import xgboost

        model = xgboost.Booster({"nthread": 1}, model_file=bytearray(self.content))
        by_name = model.get_score(importance_type="total_gain")
        return np.array([by_name.get(f"f{column}", 0.0) for column in range(feature_count)])


def _as_float32(X: Floats) -> Floats:
    """XGBoost works in single precision, and refuses what would overflow it."""
    return X if X.dtype == np.float32 else X.clip(-_LARGEST, _LARGEST).astype(np.float32)
