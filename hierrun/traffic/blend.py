"""The default forecaster: a mean of simple methods, weighted by how each has lately done."""

import numpy as np

from hierrun.traffic import methods
from hierrun.traffic.series import Values

MEMBERS: dict[str, methods.Method] = {
    "last_period": methods.last_period,
    "arima": methods.arima,
    "recent_level": methods.recent_level,
    "typical_period": methods.typical_period,
    "ridge": methods.ridge,
    "lookalikes": methods.lookalikes,
}
_MEMORY = 0.7
# However well a method did in one period, it can lose its lead within a few more.
_BEST_RELATIVE_ERROR = 0.05


class Blend:
    """Errors count relative to each other, so one wild period weighs no more than a calm one."""

    def __init__(self) -> None:
        self._losses = np.zeros(len(MEMBERS))

    @property
    def weights(self) -> dict[str, float]:
        weights = np.exp(self._losses.min() - self._losses)
        return dict(zip(MEMBERS, weights / weights.sum(), strict=True))

    def combine(self, forecasts: dict[str, Values]) -> Values:
        return np.asarray(sum(weight * forecasts[name] for name, weight in self.weights.items()))

    def learn(self, forecasts: dict[str, Values], actual: Values) -> None:
        errors = np.array([np.nansum((forecasts[name] - actual) ** 2) for name in MEMBERS])
        if errors.any():
            relative = np.maximum(errors / errors.mean(), _BEST_RELATIVE_ERROR)
            self._losses = _MEMORY * self._losses + np.log(relative)
