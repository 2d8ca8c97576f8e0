"""Make every reader's jobs mean the same, and fill in what follows from the rest.

Nothing here changes a table that it has been applied to, which lets hierrun read what it wrote.
"""

import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hierrun.files.tables.cells import is_tidy, renamed
from hierrun.files.tables.dates import LAST_TIME_S
from hierrun.jobs.frames import conform
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import COLUMNS, LIVE_STATES, NUMBER, TIMES, WAITING_STATES

_Floats = NDArray[np.float64]

_UNSET_S = 2**31 - 1  # What many programs write for "unlimited" or "unknown".
_ABSURD = 2.0**64  # No scheduler can count so far.
_LAST_TIME = LAST_TIME_S * 1e6
_MAY_BE_ZERO = ("runtime_s", "wait_s")
_POSITIVE = [name for name, kind in COLUMNS.items() if kind == NUMBER and name not in _MAY_BE_ZERO]
# Only numbers that are written back as they were: not 007, 1.10 or a 20-digit id.
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.0|\.[0-9]{0,16}[1-9])?(e[-+][0-9]{1,2})?"


def impossible(jobs: pd.DataFrame) -> pd.Series:
    """Rows whose runtime cannot be true."""
    runtime = jobs.get("runtime_s", pd.Series(float("nan"), jobs.index))
    if "start_time" in jobs and "end_time" in jobs and runtime.isna().any():
        span = (jobs["end_time"] - jobs["start_time"]).dt.total_seconds()
        is_live = jobs["state"].isin(LIVE_STATES) if "state" in jobs else False
        runtime = runtime.where(runtime.notna() | is_live, span)
    return (runtime < 0) | (runtime > _UNSET_S)


def complete(jobs: pd.DataFrame) -> pd.DataFrame:
    jobs = conform(jobs)
    for name in jobs.columns:
        if jobs[name].dtype == object:  # Files that disagree on an extra column's type.
            jobs[name] = jobs[name].map(_as_written, na_action="ignore").astype("str")
        if jobs[name].dtype == "str":
            jobs[name] = _tidy(jobs[name])
    for name in _POSITIVE:
        jobs[name] = jobs[name].where(jobs[name].between(0, _ABSURD, inclusive="neither"))
    for name in ("requested_walltime_s", "wait_s"):
        jobs[name] = jobs[name].where(jobs[name].between(0, _UNSET_S - 1))
    return derive(jobs)


def derive(jobs: pd.DataFrame) -> pd.DataFrame:
    is_waiting, is_live = (
        jobs["state"].isin(each).to_numpy() for each in (WAITING_STATES, LIVE_STATES)
    )
    # In microseconds, which floats hold exactly.
    submit, eligible, start, end = (_microseconds(jobs[name]) for name in TIMES)
    runtime, wait = (np.where(is_waiting, np.nan, jobs[name]) for name in ("runtime_s", "wait_s"))
    # A listing gives the start and end that it expects, which are not facts.
    start[is_waiting], end[is_live] = np.nan, np.nan

    ready = np.where(np.isnan(eligible), submit, eligible)
    has_run = is_live | ~np.isnan(runtime)
    _fill(start, lambda at: end[at] - runtime[at] * 1e6, _LAST_TIME)
    _fill(start, lambda at: np.where(has_run[at], ready[at] + wait[at] * 1e6, np.nan), _LAST_TIME)
    _fill(end, lambda at: np.where(is_live[at], np.nan, start[at] + runtime[at] * 1e6), _LAST_TIME)
    _fill(runtime, lambda at: (end[at] - start[at]) / 1e6, _UNSET_S)
    _fill(wait, lambda at: (start[at] - ready[at]) / 1e6, _UNSET_S)
    start_time, end_time = (
        pd.DatetimeIndex(times.round().astype("datetime64[us]"), tz="UTC") for times in (start, end)
    )
    return jobs.assign(start_time=start_time, end_time=end_time, runtime_s=runtime, wait_s=wait)


def with_labelled(jobs: pd.DataFrame, solvers: Solvers) -> pd.DataFrame:
    """Fill a parameter from the column that bears its label: OpenFOAM's `elements` from `cells`."""
    known = every_parameter(solvers).keys() - COLUMNS.keys()
    for config in solvers.values():
        for name, parameter in config.parameters.items():
            label = parameter.label.lower()
            if label in jobs and label in known and label not in config.parameters:
                given = jobs[label].where(jobs["solver"] == config.name)
                if given.notna().any():
                    jobs[name] = jobs[name].fillna(given) if name in jobs else given
    return jobs


def with_numeric_extras(jobs: pd.DataFrame, categories: set[str]) -> pd.DataFrame:
    """Extra columns that hold nothing but numbers become numbers."""
    for name in jobs.columns:
        if name in COLUMNS or name in categories or jobs[name].dtype != "str":
            continue
        text = jobs[name].dropna()
        if len(text) and all(part.str.fullmatch(_PLAIN_NUMBER).all() for part in (text[:9], text)):
            jobs[name] = jobs[name].astype("double[pyarrow]").astype(float)
    return jobs


def _microseconds(times: pd.Series) -> _Floats:
    return np.where(times.isna(), np.nan, times.to_numpy("datetime64[us]").view(np.int64))


def _fill(values: _Floats, derived: Callable[[NDArray[np.intp]], _Floats], limit: float) -> None:
    """Fill the gaps in place, with what is derived for them if it lies between 0 and `limit`."""
    gaps = np.flatnonzero(np.isnan(values))
    with np.errstate(over="ignore"):  # A row that is kept for its error may hold any number.
        found = derived(gaps)
    values[gaps] = np.where((found >= 0) & (found < limit), found, np.nan)


def _as_written(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _tidy(text: pd.Series) -> pd.Series:
    """Trimmed, without NULs, and with accents composed as everywhere but macOS."""
    if is_tidy(pa.array(text)):
        return text
    is_odd = text.str.contains(r"[^ -~]|^ | $|^$")
    tidy = renamed(
        text.where(is_odd),
        lambda each: unicodedata.normalize("NFC", each.replace("\0", "")).strip() or None,
    )
    return text.mask(is_odd, tidy)
