"""Make every reader's jobs mean the same, and fill in what follows from the rest.

Nothing here changes a table that it has been applied to, which lets hierrun read what it wrote.
"""

import unicodedata

import pandas as pd

from hierrun.jobs.table import COLUMNS, LIVE_STATES, WAITING_STATES, conform
from hierrun.readers.records import LAST_TIME_S
from hierrun.readers.slurm.values import SENTINEL
from hierrun.readers.tables.cells import renamed

_POSITIVE = ("requested_walltime_s", "nodes", "cpus", "requested_memory_bytes", "used_memory_bytes")
# Only numbers that are written back as they were: not 007, 1.10 or a 20-digit id.
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.0|\.[0-9]{0,16}[1-9])?(e[-+][0-9]{1,2})?"


def impossible(jobs: pd.DataFrame) -> pd.Series:
    """Rows whose runtime cannot be true."""
    runtime = jobs.get("runtime_s", pd.Series(float("nan"), jobs.index))
    if "start_time" in jobs and "end_time" in jobs:
        span = (jobs["end_time"] - jobs["start_time"]).dt.total_seconds()
        is_live = jobs["state"].isin(LIVE_STATES) if "state" in jobs else False
        runtime = runtime.where(runtime.notna() | is_live, span)
    return (runtime < 0) | (runtime > SENTINEL)


def complete(jobs: pd.DataFrame) -> pd.DataFrame:
    jobs = conform(jobs)
    for name in jobs.columns:
        if jobs[name].dtype == object:  # Files that disagree on an extra column's type.
            jobs[name] = jobs[name].map(_as_written, na_action="ignore").astype("str")
        if jobs[name].dtype == "str":
            jobs[name] = _tidy(jobs[name])
    for name in _POSITIVE:
        jobs[name] = jobs[name].where(jobs[name] > 0)
    for name in ("requested_walltime_s", "wait_s"):
        jobs[name] = jobs[name].where(jobs[name].between(0, SENTINEL - 1))
    return derive(jobs)


def derive(jobs: pd.DataFrame) -> pd.DataFrame:
    # A listing gives the start and end that it expects, which are not facts.
    is_waiting, is_live = jobs["state"].isin(WAITING_STATES), jobs["state"].isin(LIVE_STATES)
    start, end = jobs["start_time"].mask(is_waiting), jobs["end_time"].mask(is_live)
    runtime, wait = jobs["runtime_s"].mask(is_waiting), jobs["wait_s"].mask(is_waiting)
    ready = jobs["eligible_time"].fillna(jobs["submit_time"])

    start = start.fillna(_shifted(end, -runtime))
    start = start.fillna(_shifted(ready, wait).where(runtime.notna() | is_live))
    end = end.fillna(_shifted(start, runtime).mask(is_live))
    return jobs.assign(
        start_time=start,
        end_time=end,
        runtime_s=runtime.fillna(_between(start, end)),
        wait_s=wait.fillna(_between(ready, start)),
    )


def with_numeric_extras(jobs: pd.DataFrame, categories: set[str]) -> pd.DataFrame:
    """Extra columns that hold nothing but numbers become numbers."""
    for name in jobs.columns:
        if name in COLUMNS or name in categories or jobs[name].dtype != "str":
            continue
        text = jobs[name].dropna()
        if len(text) and all(part.str.fullmatch(_PLAIN_NUMBER).all() for part in (text[:9], text)):
            jobs[name] = jobs[name].astype("double[pyarrow]").astype(float)
    return jobs


def _shifted(times: pd.Series, seconds: pd.Series) -> pd.Series:
    microseconds = (seconds.where(seconds.abs() <= SENTINEL) * 1e6).round().to_numpy()
    shifted: pd.Series = times + microseconds.astype("timedelta64[us]")
    limits = (pd.Timestamp(second, unit="s", tz="UTC") for second in (0, LAST_TIME_S))
    return shifted.where(shifted.between(*limits))


def _between(first: pd.Series, last: pd.Series) -> pd.Series:
    seconds = (last - first).dt.total_seconds()
    return seconds.where(seconds.between(0, SENTINEL - 1))


def _as_written(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _tidy(text: pd.Series) -> pd.Series:
    """Trimmed, without NULs, and with accents composed as everywhere but macOS."""
    is_odd = text.str.contains(r"[^ -~]|^ | $|^$")
    if not is_odd.any():
        return text
    tidy = renamed(
        text.where(is_odd),
        lambda each: unicodedata.normalize("NFC", each.replace("\0", "")).strip() or None,
    )
    return text.mask(is_odd, tidy)
