"""Ways to forecast the next period from the samples so far, and the blend of them.

Each takes a history of at least two periods with no missing sample, and the period in samples.
Only the blend keeps any state.
"""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hierrun.traffic.series import Values

Method = Callable[[Values, int], Values]

PAPER_HISTORY_PERIODS = 5
_ARIMA_ORDER, _ARIMA_MIN_SAMPLES = (3, 1, 0), 40
_OLDER_PERIOD_WEIGHT = 0.7
_RIDGE_PENALTY, _RIDGE_HALF_LIFE_PERIODS = 0.1, 20
_LOOKALIKES = 10
_MAX_COMPARED_SAMPLES = 64
_MEMORY = 0.7
# However well a method did in one period, it can lose its lead within a few more.
_BEST_RELATIVE_ERROR = 0.05


def last_period(history: Values, period: int) -> Values:
    return history[-period:]


def arima(history: Values, period: int) -> Values:
    """The paper's baseline, refitted on the same sliding window as its networks."""
    from statsmodels.tsa.arima.model import ARIMA

    window = history[-max(PAPER_HISTORY_PERIODS * period, _ARIMA_MIN_SAMPLES) :]
    scale = np.diff(window).std()
    if scale <= 1e-9 * window.max():
        return np.full(period, window[-1])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            # Burg's estimate is always stable, and here as good as maximum likelihood, but quicker.
            fit = ARIMA(window / scale, order=_ARIMA_ORDER).fit(method="burg", cov_type="none")
            forecast: Values = fit.forecast(period) * scale
        except ValueError:  # The window is too regular to fit, such as a perfect zigzag.
            return np.full(period, window[-1])
    return forecast if np.isfinite(forecast).all() else np.full(period, window[-1])


def recent_level(history: Values, period: int) -> Values:
    return np.full(period, history[-2 * period :].mean())


def typical_period(history: Values, period: int) -> Values:
    """The mean of past periods, in which the recent ones count most."""
    periods = history[len(history) % period :].reshape(-1, period)
    weights = _OLDER_PERIOD_WEIGHT ** np.arange(len(periods))[::-1]
    return np.asarray(np.average(periods, axis=0, weights=weights))


def ridge(history: Values, period: int) -> Values:
    """Regress each sample on the last three, and on those near one and two periods before it."""
    near_periods = np.add.outer([period, 2 * period], np.arange(-2, 3))
    lags = np.union1d([1, 2, 3], near_periods)
    lags = lags[(lags >= 1) & (lags <= len(history) - period)]
    level = history[-PAPER_HISTORY_PERIODS * period :].mean()
    wave = np.append(history - level, np.zeros(period))

    targets = np.arange(lags.max(), len(history))
    inputs = wave[targets[:, None] - lags]
    weighted = inputs.T * 0.5 ** ((len(history) - targets) / (_RIDGE_HALF_LIFE_PERIODS * period))
    gram = weighted @ inputs
    penalty = (_RIDGE_PENALTY * gram.diagonal().mean() + 1e-12) * np.eye(len(lags))
    coefficients = np.linalg.solve(gram + penalty, weighted @ wave[targets])

    floor, ceiling = -level, history.max() - level
    for sample in range(len(history), len(wave)):
        wave[sample] = min(max(wave[sample - lags] @ coefficients, floor), ceiling)
    return np.asarray(wave[-period:] + level)


def lookalikes(history: Values, period: int) -> Values:
    """Find the stretches that looked most like the last period, and average what followed them.

    They may start anywhere, so this finds its footing again after a stall or a slip in phase.
    """
    stretches = sliding_window_view(history, 2 * period)
    compared = np.arange(period - 1, -1, -(1 + period // _MAX_COMPARED_SAMPLES))
    recency = np.linspace(1, 0.2, len(compared))
    distances = (stretches[:, compared] - history[-period:][compared]) ** 2 @ recency
    # Of equally good ones, the latest.
    nearest = len(distances) - 1 - np.argsort(distances[::-1], kind="stable")[:_LOOKALIKES]
    weights = np.exp(1 - (distances[nearest] + 1e-12) / (distances[nearest[0]] + 1e-12))
    return np.asarray(np.average(stretches[nearest, period:], axis=0, weights=weights))


MEMBERS: dict[str, Method] = {
    "last_period": last_period,
    "arima": arima,
    "recent_level": recent_level,
    "typical_period": typical_period,
    "ridge": ridge,
    "lookalikes": lookalikes,
}


class Blend:
    """The default forecaster: a mean of the methods, weighted by how each has lately done.

    Errors count relative to each other, so one wild period weighs no more than a calm one.
    """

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
