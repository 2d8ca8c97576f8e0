"""XGBoost with little overhead: arrays in, one thread, no callbacks.

One thread keeps results the same on any number of cores; parallel work is spread over processes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import xgboost

from hierrun.models.arrays import Floats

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
        data = xgboost.DMatrix(_as_float32(X), y, weight=weight, base_margin=start, nthread=1)
        model = xgboost.Booster({"nthread": 1, "verbosity": 0, **self.parameters}, [data])
        for iteration in range(self.rounds):
            model.update(data, iteration)
        return Booster(model)


@dataclass(frozen=True)
class Booster:
    model: xgboost.Booster

    @classmethod
    def from_bytes(cls, content: bytes) -> "Booster":
        return cls(xgboost.Booster({"nthread": 1}, model_file=bytearray(content)))

    def to_bytes(self) -> bytes:
        return bytes(self.model.save_raw("ubj"))

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.model.inplace_predict(_as_float32(X)), dtype=float)

    def margins(self, X: Floats) -> Floats:
        """Predictions before the link function: log-odds, for a binary classifier."""
        margins = self.model.inplace_predict(
            _as_float32(X), predict_type="margin", validate_features=False
        )
        return np.asarray(margins, dtype=float)

    def gains(self, feature_count: int) -> Floats:
        """How much each feature reduced the training loss, in all."""
        by_name = self.model.get_score(importance_type="total_gain")
        return np.array([by_name.get(f"f{column}", 0.0) for column in range(feature_count)])


def _as_float32(X: Floats) -> Floats:
    """XGBoost works in single precision, and refuses what would overflow it."""
    return X if X.dtype == np.float32 else X.clip(-_LARGEST, _LARGEST).astype(np.float32)
