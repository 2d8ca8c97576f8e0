"""Read a recording, or any table of times and traffic, and pick one series from it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.display import counted
from hierrun.errors import InputError, unknown_name
from hierrun.readers import files
from hierrun.readers.options import ReadOptions
from hierrun.readers.report import describe_faults
from hierrun.readers.source import FAULT, Source, as_utf8
from hierrun.readers.tables.dates import SERIAL_DAYS
from hierrun.readers.tables.numbers import Numbers
from hierrun.readers.tables.times import read_times
from hierrun.readers.values import SECONDS_IN
from hierrun.traffic.grid import TooShort, even_series
from hierrun.traffic.layout import TIME_HEADING, read_grid
from hierrun.traffic.limits import MAX_SAMPLES, MAX_VALUE
from hierrun.traffic.recording import read_banner
from hierrun.traffic.series import Series, Values

_TIME_UNITS_S = SECONDS_IN | {"us": 1e-6, "µs": 1e-6, "ns": 1e-9}
# Unix time passed 1e9 s in 2001, so its size tells its unit.
_UNIX_UNITS_S = [(1e18, 1e-9), (1e15, 1e-6), (1e12, 1e-3)]


@dataclass(frozen=True)
class Selection:
    column: str | None = None
    between_s: tuple[float, float] | None = None
    counter: bool | None = None


@dataclass(frozen=True)
class TrafficTable:
    name: str
    times_s: Values
    columns: dict[str, Values]
    notes: list[str]
    column_notes: dict[str, list[str]]
    # These two are known only of hierrun's own recordings.
    source: str | None = None
    is_finished: bool = False

    @property
    def busiest_column(self) -> str:
        return max(self.columns, key=lambda column: float(np.nansum(self.columns[column])))

    def series(self, selection: Selection, preferred: str | None = None) -> Series:
        """Where `selection` names no column, `preferred` is taken, or else the busiest."""
        column, notes = selection.column, list(self.notes)
        if column is None:
            column = preferred if preferred in self.columns else self.busiest_column
            if len(self.columns) > 1:
                choice = f"{column} is the busiest of {len(self.columns)} columns"
                notes.append(f"{choice}. Choose another with --column.")
        if column not in self.columns:
            raise unknown_name("column of numbers", column, self.columns)
        first_s, last_s = selection.between_s or (-np.inf, np.inf)
        kept = (self.times_s >= first_s) & (self.times_s <= last_s)
        if not kept.any():
            raise TooShort(
                f"{self.name}: no row lies between {first_s:g} and {last_s:g} s. Its times run "
                f"from {self.times_s.min():.12g} to {self.times_s.max():.12g} s."
            )
        # What hierrun records is never a running total, however it may look.
        counter = False if selection.counter is None and self.source else selection.counter
        try:
            series = even_series(
                column, self.times_s[kept], self.columns[column][kept], counter=counter
            )
        except InputError as error:
            raise type(error)(f"{self.name}: {error}") from error
        return replace(series, notes=[*notes, *self.column_notes[column], *series.notes])


def read_table(path: Path, *, name: str | None = None, growing: bool = False) -> TrafficTable:
    """`name` is what messages call the file. The last line of a growing one may be half written."""
    name = name or str(path)
    try:
        return _read(Source(name, files.load(path), ReadOptions()), growing)
    except InputError as error:
        # The shared readers may suggest options that only histories have.
        reason, has_option, _ = str(error).replace(str(path), name).partition(" Give --d")
        remedy = " Write plain numbers, and dates like 2025-03-25 14:30." if has_option else ""
        raise type(error)(reason + remedy) from error


def _read(source: Source, growing: bool) -> TrafficTable:
    banner = None
    if not source.data.startswith(b"PAR1"):
        source.data = as_utf8(source.data)
        banner = read_banner(source.data, source.name)
        if not banner.is_finished if banner else growing:
            source.data = source.data[: source.data.rfind(b"\n") + 1]
        if source.data.count(b"\n") > 2 * MAX_SAMPLES:
            raise source.refusal(f"it has over {MAX_SAMPLES:,} rows, the limit. Give a part of it.")
    grid = read_grid(source)
    cells = grid.cells.rename(columns=_printable)
    if cells.empty:
        raise TooShort(f"{source.name}: it has no rows under its headings. Record for longer.")
    notes: list[str] = []
    faults = grid.cells[FAULT]
    cells = cells.loc[faults.isna(), ~cells.columns.duplicated()].drop(columns=_printable(FAULT))
    _report_skipped(faults.dropna(), len(faults), source, notes)

    numbers = Numbers([cells[heading] for heading in cells], grid.delimiter, source)
    time_heading, times_s = _times(cells, numbers, source, notes)
    timeless = pd.Series(f"{time_heading} is not a time", cells.index)[~np.isfinite(times_s)]
    _report_skipped(timeless, len(cells), source, notes)
    cells, times_s = cells[np.isfinite(times_s)], times_s[np.isfinite(times_s)]

    columns, column_notes = {}, {}
    for heading in cells.columns.drop(time_heading, errors="ignore"):
        values, bad = numbers.counts(cells[heading], [], whole=False)
        if values.notna().sum() > len(bad) and not TIME_HEADING.fullmatch(heading):
            _check_size(values, source)
            columns[heading] = values.to_numpy(float)
            column_notes[heading] = [
                f"Taken as missing: {fault}." for fault in describe_faults(bad, source.place)
            ]
    if not columns:
        raise source.refusal("it has no column of traffic. Give one, in plain numbers.")
    about = (banner.source, banner.is_finished) if banner else (None, False)
    return TrafficTable(source.name, times_s, columns, notes, column_notes, *about)


def _times(
    cells: pd.DataFrame, numbers: Numbers, source: Source, notes: list[str]
) -> tuple[str, Values]:
    """The heading of the times, and the times in seconds."""
    named = [heading for heading in cells.columns if TIME_HEADING.fullmatch(heading)]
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


def _seconds(cells: pd.Series, numbers: Numbers, source: Source, notes: list[str]) -> Values:
    sample = cells.dropna().astype("str")[:200]
    if cells.dtype.kind == "m" or sample.str.fullmatch(r"\d+:\d\d:[\d.,]+").mean() > 0.5:
        return numbers.durations(cells, "s")[0].to_numpy(float)
    if cells.dtype.kind == "M" or sample.str.contains(r"\d:\d|\d[-/.]\d+[-/.]\d").mean() > 0.5:
        instants = read_times({"start_time": cells}, None, source)[0]["start_time"]
        if instants.notna().any():
            notes.append(f"Times are seconds from the earliest, {instants.min():%Y-%m-%d %X}.")
        return np.asarray((instants - instants.min()).dt.total_seconds(), float)
    counts = numbers.counts(cells, ["s"], whole=False)[0]
    _check_size(counts, source)
    heading = TIME_HEADING.fullmatch(str(cells.name))
    if unit_s := _TIME_UNITS_S.get((heading["unit"] or "").lower() if heading else ""):
        return np.asarray(counts * unit_s, float)
    if counts.dropna().between(*SERIAL_DAYS).all() and counts.diff().abs().median() < 1 / 24:
        notes.append(f"{cells.name} was read as a spreadsheet's days. For seconds, name it t_s.")
        return np.asarray(((counts - counts.min()) * 86_400).round(3), float)
    unit_s = next((unit for least, unit in _UNIX_UNITS_S if counts.median() >= least), 1)
    return np.asarray(counts * unit_s, float)


def _report_skipped(faults: pd.Series, rows: int, source: Source, notes: list[str]) -> None:
    described = "; ".join(describe_faults(faults, source.place))
    if 2 * len(faults) > rows:
        raise source.refusal(f"most rows cannot be read; {described}. Correct or export it again.")
    if len(faults):
        notes.append(f"Skipped {counted(len(faults), 'row')}; {described}.")


def _check_size(values: pd.Series, source: Source) -> None:
    if len(huge := values[values.abs() > MAX_VALUE]):
        raise source.refusal(
            f"{source.place} {huge.index[0]} has {huge.iloc[0]:g}, and the limit is "
            f"{MAX_VALUE:g}. Correct or remove it."
        )


def _printable(heading: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in heading)
