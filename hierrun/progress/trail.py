"""A log's rows of progress as columns: those of the latest run, if it was restarted."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hierrun.models.arrays import Floats
from hierrun.progress.excerpts import Passage
from hierrun.solvers.trail import Row, TrailFormat, trail_formats

# Rounding may set the simulated time back by so much. More means a restart.
_ROUNDING = 0.011


@dataclass(frozen=True)
class Trail:
    """Columns as in `Row`, NaN where a log is silent. `work` counts cycles or iterations."""

    simulated: Floats
    clock_s: Floats
    work: Floats
    time_step: Floats
    step: Floats
    step_time: Floats

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        if any(row.clock_s is not None for row in rows):
            rows = [row for row in rows if row.clock_s is not None]
        table = np.array([list(vars(row).values()) for row in rows], dtype=float).reshape(-1, 7)
        simulated, clock_s = table[:, 0], table[:, 1]
        set_back = simulated[1:] < simulated[:-1] - _ROUNDING * abs(simulated[:-1])
        restarts = np.flatnonzero(set_back | (np.diff(clock_s) < 0)) + 1
        simulated, clock_s, cycle, effort, *others = table[restarts.max(initial=0) :].T
        # A count of cycles may begin again with each step.
        counted = np.diff(cycle, prepend=cycle[:1])
        effort = np.where(np.isnan(cycle), effort, np.where(counted < 0, cycle, counted))
        return cls(np.maximum.accumulate(simulated), clock_s, effort.cumsum(), *others)

    def __len__(self) -> int:
        return len(self.simulated)

    @property
    def has_clock(self) -> bool:
        return len(self) > 0 and not np.isnan(self.clock_s[-1])

    def timed(self, elapsed_s: float) -> Self:
        """Give a trail without a clock one, by sharing the time so far among its work."""
        trail = self._from_its_start() if self.work[0] else self
        return replace(trail, clock_s=elapsed_s * trail.work / max(trail.work[-1], 1))

    def _from_its_start(self) -> Self:
        """Add the row that the log would have had before its first increment."""
        columns = {name: np.insert(column, 0, column[0]) for name, column in vars(self).items()}
        increment = np.nan_to_num(self.time_step[0])
        columns["simulated"][0] -= increment
        columns["step_time"][0] = max(self.step_time[0] - increment, 0)
        columns["work"][0] = 0
        return type(self)(**columns)


def writer_of(passages: list[Passage]) -> str | None:
    """The solver whose trail a log holds, or will."""
    ends = "".join(passage.text for passage in passages[:1] + passages[1:][-1:])
    formats = trail_formats().items()
    return next((name for name, form in formats if re.search(form.signature, ends)), None)


def read_trail(passages: list[Passage], form: TrailFormat) -> Trail:
    rows: list[Row] = []
    for passage in passages:
        *earlier, text = re.split(form.restart, passage.text) if form.restart else [passage.text]
        found = list(form.rows(text))
        if earlier:
            rows = []
        elif found and rows:
            # What was passed over held about as much work to the byte.
            unseen = passage.skipped * sum(row.effort for row in found)
            found[0] = replace(found[0], effort=found[0].effort + unseen)
        rows += found
    return Trail.of(rows)


def ending(passages: list[Passage], form: TrailFormat) -> str | None:
    """`failed` or `completed`, if the log says so and no run has gone on since."""
    text = passages[-1].text + passages[-1].rest
    for state, pattern in (("failed", form.failed), ("completed", form.completed)):
        if marks := list(re.finditer(pattern, text)):
            since = text[marks[-1].end() :]
            # A solver may repeat its last row as it closes its files.
            went_on = len({row.simulated for row in form.rows(since)}) > 1
            if not went_on and not (form.restart and re.search(form.restart, since)):
                return state
    return None
