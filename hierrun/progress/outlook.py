"""What a run's log, its scheduler and a model together say of its end."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path
from typing import Any

import numpy as np

from hierrun import display
from hierrun.progress.estimate import collapsed_step, time_left, usual_step
from hierrun.progress.run_log import RunLog
from hierrun.progress.time_left import TimeLeft
from hierrun.progress.trail import Trail
from hierrun.solvers.trail import Course

# A log is quiet after so long, and so many times the longest recent wait for a row.
_QUIET_S, _QUIET_WAITS, _RECENT_ROWS = 600, 4, 20
# Outside these, a log's start and its file's time cannot both be those of the run.
_SHORTEST_RUN_S, _LONGEST_RUN_S = 2, 60 * 86_400
# Rounding, and a last increment, may take a run so far past its end.
_OVERSHOOT = 1.02


@dataclass(frozen=True)
class Job:
    """What is known of a run besides its log. Times are seconds since 1970."""

    started: float | None = None
    end_time: float | None = None
    zone: tzinfo | None = None
    # From a queue listing: the job's row, and its scheduler.
    listed: Mapping[str, Any] = field(default_factory=dict)
    scheduler: str | None = None

    @property
    def limit_s(self) -> float | None:
        return self.listed.get("requested_walltime_s")


@dataclass(frozen=True)
class Outlook:
    """A run as of `now`. For a listed job `left` counts from now, or else from its latest row."""

    job: Job
    now: float
    log: Path | None = None
    solver: str | None = None
    state: str = "running"
    trail: Trail = field(default_factory=lambda: Trail.of([]))
    course: Course = field(default_factory=Course)
    written: float | None = None
    elapsed_s: float | None = None
    left: TimeLeft | None = None
    # What `left` rests on: `trail`, `trail and model` or `model`.
    basis: str | None = None
    is_quiet: bool = False
    notes: tuple[str, ...] = ()

    @property
    def done_share(self) -> float | None:
        """The share of the simulated time, or of the iterations, that is behind it."""
        if self.state == "completed":
            return 1.0
        if not len(self.trail) or not self.course.end:
            return None
        return float(np.clip(self.trail.simulated[-1] / self.course.end, 0, 1))

    @property
    def at_most(self) -> bool:
        return self.course.may_converge_early and self.basis not in (None, "model")

    @property
    def is_over(self) -> bool:
        """Whether there is nothing more to follow."""
        is_past_limit = (self.until_limit_s or 0) < 0
        return self.state != "running" or self.left == TimeLeft(0, 0) or is_past_limit

    @property
    def counted_from(self) -> float:
        return self.now if self.job.listed or self.basis == "model" else self.written or self.now

    @property
    def until_limit_s(self) -> float | None:
        started, limit_s = self.job.started, self.job.limit_s
        return started + limit_s - self.now if started is not None and limit_s else None

    @property
    def p_hit_limit(self) -> float | None:
        if self.left is None or self.until_limit_s is None:
            return None
        return self.left.chance_over(self.until_limit_s)

    @property
    def will_be_killed(self) -> bool:
        return (self.p_hit_limit or 0) >= 0.5

    @property
    def needs_more_s(self) -> float | None:
        """The whole minutes to add to the limit, for it to cover the top of the range."""
        if self.left is None or self.until_limit_s is None or not self.p_hit_limit:
            return None
        short_s = self.left.high_s - self.until_limit_s
        return math.ceil(short_s / 60) * 60 if short_s > 0 else None

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.state == "running" and (step := collapsed_step(self.trail)):
            found.append(
                f"The time step has collapsed, from {usual_step(self.trail):.2g} to {step:.2g}. "
                "Look at the model before giving it more time."
            )
        if self.is_quiet and self.written:
            silence = display.duration(self.now - self.written)
            found.append(f"The log has been quiet for {silence}. The run may hang, or be dead.")
        return found

    def with_prior(self, prior: TimeLeft | None) -> "Outlook":
        """Weigh in what a model says is left, given the time already run."""
        if prior is None or self.state != "running":
            return self
        if self.left is None:
            return replace(self, left=prior, basis="model")
        return replace(self, left=self.left.with_prior(prior), basis="trail and model")


def outlook_of(log: RunLog, job: Job, now: float) -> Outlook:
    """What a log says of its run: the trail, and the time left by it."""
    written, course, state = min(log.excerpts.written, now), log.course(), log.state()
    if job.end_time:
        course = replace(course, end=job.end_time, note="")
    started = _start(job, course, written)
    trail = log.trail()
    seen = Outlook(job, now, log.path, log.solver, state, trail, course, written)
    if state != "running":
        return replace(seen, left=TimeLeft(0, 0) if state == "completed" else None)
    notes = [course.note]
    if len(trail) and course.end and trail.simulated[-1] > _OVERSHOOT * course.end:
        notes.append(f"It is past {course.end:g}, which therefore is not its end.")
        course = replace(course, end=None)
    if len(trail) and not trail.has_clock and started is not None:
        trail = trail.timed(written - started)
        notes.append("The log has no clock: its pace is from the run's start and the file's time.")
    elif course.threads > 1 and trail.has_clock and trail.clock_s[-1]:
        wall_share = 1 if started is None else (written - started) / trail.clock_s[-1]
        trail = replace(trail, clock_s=trail.clock_s * np.clip(wall_share, 1 / course.threads, 1))
    left, is_quiet = time_left(trail, course), _is_quiet(trail, now - written)
    if left is None:
        notes.append(_why_not(trail, course))
    elif job.listed and not is_quiet:
        left = left.after(now - written)
    return replace(
        seen,
        trail=trail,
        course=course,
        elapsed_s=_elapsed(job.started or started, trail, now),
        left=left,
        basis="trail" if left else None,
        is_quiet=is_quiet,
        notes=tuple(filter(None, notes)),
    )


def _start(job: Job, course: Course, written: float) -> float | None:
    """When the solver began to write this log: by its own word, if that fits the job's start."""
    if stated := course.started:
        own = (stated if stated.tzinfo else stated.replace(tzinfo=job.zone)).timestamp()
        if (job.started or written - _LONGEST_RUN_S) <= own <= written - _SHORTEST_RUN_S:
            return own
    return job.started if job.started is not None and job.started < written else None


def _elapsed(started: float | None, trail: Trail, now: float) -> float | None:
    if started is not None:
        return now - started
    return float(np.ptp(trail.clock_s)) if trail.has_clock else None


def _is_quiet(trail: Trail, silence_s: float) -> bool:
    if len(trail) < 2 or not trail.has_clock:
        return False
    longest_wait_s = np.diff(trail.clock_s[-_RECENT_ROWS:]).max()
    return bool(silence_s > max(_QUIET_S, _QUIET_WAITS * longest_wait_s))


def _why_not(trail: Trail, course: Course) -> str:
    if not len(trail):
        return "Its log has no rows of progress."
    if not course.end:
        return "Neither a deck nor the log says where the run ends. Give --end-time."
    if not trail.has_clock:
        return "The log has no clock, and its start is unknown. Give a queue listing, or --started."
    return "It is too early to tell its pace."
