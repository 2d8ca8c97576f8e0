"""What a history shows of each queue: its name, and the requests that it has run."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


_MOST_QUEUES, _MOST_SIZES = 8, 12
_LATEST_JOBS, _LEAST_JOBS = 20_000, 10


@dataclass(frozen=True)
class Queue:
    """`name` is None for jobs without a queue. `cores` are the usual counts, rising."""

    name: str | None
    cores: list[float]
    core_range: tuple[float, float] | None
    longest_request_s: float | None

    def has_run(self, cores: float | None, walltime_s: float | None) -> bool:
        """Whether such a request lies within what the queue is known to accept."""
        fits = not (cores and self.core_range) or self.core_range[0] <= cores <= self.core_range[1]
        return fits and (walltime_s or 0) <= (self.longest_request_s or float("inf"))


def busiest_queues(history: pd.DataFrame) -> list[Queue]:
    """Among the latest jobs that started, of a history in order of submission."""
    jobs = history[history["wait_s"].notna()].tail(_LATEST_JOBS)
    groups = sorted(jobs.groupby("queue", dropna=False), key=lambda group: -len(group[1]))
    return [_queue(name, own) for name, own in groups[:_MOST_QUEUES] if len(own) >= _LEAST_JOBS]


def _queue(name: object, jobs: pd.DataFrame) -> Queue:
    cores, longest = jobs["cpus"].dropna(), jobs["requested_walltime_s"].max()
    return Queue(
        name if isinstance(name, str) else None,
        sorted(cores.value_counts().index[:_MOST_SIZES].tolist()),
        (float(cores.min()), float(cores.max())) if len(cores) else None,
        None if math.isnan(longest) else float(longest),
    )
