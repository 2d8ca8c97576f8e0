"""Shared by the readers that take one record at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import pandas as pd

from hierrun.files.source import FAULT
from hierrun.files.tables.dates import LAST_TIME_S
from hierrun.files.tables.grid import batches
from hierrun.jobs.reading.fields import Job, damage, number
from hierrun.jobs.reading.source import Source
from hierrun.jobs.table import COLUMNS, TEXT, TIME

_Record = TypeVar("_Record")

# A crash can cut a line short, and the next record then follows it without a break.
RUN_TOGETHER = "two records have run together"
_FEWEST_OF_A_SITE = 10  # Fewer jobs may well be one person's on any cluster.


def collect(
    records: Iterable[tuple[int, _Record]], parse: Callable[[_Record], Job | None]
) -> pd.DataFrame:
    """Parse numbered records. `parse` returns None for no job, or raises ValueError for damage."""
    frames = [_frame(batch) for batch in batches(_parsed(records, parse))]
    return pd.concat(frames) if frames else pd.DataFrame({FAULT: pd.Series(dtype=TEXT)})


def unix_time(text: str, what: str) -> float | None:
    """Schedulers write 0 for never. Univa Grid Engine counts in milliseconds."""
    seconds = number(text, what)
    seconds = seconds / 1000 if seconds > 1e11 else seconds
    if seconds > LAST_TIME_S:
        raise damage(f"{what} is not a time", text)
    return seconds if seconds > 0 else None


def as_times(seconds: pd.Series) -> pd.Series:
    microseconds = (seconds.astype(float) * 1e6).round().to_numpy()
    return pd.Series(pd.DatetimeIndex(microseconds.astype("M8[us]"), tz="UTC"), seconds.index)


def note_single_user(jobs: pd.DataFrame, source: Source, remedy: str) -> None:
    """Warn of an export of one user's jobs: schedulers hide the others' without a word."""
    if "user" not in jobs or source.options.keep_bad_rows:
        return
    users = jobs["user"].dropna()
    if len(users) >= _FEWEST_OF_A_SITE and (users == users.iloc[0]).all():
        source.assume(f"all its jobs are one user's. If the site has others, {remedy}.")


def _parsed(
    records: Iterable[tuple[int, _Record]], parse: Callable[[_Record], Job | None]
) -> Iterator[tuple[int, Job]]:
    for line, record in records:
        try:
            job = parse(record)
        except ValueError as error:
            job = {FAULT: str(error)}
        if job is not None:
            yield line, job


def _frame(batch: list[tuple[int, Job]]) -> pd.DataFrame:
    lines, jobs = zip(*batch, strict=True)
    raw = pd.DataFrame(list(jobs), index=list(lines), dtype=object)
    columns = {FAULT: pd.Series(None, raw.index, dtype=TEXT)}
    for name in raw.columns:
        kind = COLUMNS.get(name, TEXT)
        values = raw[name].astype("str") if kind == TEXT else raw[name].astype(float)
        columns[name] = as_times(values) if kind == TIME else values
    return pd.DataFrame(columns)
