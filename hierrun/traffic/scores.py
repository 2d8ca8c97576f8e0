"""How good past forecasts turned out to be. Missing samples are never scored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hierrun.traffic.quiet import quiet_windows
from hierrun.traffic.replay import Forecast
from hierrun.traffic.series import Values


@dataclass(frozen=True)
class QuietRecord:
    predicted: int
    really_quiet: int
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
    """A window was really quiet if its real traffic averaged no more than the quiet level."""
    verdicts, quiet_samples, samples = [], 0, 0
    for forecast in forecasts:
        actual = _actual(forecast, values)
        quiet_samples += int(np.sum(actual <= forecast.quiet_level))
        samples += int(np.sum(~np.isnan(actual)))
        for window in quiet_windows(forecast.default, forecast.quiet_level):
            if not np.isnan(actual[window]).all():
                verdicts.append(bool(np.nanmean(actual[window]) <= forecast.quiet_level))
    return QuietRecord(len(verdicts), sum(verdicts), quiet_samples / samples if samples else np.nan)


def _actual(forecast: Forecast, values: Values) -> Values:
    return values[forecast.start : forecast.stop]


def _pair(forecast: Forecast, values: Values, method: str) -> tuple[Values, Values]:
    actual = _actual(forecast, values)
    known = ~np.isnan(actual)
    return forecast.by_method[method][known], actual[known]
