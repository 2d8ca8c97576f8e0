"""Find a table's column of times, and read it as seconds."""

import re

import numpy as np
import pandas as pd

from hierrun.files.source import Source
from hierrun.files.tables.dates import SERIAL_DAYS
from hierrun.files.tables.numbers import Numbers
from hierrun.files.tables.times import read_times
from hierrun.files.values import SECONDS_IN
from hierrun.traffic.limits import MAX_VALUE
from hierrun.traffic.series import Values

TIME_HEADING = re.compile(
    r"(t|ts|(?:date|unix|sample|elapsed)?[\W_]*time(?:[\W_]*stamp)?|date|epoch|elapsed|seconds?)"
    r"(?:[\W_]+(?:in\W)?(?P<unit>[a-zµ]+))?\W*",
    re.IGNORECASE,
)
_UNITS_S = (
    SECONDS_IN
    | dict.fromkeys(["us", "µs".casefold(), "usec", "micros", "microseconds"], 1e-6)
    | dict.fromkeys(["ns", "nsec", "nanos", "nanoseconds"], 1e-9)
)
# Unix time passed 1e9 s in 2001, so its size tells its unit.
_UNIX_UNITS_S = [(1e18, 1e-9), (1e15, 1e-6), (1e12, 1e-3)]
_DAY_S = 86_400
_SAMPLED_CELLS = 200


def find_times(
    cells: pd.DataFrame, named: list[str], numbers: Numbers, source: Source, notes: list[str]
) -> tuple[str, Values]:
    """The heading of the times, and the times. `named` are the headings that say they are times."""
    if named:
        # Of a date and a time, the time.
        heading = max(named, key=lambda each: cells[each].nunique())
        return heading, _seconds(cells[heading], numbers, source, notes)
    if len(cells.columns) > 1:
        heading, remarks = cells.columns[0], list[str]()
        times_s = _seconds(cells[heading], numbers, source, remarks)
        if len(times_s) > 1 and np.mean(np.diff(times_s) > 0) > 0.9:
            notes += [f"{heading} was taken as the time. To be sure, name the times t_s.", *remarks]
            return heading, times_s
    notes.append("There is no column of times, such as t_s, so rows were taken as 1 s apart.")
    return "", np.arange(len(cells), dtype=float)


def check_magnitude(values: pd.Series, source: Source) -> None:
    if len(huge := values[values.abs() > MAX_VALUE]):
        raise source.refusal(
            f"{source.place} {huge.index[0]} has {huge.iloc[0]:g}, and the limit is "
            f"{MAX_VALUE:g}. Correct or remove it."
        )


def _seconds(cells: pd.Series, numbers: Numbers, source: Source, notes: list[str]) -> Values:
    sample = cells.dropna().head(_SAMPLED_CELLS).astype("str")
    if cells.dtype.kind == "m" or sample.str.fullmatch(r"\d+:\d\d:[\d.,]+").mean() > 0.5:
        clock_s = numbers.durations(cells, "s")[0]
        check_magnitude(clock_s, source)
        return _past_midnight(clock_s.to_numpy(float, copy=True))
    if cells.dtype.kind == "M" or sample.str.contains(r"\d:\d|\d[-/.]\d+[-/.]\d").mean() > 0.5:
        instants = read_times({"time": cells}, None, source)[0]["time"]
        if instants.notna().any():
            notes.append(f"Times are seconds from the earliest, {instants.min():%Y-%m-%d %X}.")
        return np.asarray((instants - instants.min()).dt.total_seconds(), float)
    counts = numbers.counts(cells, ["s"], whole=False)[0]
    check_magnitude(counts, source)
    heading, known = TIME_HEADING.fullmatch(str(cells.name)), counts.dropna()
    if unit_s := _UNITS_S.get((heading["unit"] or "").casefold() if heading else ""):
        return np.asarray(counts * unit_s, float)
    if (
        len(known) > 1
        and known.between(*SERIAL_DAYS).all()
        and known.diff().abs().median() < 1 / 24
    ):
        notes.append(f"{cells.name} was read as a spreadsheet's days. For seconds, name it t_s.")
        return np.asarray(((counts - known.min()) * _DAY_S).round(3), float)
    unit_s = next((unit for least, unit in _UNIX_UNITS_S if known.median() >= least), 1)
    return np.asarray(counts * unit_s, float)


def _past_midnight(clock_s: Values) -> Values:
    """Times of day run on into the next day, unless the rows are plainly out of order."""
    known = ~np.isnan(clock_s)
    if np.all(clock_s[known] < _DAY_S):
        running_s = np.unwrap(clock_s[known], period=_DAY_S)
        steps_s = np.diff(running_s)
        if np.all(steps_s >= 0) or np.all(steps_s <= 0):
            clock_s[known] = running_s
    return clock_s
