"""What a bundle records of its own making."""

from dataclasses import dataclass
from datetime import datetime

from hierrun.evaluation.runtime.scores import RuntimeScores


@dataclass(frozen=True)
class About:
    """`test` says how the jobs were split for `scores`. Both are None for very short histories."""

    hierrun_version: str
    sample: bool
    first_submit_time: datetime | None
    last_event_time: datetime | None
    jobs_by_solver: dict[str, int]
    thresholds: str | tuple[float, ...]
    seed: int
    test: str | None
    scores: RuntimeScores | None
    why_no_waits: str | None
