"""The job table: one row per job, in seconds, bytes and UTC. Unknown values are missing."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

WAITING_STATES = ("queued", "held")
LIVE_STATES = (*WAITING_STATES, "running")
# Something outside the job stopped it, so its runtime is a lower bound on what it needed.
CENSORED_STATES = ("timeout", "out_of_memory", "cancelled", "node_failure")
STATES = (*LIVE_STATES, "completed", "failed", *CENSORED_STATES)
# Why a listing says that a job waits. `never`: it cannot start until somebody changes something.
WAIT_REASONS = ("licence", "never", "dependency", "limit", "resources")

TEXT, NUMBER, TIME, FLAG = "str", "float64", "datetime64[us, UTC]", "bool"

COLUMNS = {
    "job_id": TEXT,
    "cluster": TEXT,
    "user": TEXT,
    "group": TEXT,
    "account": TEXT,
    "queue": TEXT,
    "name": TEXT,
    "solver": TEXT,
    "application": TEXT,
    "state": TEXT,
    "censored": FLAG,
    "submit_time": TIME,
    "eligible_time": TIME,
    "start_time": TIME,
    "end_time": TIME,
    "runtime_s": NUMBER,
    "wait_s": NUMBER,
    "requested_walltime_s": NUMBER,
    "nodes": NUMBER,
    "cpus": NUMBER,
    "requested_memory_bytes": NUMBER,
    "used_memory_bytes": NUMBER,
    "workdir": TEXT,
    "command": TEXT,
    "deck": TEXT,
    "comment": TEXT,
    "licence": TEXT,  # As `abaqus@flex:16,matlab:1`.
    "licence_tokens": NUMBER,
    "used_disk_bytes": NUMBER,
    "wait_reason": TEXT,
}
# What users may type for them.
SHORT_NAMES = {
    "walltime": "requested_walltime_s",
    "memory": "requested_memory_bytes",
    "cores": "cpus",
}
TIMES = tuple(name for name, kind in COLUMNS.items() if kind == TIME)
# Every release writes these, so they tell hierrun's own table. A new column never joins them.
# fmt: off
FIRST_COLUMNS = frozenset({
    "job_id", "cluster", "user", "group", "account", "queue", "name", "solver", "application",
    "state", "censored", "submit_time", "eligible_time", "start_time", "end_time", "runtime_s",
    "wait_s", "requested_walltime_s", "nodes", "cpus", "requested_memory_bytes",
    "used_memory_bytes", "workdir", "command", "deck",
})
# fmt: on
# Known only after submission, so no config may declare them as parameters.
OUTCOMES = (
    "state",
    "censored",
    "eligible_time",
    "start_time",
    "end_time",
    "runtime_s",
    "wait_s",
    "used_memory_bytes",
    "used_disk_bytes",
    "wait_reason",
)


def state_named(given: object) -> str:
    if (state := str(given).strip().lower()) not in STATES:
        raise ValueError(f"a state is one of {', '.join(STATES)}")
    return state


def has_finished(jobs: pd.DataFrame) -> pd.Series:
    """Which jobs ran and are over. A running job's `runtime_s` is only its time so far."""
    return jobs["runtime_s"].notna() & ~jobs["state"].isin(LIVE_STATES)


def epoch_seconds(times: pd.Series) -> NDArray[np.floating]:
    """Times as seconds since 1970, NaN where unknown."""
    return (times - datetime.fromtimestamp(0, UTC)).dt.total_seconds().to_numpy(dtype=float)
