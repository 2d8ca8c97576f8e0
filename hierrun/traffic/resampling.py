"""Turn readings as they were taken into an even series, and say what that took."""

import numpy as np

from hierrun.display import counted, duration
from hierrun.errors import InputError
from hierrun.traffic.limits import MAX_SAMPLES, MIN_SAMPLES
from hierrun.traffic.series import Series, TooShort, Values

# Steps within this share of a whole number of intervals are a timer's jitter.
_JITTER = 0.2
# In uneven sampling, a step of more intervals than this is a gap.
_GAP_INTERVALS = 3
_MIN_RISES_PER_RESET = 10
_SHORTEST_INTERVAL_S = 1e-6


def even_series(name: str, times_s: Values, readings: Values, *, counter: bool | None) -> Series:
    """`counter` says whether the readings are a running total. None leaves that to their shape."""
    notes: list[str] = []
    known = ~np.isnan(readings)
    check_length(name, int(known.sum()))
    if outside := int(np.sum((times_s < times_s[known].min()) | (times_s > times_s[known].max()))):
        notes.append(
            f"Left out at the start or end, for having no value: {counted(outside, 'row')}."
        )
    times_s, readings = _in_order(times_s[known], readings[known], notes)

    is_counter = _looks_like_counter(times_s, readings) if counter is None else counter
    if is_counter:
        hint = " If it is not one, use --no-counter." if counter is None else ""
        notes.append(f"{name} was read as a running total, and its increases were used.{hint}")
        times_s, readings = times_s[1:], np.diff(readings)
    if negatives := int(np.sum(readings < 0)):
        fault = "counter reset" if is_counter else "negative value"
        notes.append(f"{counted(negatives, fault)}: the traffic there is taken as unknown.")
        readings = np.where(readings < 0, np.nan, readings)

    values, interval_s = _on_grid(times_s, readings, is_counter, notes)
    missing = int(np.isnan(values).sum())
    check_length(name, len(values) - missing)
    if missing:
        notes.append(
            f"Missing: {counted(missing, 'sample')} of {len(values):,}. "
            "Forecasts fill them in from the period before, and scores leave them out."
        )
    return Series(name, values, interval_s, float(times_s[0]), notes)


def check_length(name: str, samples: int) -> None:
    if samples < MIN_SAMPLES:
        raise TooShort(
            f"{name} is too short: it has {counted(samples, 'sample')}, and a forecast needs "
            f"{MIN_SAMPLES}. Record for longer, or with a shorter --interval."
        )


def _in_order(times_s: Values, readings: Values, notes: list[str]) -> tuple[Values, Values]:
    distinct, position, repeats = np.unique(times_s, return_inverse=True, return_counts=True)
    repeated = len(times_s) - len(distinct)
    if 3 * repeated > len(times_s):
        raise InputError(
            f"{repeated:,} of {len(times_s):,} rows repeat an earlier time. "
            "Give one row for each time, with a column for each node."
        )
    if repeated:
        notes.append(f"Averaged with another row of the same time: {counted(repeated, 'row')}.")
    if np.any(np.diff(times_s) < 0):
        notes.append("The rows were not in order of time, and have been sorted.")
    return distinct, np.bincount(position, readings) / repeats


def _looks_like_counter(times_s: Values, readings: Values) -> bool:
    """It only rises, but for rare resets. Traffic that ramps up falls again at even intervals."""
    changes = np.diff(readings)
    falls = np.flatnonzero(changes < 0)
    if np.sum(changes > 0) < _MIN_RISES_PER_RESET * max(len(falls), 1):
        return False
    if len(falls) < 3:
        return True
    spacing = np.diff(times_s[falls])
    wraps_at_32_bits = 0.9 * 2**32 < readings.max() < 2**32
    falls_far = np.all(readings[falls + 1] < readings[falls] / 2)
    return bool(falls_far and (wraps_at_32_bits or spacing.std() > 0.25 * spacing.mean()))


def _on_grid(
    times_s: Values, readings: Values, are_amounts: bool, notes: list[str]
) -> tuple[Values, float]:
    steps_s = np.diff(times_s)
    usual_s = float(np.quantile(steps_s, 0.5, method="lower"))
    _check_span(times_s, usual_s)
    intervals = np.maximum(np.round(steps_s / usual_s), 1)
    if np.mean(np.abs(steps_s / usual_s - intervals) <= _JITTER) >= 0.95:
        values = np.full(int(intervals.sum()) + 1, np.nan)
        # A counter's increase over a gap cannot be placed within it.
        spans_gap = np.append(False, intervals > 1) & are_amounts
        values[np.append(0, np.cumsum(intervals)).astype(int)] = np.where(
            spans_gap, np.nan, readings
        )
        return values, _tidy(steps_s[np.abs(steps_s / usual_s - 1) <= _JITTER])

    interval_s = _tidy(steps_s[intervals <= _GAP_INTERVALS])
    _check_span(times_s, interval_s)
    widths = np.append(interval_s, steps_s) / interval_s
    are_amounts = are_amounts or _roughness(readings / widths) < _roughness(readings)
    notes.append(
        f"Sampling is uneven, so the series was resampled every {duration(interval_s)}, taking "
        f"each value as {'the amount' if are_amounts else 'the rate'} since the row before."
    )
    return _resampled(widths, readings / widths if are_amounts else readings), interval_s


def _check_span(times_s: Values, interval_s: float) -> None:
    if interval_s < _SHORTEST_INTERVAL_S or times_s[-1] - times_s[0] > MAX_SAMPLES * interval_s:
        raise InputError(
            f"The times run from {times_s[0]:g} to {times_s[-1]:g} s in steps of {interval_s:g} s. "
            f"The limits are {MAX_SAMPLES:,} samples and a microsecond. Look for a wrong time."
        )


def _tidy(steps_s: Values) -> float:
    """The mean step, with no more digits than its jitter allows: 0.1, not 0.099999."""
    mean, doubt = float(steps_s.mean()), 2 * float(steps_s.std()) / len(steps_s)
    rounded = (float(f"{mean:.{digits}g}") for digits in range(1, 10))
    return next((step for step in rounded if abs(step - mean) <= doubt + 1e-7 * mean), mean)


def _roughness(values: Values) -> float:
    known = values[~np.isnan(values)]
    return float(np.abs(np.diff(known)).sum() / (known.sum() or 1))


def _resampled(widths: Values, rates: Values) -> Values:
    """Each rate holds for its width, in intervals. Nothing that was sent is lost or made up."""
    is_known = ~np.isnan(rates) & (widths < _GAP_INTERVALS + 0.5)
    edges = np.append(0, np.cumsum(widths))
    grid = np.arange(int(edges[-1] + 1e-6) + 1)

    def within_cells(per_interval: Values) -> Values:
        running = np.append(0, np.cumsum(np.where(is_known, per_interval * widths, 0)))
        return np.asarray(np.diff(np.interp(grid, edges, running)).clip(0))

    covered = within_cells(np.ones(len(widths)))
    return np.asarray(within_cells(rates) / np.where(covered > 0.5, covered, np.nan))
