"""Merge the records that overlapping exports hold of one job.

Records with one id are one job, unless they disagree on the cluster, the submit time or the start.
So reused ids and requeued attempts stay apart, and a job's end replaces its time in the queue.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierrun.jobs.table import OUTCOMES, WAITING_STATES

_Codes = NDArray[np.int64]

_WAITING, _RUNNING, _OVER = range(3)
_REQUEUED_STATES = ("cancelled", "node_failure")


def merge(jobs: pd.DataFrame, files: _Codes) -> pd.DataFrame:
    """`files` numbers the file that each row came from. The order of the rows is kept."""
    has_id = jobs["job_id"].notna().to_numpy()
    groups = np.arange(len(jobs))
    repeated = has_id & _is_repeated(jobs["job_id"])
    if repeated.any():
        groups[repeated] = len(jobs) + _by_id(jobs[repeated], files[repeated])
    nameless = ~has_id & (jobs["runtime_s"].notna() | jobs["submit_time"].notna()).to_numpy()
    if len(np.unique(files[nameless])) > 1:
        groups[nameless] = 2 * len(jobs) + _by_content(jobs[nameless], files[nameless])
    if not (repeated.any() or nameless.any()):
        return jobs
    return _combined(jobs, pd.factorize(groups)[0])


def _is_repeated(ids: pd.Series) -> NDArray[np.bool_]:
    """Most exports are in the order of their ids, which is quicker to see than to hash them."""
    growth = np.diff(ids.str.len())
    if ((growth > 0) | ((growth == 0) & np.asarray(ids.array[1:] > ids.array[:-1]))).all():
        return np.zeros(len(ids), dtype=bool)
    codes = _codes(ids) + 1
    return np.bincount(codes)[codes] > 1


def _by_id(jobs: pd.DataFrame, files: _Codes) -> _Codes:
    stage = _stages(jobs)
    is_over = stage == _OVER
    job = _split(
        _codes(jobs["job_id"]), (_codes(jobs[name]) for name in ("cluster", "submit_time"))
    )
    attempt = _split(job, [_codes(jobs["start_time"])])

    # Without times, everything else has to tell reused ids apart.
    no_start = is_over & jobs["start_time"].isna().to_numpy()
    no_times = jobs[["submit_time", "start_time"]].isna().all(axis=1).to_numpy()
    outcome = ("end_time", "runtime_s", "state")
    attempt = _split(attempt, (np.where(no_start, _codes(jobs[name]), -1) for name in outcome))
    if no_times.any():
        inputs = [name for name in jobs.columns if name not in OUTCOMES]
        parted = _split(attempt, (np.where(no_times, _codes(jobs[name]), -1) for name in inputs))
        # A record with times could be of any of the jobs that were parted, so it joins none.
        is_open = ~no_times & _any(attempt, parted != _least(attempt, parted))
        attempt = _paired(parted, is_open.astype(int))

    # A job that waits, below its attempt that was cut short in the same file, is a new attempt.
    here = _paired(job, files)
    was_requeued = jobs["state"].isin(_REQUEUED_STATES).to_numpy() & jobs["runtime_s"].notna()
    first_requeue = _least(here, np.where(was_requeued, np.arange(len(jobs)), len(jobs)))
    waits_again = (stage == _WAITING) & (np.arange(len(jobs)) > first_requeue)
    waits_again &= ~_any(job, np.asarray(~was_requeued & (stage > _WAITING)))
    attempt = _paired(attempt, waits_again.astype(int))

    # Some exports give all of an array's tasks its id, which shows when one file has different
    # ends for one attempt. Such an id names no single job, nor does one cut short with a `+`.
    in_file = _paired(attempt, files)
    is_shared = jobs["job_id"].str.endswith("+").to_numpy() & (np.bincount(in_file)[in_file] > 1)
    is_shared[is_over] |= _differs(jobs, is_over, in_file[is_over])
    is_shared = _any(job, is_shared)
    if is_shared.any():
        attempt[is_shared] = len(jobs) + _by_content(jobs[is_shared], files[is_shared])
    return pd.factorize(attempt)[0]


def _differs(jobs: pd.DataFrame, rows: NDArray[np.bool_], groups: _Codes) -> NDArray[np.bool_]:
    """Marks some of the `rows` of each group that differs in more than the memory used."""
    differs = np.zeros(len(groups), dtype=bool)
    if len(np.unique(groups)) == len(groups):
        return differs
    # A column at a time, since a copy of a large table may not fit in memory.
    for name in jobs.columns.drop("used_memory_bytes"):
        codes = _codes(jobs[name])[rows]
        differs |= codes != _least(groups, codes)
    return differs


def _by_content(jobs: pd.DataFrame, files: _Codes) -> _Codes:
    """Twins in one file are two jobs. A second file that holds them too adds none."""
    alike = np.zeros(len(jobs), dtype=np.int64)
    for name in jobs.columns:
        alike = _paired(alike, _codes(jobs[name]) + 1)
    twin = pd.Series(alike).groupby(_paired(alike, files)).cumcount()
    return _paired(alike, np.asarray(twin, dtype=np.int64))


def _combined(jobs: pd.DataFrame, groups: _Codes) -> pd.DataFrame:
    """Each value comes from the latest record that knows it."""
    count = groups.max() + 1
    if count == len(jobs):
        return jobs
    stage = _stages(jobs)
    so_far = np.where(stage == _RUNNING, jobs["runtime_s"].fillna(0), 0)
    order = np.lexsort((jobs["state"].notna(), so_far, stage))
    is_latest_stage = stage == -_least(groups, -stage)
    columns = {}
    for name in jobs.columns:
        knows = jobs[name].notna().to_numpy()
        if name in OUTCOMES and name not in ("eligible_time", "start_time"):
            knows = knows & is_latest_stage
        latest = np.full(count, -1)
        np.maximum.at(latest, groups[order], np.where(knows[order], np.arange(len(jobs)), -1))
        rows = np.where(latest < 0, -1, order[latest])
        columns[name] = jobs[name].array.take(rows, allow_fill=True)
    return pd.DataFrame(columns, copy=False)


def _stages(jobs: pd.DataFrame) -> _Codes:
    is_waiting, is_running = jobs["state"].isin(WAITING_STATES), jobs["state"] == "running"
    return np.select([is_waiting, is_running], [_WAITING, _RUNNING], _OVER)


def _codes(values: pd.Series) -> _Codes:
    """-1 where unknown. Later times get higher codes."""
    return pd.factorize(values, sort=values.dtype.kind == "M")[0]


def _split(groups: _Codes, columns: Iterable[_Codes]) -> _Codes:
    """Part each group by each column. A row that does not know sides with the latest value."""
    for codes in columns:
        groups = _paired(groups, np.where(codes < 0, -_least(groups, -codes), codes) + 1)
    return groups


def _paired(first: _Codes, second: _Codes) -> _Codes:
    return np.asarray(pd.factorize(first * (second.max() + 1) + second)[0], dtype=np.int64)


def _any(groups: _Codes, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each row, whether any row of its group is flagged."""
    return np.isin(groups, groups[flags])


def _least(groups: _Codes, values: _Codes) -> _Codes:
    """For each row, the least value in its group."""
    return np.asarray(pd.Series(values).groupby(groups).transform("min"))
