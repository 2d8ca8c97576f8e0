"""Read a recording, or any table of times and traffic, and pick one series from it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.display import counted, printable
from hierrun.errors import InputError, unknown_name
from hierrun.files import folders as files
from hierrun.files.report import describe_faults, listed
from hierrun.files.source import FAULT, Source
from hierrun.files.tables.grid import unique_headings
from hierrun.files.tables.headings import squeezed
from hierrun.files.tables.numbers import Numbers
from hierrun.files.text import as_utf8
from hierrun.traffic.layout import is_parquet, read_grid
from hierrun.traffic.recording import read_banner
from hierrun.traffic.resampling import check_length, even_series
from hierrun.traffic.series import Series, TooShort, Values
from hierrun.traffic.times import TIME_HEADING, check_magnitude, find_times

# Headings that a table of jobs or of a workflow's tasks has, without their punctuation.
_OF_JOBS = {"jobid", "jobidraw", "jobnumber", "taskid", "nativeid", "submittime", "peakrss"}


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
        try:
            series = self._even(column, selection)
        except InputError as error:
            raise type(error)(f"{self.name}: {error}") from error
        return replace(series, notes=[*notes, *self.column_notes[column], *series.notes])

    def _even(self, column: str, selection: Selection) -> Series:
        # First, because a recording that has just begun does not name all its nodes yet.
        check_length(column, len(self.times_s))
        if column not in self.columns:
            raise unknown_name("column of numbers", column, self.columns)
        first_s, last_s = selection.between_s or (-np.inf, np.inf)
        kept = (self.times_s >= first_s) & (self.times_s <= last_s)
        if not kept.any():
            raise TooShort(
                f"no row lies between {first_s:g} and {last_s:g} s. Its times run "
                f"from {self.times_s.min():.12g} to {self.times_s.max():.12g} s."
            )
        # What hierrun records is never a running total, however it may look.
        counter = False if selection.counter is None and self.source else selection.counter
        return even_series(column, self.times_s[kept], self.columns[column][kept], counter=counter)


def read_table(path: Path, *, name: str | None = None, growing: bool = False) -> TrafficTable:
    """Read a file that messages call `name`. A growing one's last line may be half written."""
    name = name or str(path)
    try:
        return _read(Source(name, files.load(path)), growing)
    except InputError as error:
        # The shared readers may suggest options that only histories have.
        reason, has_option, _ = str(error).replace(str(path), name).partition(" Give --d")
        remedy = " Write plain numbers, and dates like 2025-03-25 14:30." if has_option else ""
        raise type(error)(reason + remedy) from error


def _read(source: Source, growing: bool) -> TrafficTable:
    banner = None
    if not is_parquet(source):
        source.data = as_utf8(source.data)
        banner = read_banner(source.data, source.name)
        if (not banner.is_finished) if banner else growing:
            source.data = source.data[: source.data.rfind(b"\n") + 1]
    grid = read_grid(source)
    if grid.cells.empty:
        raise TooShort(f"{source.name}: it has no rows under its headings. Record for longer.")
    notes: list[str] = []
    faults = grid.cells.pop(FAULT)
    _report_skipped(faults.dropna(), len(faults), source, notes)
    cells = grid.cells[faults.isna()]
    cells.columns = pd.Index(unique_headings([printable(heading) for heading in cells.columns]))
    _refuse_jobs(cells, source)

    # A node may be called anything, "epoch" included.
    is_as_recorded = banner is not None and "t_s" in cells
    named = ["t_s"] if is_as_recorded else list(filter(TIME_HEADING.fullmatch, cells.columns))
    numbers = Numbers([cells[heading] for heading in cells], grid.delimiter, source)
    time_heading, times_s = find_times(cells, named, numbers, source, notes)
    is_timed = np.isfinite(times_s)
    timeless = pd.Series(f"{time_heading} is not a time", cells.index[~is_timed], dtype="str")
    _report_skipped(timeless, len(cells), source, notes)
    cells = cells.drop(columns=[time_heading, *named], errors="ignore")[is_timed]

    columns, column_notes = _traffic_columns(cells, numbers, source)
    if others := [heading for heading in cells.columns if heading not in columns]:
        notes.append(f"Not plain numbers, so not taken as traffic: {listed(others)}.")
    about = (banner.source, banner.is_finished) if banner else (None, False)
    return TrafficTable(source.name, times_s[is_timed], columns, notes, column_notes, *about)


def _refuse_jobs(cells: pd.DataFrame, source: Source) -> None:
    """Refuse a table with a row for each job. Samples may name their job, but repeat it."""
    for heading in cells.columns:
        if squeezed(heading) in _OF_JOBS and 2 * cells[heading].nunique() > len(cells):
            raise source.refusal(
                f"by its column {heading}, it lists jobs or tasks, and not traffic. "
                "Give a recording, or a table with a row for each moment."
            )


def _traffic_columns(
    cells: pd.DataFrame, numbers: Numbers, source: Source
) -> tuple[dict[str, Values], dict[str, list[str]]]:
    """The columns that are mostly numbers, and what could not be read in each."""
    columns, notes = {}, {}
    for heading in cells.columns:
        values, bad = numbers.counts(cells[heading], [], whole=False)
        if values.notna().sum() > len(bad):
            check_magnitude(values, source)
            columns[heading] = values.to_numpy(float)
            faults = describe_faults(bad, source.place)
            notes[heading] = [f"Taken as missing: {fault}." for fault in faults]
    if not columns:
        raise source.refusal("it has no column of traffic. Give one, in plain numbers.")
    return columns, notes


def _report_skipped(faults: pd.Series, rows: int, source: Source, notes: list[str]) -> None:
    described = "; ".join(describe_faults(faults, source.place))
    if 2 * len(faults) > rows:
        raise source.refusal(f"most rows cannot be read; {described}. Correct or export it again.")
    if len(faults):
        notes.append(f"Skipped {counted(len(faults), 'row')}; {described}.")
