"""What training produces, and a bundle stores beside its history."""

from dataclasses import dataclass
from datetime import datetime

from hierrun.evaluation.scores import Scores
from hierrun.jobs.config import SolverConfig
from hierrun.predictor.runtime.predictor import RuntimePredictor
from hierrun.predictor.soft import SoftRule
from hierrun.predictor.wait.predictor import WaitPredictor
from hierrun.predictor.wait.queues import Queue


@dataclass(frozen=True)
class About:
    """How a model was made. `test` and `scores` are None for very short histories."""

    # Of the release that trained it.
    format_version: int
    hierrun_version: str
    sample: bool
    first_submit_time: datetime | None
    last_event_time: datetime | None
    jobs_by_solver: dict[str, int]
    thresholds: str | tuple[float, ...]
    seed: int
    test: str | None
    scores: Scores | None
    why_no_waits: str | None


@dataclass(frozen=True)
class Waits:
    """The part of a model that knows of queue waits. `scores` are None with too few jobs."""

    predictor: WaitPredictor
    jobs: int
    queues: list[Queue]
    scores: Scores | None


@dataclass(frozen=True)
class Contents:
    about: About
    solvers: dict[str, SolverConfig]
    runtime: RuntimePredictor
    waits: Waits | None
    soft: SoftRule
