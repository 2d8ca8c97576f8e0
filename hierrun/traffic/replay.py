"""Walk through a series as if it were arriving, and forecast each period from its past alone.

A finished recording and a live one take this same road, so what is scored is what is served.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hierrun.errors import import_extra
from hierrun.traffic.limits import MAX_REPLAYED_PERIODS, MAX_REPLAYED_SAMPLES
from hierrun.traffic.methods import MEMBERS, PAPER_HISTORY_PERIODS, Blend
from hierrun.traffic.period import Period, current_period
from hierrun.traffic.series import Values, quiet_level, quiet_windows

_HISTORY_PERIODS = 40
_PERIODS_OF_PEAKS = 3
# Until a period has been seen, a forecast reaches a tenth of the past, within these bounds.
_MIN_HORIZON, _MAX_HORIZON = 10, 20

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Forecast:
    """What each method expected from sample `start` on, knowing only the samples before it."""

    start: int
    period: Period | None
    by_method: dict[str, Values]
    quiet_level: float
    # If the series repeats: the most that each moment of the period has lately had.
    recent_peaks: Values | None = None

    @property
    def default(self) -> Values:
        return self.by_method["default"]

    @property
    def quiet_windows(self) -> list[slice]:
        """Where the forecast is quiet, or else where each of the last few periods was.

        A forecast spreads tall bursts whose timing wanders over the whole period, lulls included.
        """
        windows = quiet_windows(self.default, self.quiet_level)
        if windows or self.recent_peaks is None:
            return windows
        return quiet_windows(self.recent_peaks, self.quiet_level)

    @property
    def stop(self) -> int:
        return self.start + len(self.default)


class Replay:
    def __init__(
        self,
        *,
        period: int | None = None,
        quiet_below: float | None = None,
        networks: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        self.methods = ["default", "arima", "last_period", *networks]
        self.forecasts: list[Forecast] = []
        self._given_period, self._quiet_below = period, quiet_below
        self._last_period_seen = period
        self._blend = Blend()
        self._networks = {}
        if networks:
            import_extra("torch", "neural")
            from hierrun.traffic.seq2seq import OnlineSeq2Seq

            self._networks = {cell: OnlineSeq2Seq(cell, seed) for cell in networks}

    def advance(self, values: Values, progress: Progress | None = None) -> None:
        """Learn and forecast once a period, up to the end of `values`, which may grow later."""
        start = self.forecasts[-1].stop if self.forecasts else self._first_start(values)
        # Bounds the work where an earlier phase had a far shorter period than the last one.
        stride = (len(values) - start) // (2 * MAX_REPLAYED_PERIODS)
        while start <= len(values):
            if self.forecasts:
                last = self.forecasts[-1]
                self._blend.learn(last.by_method, values[last.start : last.stop])
            forecast = self._forecast(values[:start], learn=True)
            self.forecasts.append(forecast)
            if forecast.period:
                self._last_period_seen = forecast.period.samples
            if progress:
                progress(start - self.forecasts[0].start, len(values) - self.forecasts[0].start)
            start = max(forecast.stop, start + stride)

    def next_period(self, values: Values) -> Forecast:
        """The forecast from the very end of `values`, which may fall between two updates."""
        return self._forecast(values, learn=False)

    def _first_start(self, values: Values) -> int:
        horizon = self._horizon(self._period(values), len(values))
        replayed = min(MAX_REPLAYED_PERIODS * horizon, MAX_REPLAYED_SAMPLES)
        return max(2 * (self._given_period or _MIN_HORIZON), len(values) - replayed)

    def _period(self, past: Values) -> Period | None:
        return Period(self._given_period, np.nan) if self._given_period else current_period(past)

    def _horizon(self, period: Period | None, known_samples: int) -> int:
        guess = min(max(known_samples // 10, _MIN_HORIZON), _MAX_HORIZON)
        return period.samples if period else self._last_period_seen or guess

    def _forecast(self, past: Values, *, learn: bool) -> Forecast:
        period = self._period(past)
        horizon = self._horizon(period, len(past))
        history = _filled(past[-_HISTORY_PERIODS * horizon :], horizon)
        scale = history.max() or 1.0
        scaled = history / scale

        ahead = {name: method(scaled, horizon) for name, method in MEMBERS.items()}
        for cell, network in self._networks.items():
            if learn:
                network.update(scaled, horizon)
            ahead[cell] = network.forecast(scaled, horizon)
        ahead = {name: values.clip(0) * scale for name, values in ahead.items()}
        ahead["default"] = self._blend.combine(ahead)

        level = self._quiet_below
        if level is None:
            level = quiet_level(history[-PAPER_HISTORY_PERIODS * horizon :])
        recent, peaks = history[-_PERIODS_OF_PEAKS * horizon :], None
        if period and len(recent) == _PERIODS_OF_PEAKS * horizon:
            peaks = recent.reshape(-1, horizon).max(axis=0)
        return Forecast(len(past), period, ahead, level, peaks)


def _filled(history: Values, period: int) -> Values:
    """A missing sample is taken to be like the one a period earlier."""
    filled, missing = history.copy(), np.isnan(history)
    level = 0.0 if missing.all() else history[~missing].mean()
    for sample in np.flatnonzero(missing):
        filled[sample] = filled[sample - period] if sample >= period else level
    return filled
