"""The memory that a job's steps held together."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Positions = NDArray[np.int64]


def largest(used: _Floats, owner: _Positions) -> _Floats:
    """At each job's row, the most that any of its rows used. `owner` is -1 for a row of no job."""
    peaks = np.full(len(used), np.nan)
    np.fmax.at(peaks, owner[owner >= 0], used[owner >= 0])
    return peaks


def together(used: _Floats, owner: _Positions, ids: pd.Series, spans: list[pd.Series]) -> _Floats:
    """At each job's row, the most that its steps used at one time, or 0.

    Under mpirun the first node's ranks count in `.batch`, and the others' in a step beside it.
    `spans` are the starts and ends as sacct wrote them. Without them, steps follow one another.
    """
    is_step = (owner >= 0) & (owner != np.arange(len(owner))) & (used > 0)
    lasts_throughout = is_step & ids.str.endswith((".batch", ".extern")).to_numpy()
    base = np.bincount(owner[lasts_throughout], used[lasts_throughout], len(used))
    is_step &= ~lasts_throughout
    peaks = np.nan_to_num(largest(used, np.where(is_step, owner, -1)))
    if len(spans) == 2 and is_step.any():
        # Slurm's times sort as text, and so does the `Unknown` end of a running step.
        times = pd.concat([each[is_step] for each in spans]).factorize(sort=True)[0]
        jobs, changes = np.tile(owner[is_step], 2), np.append(used[is_step], -used[is_step])
        order = np.lexsort((changes, times, jobs))
        np.maximum.at(peaks, jobs[order], np.cumsum(changes[order].astype(np.int64)))
    return np.asarray(base + peaks)
