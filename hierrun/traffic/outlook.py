"""The answer for a series: its period, what comes next, and how past forecasts fared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hierrun.display import counted
from hierrun.errors import InputError
from hierrun.traffic import scores
from hierrun.traffic.limits import MAX_PERIOD_SAMPLES
from hierrun.traffic.period import MIN_CYCLES
from hierrun.traffic.replay import Forecast, Progress, Replay
from hierrun.traffic.series import Series, TooShort


@dataclass(frozen=True)
class ForecastOptions:
    period_s: float | None = None
    quiet_below: float | None = None
    networks: Sequence[str] = ()
    seed: int = 0


@dataclass(frozen=True)
class Outlook:
    series: Series
    ahead: Forecast
    scored: list[Forecast]
    mse: dict[str, float]
    dtw: dict[str, float]
    quiet_record: scores.QuietRecord

    @property
    def period_s(self) -> float | None:
        return self.series.seconds(self.ahead.period.samples) if self.ahead.period else None

    @property
    def quiet_windows_s(self) -> list[tuple[float, float]]:
        """A sample covers the interval that ends at its time."""
        before = self.ahead.start - 1
        return [
            (self.series.time_s(before + window.start), self.series.time_s(before + window.stop))
            for window in self.ahead.quiet_windows
        ]

    def as_json(self) -> dict[str, object]:
        """The fields of `--json`. NaN stands for a figure that is not defined."""
        series, ahead, record = self.series, self.ahead, self.quiet_record
        return {
            "column": series.name,
            "interval_s": series.interval_s,
            "period_s": self.period_s,
            "period_correlation": ahead.period.correlation if ahead.period else None,
            "forecast": {
                "t_s": [series.time_s(sample) for sample in range(ahead.start, ahead.stop)],
                **{method: ahead.by_method[method].tolist() for method in self.mse},
            },
            "quiet_below": ahead.quiet_level,
            "quiet_windows": [{"start_s": a, "end_s": b} for a, b in self.quiet_windows_s],
            "scored_forecasts": len(self.scored),
            "mse": self.mse,
            "dtw": self.dtw,
            "past_quiet_windows": {
                "predicted": record.predicted,
                "really_quiet": record.really_quiet,
            },
            "notes": series.notes,
        }


def forecast_series(
    series: Series, options: ForecastOptions | None = None, progress: Progress | None = None
) -> Outlook:
    """Replay `series`, and forecast the period after its end."""
    replay = start_replay(series, options or ForecastOptions())
    replay.advance(series.values, progress)
    return outlook_of(series, replay)


def start_replay(series: Series, options: ForecastOptions) -> Replay:
    return Replay(
        period=None if options.period_s is None else _in_samples(options.period_s, series),
        quiet_below=options.quiet_below,
        networks=list(dict.fromkeys(options.networks)),
        seed=options.seed,
    )


def outlook_of(series: Series, replay: Replay) -> Outlook:
    values = series.values
    scored = scores.scorable(replay.forecasts, values)
    return Outlook(
        series,
        replay.next_period(values),
        scored,
        {method: scores.mean_squared_error(scored, values, method) for method in replay.methods},
        {method: scores.mean_dtw(scored, values, method) for method in replay.methods},
        scores.quiet_record(scored, values),
    )


def _in_samples(period_s: float, series: Series) -> int:
    exact = period_s / series.interval_s
    if not (math.isfinite(exact) and 2 <= round(exact) <= MAX_PERIOD_SAMPLES):
        raise InputError(
            f"With a sample every {series.interval_s:g} s, the period must be from "
            f"{series.seconds(2):g} to {series.seconds(MAX_PERIOD_SAMPLES):g} s."
        )
    samples = round(exact)
    if len(series.values) < MIN_CYCLES * samples:
        raise TooShort(
            f"{series.name} is too short: it has {counted(len(series.values), 'sample')}, and "
            f"{MIN_CYCLES} periods of {period_s:g} s take {MIN_CYCLES * samples:,}. "
            "Record for longer."
        )
    return samples
