"""New soft walltimes for the running PBS jobs that have outlived theirs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

import pandas as pd

from hierrun.progress.listing import listed_watches
from hierrun.progress.outlook import Outlook
from hierrun.schedulers.request_lines import clock

# The column in which the reader of `qstat -f` gives a job's soft walltime.
STATED = "stated_soft_walltime_s"

# An estimate by the log must last until the command has run a few times more.
_LEAST_LEFT_S = 300


@dataclass(frozen=True)
class Revision:
    job_id: str
    soft_walltime_s: int

    @property
    def command(self) -> list[str]:
        return ["qalter", "-l", f"soft_walltime={clock(self.soft_walltime_s)}", self.job_id]


def revisions(
    jobs: pd.DataFrame, saved: datetime, now: datetime, zone: tzinfo | None = None
) -> Iterator[Revision]:
    """For a listing that was `saved` at a time. A hard limit is never touched, or exceeded."""
    for watch in listed_watches(jobs, saved, zone=zone).values():
        job = watch.job
        stated = job.listed.get(STATED)
        if stated is None or job.started is None or stated >= (job.limit_s or math.inf):
            continue
        elapsed_s = now.timestamp() - job.started
        # An id must not pass for one of qalter's options.
        if elapsed_s >= stated and job.listed["job_id"][:1].isdigit():
            seconds = _revised_s(watch.look(now.timestamp()), elapsed_s)
            if math.isfinite(seconds):
                yield Revision(job.listed["job_id"], int(seconds))


def _revised_s(outlook: Outlook, elapsed_s: float) -> float:
    """The top of the range by the solver's log, or else the request."""
    limit_s = outlook.job.limit_s or math.inf
    if outlook.state != "running" or outlook.left is None or outlook.is_quiet:
        return limit_s
    return min(limit_s, math.ceil(elapsed_s + max(outlook.left.high_s, _LEAST_LEFT_S)))
