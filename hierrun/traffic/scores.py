"""How good past forecasts turned out to be. Missing samples are never scored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hierrun.traffic.replay import Forecast
from hierrun.traffic.series import Values


@dataclass(frozen=True)
class QuietRecord:
    predicted: int
    really_quiet: int  # In every one of their samples.
    # The share of the samples in those windows that were quiet.
    time_share: float
    # The share of all samples that were quiet: what picking a moment at random would achieve.
    chance: float


def scorable(forecasts: Sequence[Forecast], values: Values) -> list[Forecast]:
    """Those whose period has passed, from the first that knew a period, if any did.

    Before that, "repeat the last period" has no period to repeat, and is too easy to beat.
    """
    passed = [
        forecast
        for forecast in forecasts
        if forecast.stop <= len(values) and not np.isnan(_actual(forecast, values)).all()
    ]
    return passed[next((i for i, forecast in enumerate(passed) if forecast.period), 0) :]


def mean_squared_error(forecasts: Sequence[Forecast], values: Values, method: str) -> float:
    errors = [np.subtract(*_pair(forecast, values, method)) for forecast in forecasts]
    return float(np.mean(np.concatenate(errors) ** 2)) if errors else np.nan


def mean_dtw(forecasts: Sequence[Forecast], values: Values, method: str) -> float:
    distances = [dtw_distance(*_pair(forecast, values, method)) for forecast in forecasts]
    return float(np.mean(distances)) if distances else np.nan


def dtw_distance(first: Values, second: Values) -> float:
    """The least sum of absolute differences over all warpings of time. It is exact."""
    row = np.append(0, np.full(len(second), np.inf))
    for value in first:
        costs = np.abs(second - value)
        running = np.cumsum(costs)
        # A path enters this row at some column and then runs along it, which a running minimum
        # works out for all columns at once.
        entries = np.minimum(row[1:], row[:-1]) + costs - running
        row = np.append(np.inf, running + np.minimum.accumulate(entries))
    return max(float(row[-1]), 0.0)


def quiet_record(forecasts: Sequence[Forecast], values: Values) -> QuietRecord:
    periods, windows = [], []
    for forecast in forecasts:
        actual, level = _actual(forecast, values), forecast.quiet_level
        periods.append(actual[~np.isnan(actual)] <= level)
        for window in forecast.quiet_windows:
            if len(known := actual[window][~np.isnan(actual[window])]):
                windows.append(known <= level)
    really_quiet = sum(bool(window.all()) for window in windows)
    return QuietRecord(len(windows), really_quiet, _share_true(windows), _share_true(periods))


def _share_true(parts: Sequence[NDArray[np.bool_]]) -> float:
    return float(np.concatenate(parts).mean()) if parts else np.nan


def _actual(forecast: Forecast, values: Values) -> Values:
    return values[forecast.start : forecast.stop]


def _pair(forecast: Forecast, values: Values, method: str) -> tuple[Values, Values]:
    actual = _actual(forecast, values)
    known = ~np.isnan(actual)
    return forecast.by_method[method][known], actual[known]
