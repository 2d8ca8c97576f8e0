"""Keep a row with a wrong date from passing for the latest of a history."""

import pandas as pd

from hierrun.display import counted
from hierrun.jobs.table import has_finished

# Times without a zone may be ahead of ours by most of a day.
_CLOCK_SKEW = pd.Timedelta(days=1)


def without_future(jobs: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The jobs without any strays that are dated in the future, and a sentence on those."""
    latest = pd.Timestamp.now("UTC") + _CLOCK_SKEW
    # A job that is queued or running may state when it is expected to start and end.
    has_happened = has_finished(jobs)
    is_future = (jobs["submit_time"] > latest) | (
        has_happened & ((jobs["start_time"] > latest) | (jobs["end_time"] > latest))
    )
    count = int(is_future.sum())
    if not count or 2 * count >= len(jobs):  # Then it is our clock that is wrong.
        return jobs, []
    return jobs[~is_future], [f"Left out {counted(count, 'job')} dated in the future."]
