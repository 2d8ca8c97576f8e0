"""The backtest's protocol: test the latest jobs in windows, each from a model of its own past."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.features.facts import Facts
from hierrun.jobs.selection import in_submission_order
from hierrun.jobs.solvers import Solvers, every_parameter
from hierrun.jobs.table import has_finished
from hierrun.models.arrays import Integers, Mask

WINDOWS = 10
_LEAST_JOBS = 30


@dataclass(frozen=True)
class Replay:
    """A history in order of submission. `rows` are the jobs that ran for a second or more."""

    jobs: pd.DataFrame
    facts: Facts
    rows: Integers

    @classmethod
    def of(cls, jobs: pd.DataFrame, solvers: Solvers) -> "Replay":
        jobs = in_submission_order(jobs).reset_index(drop=True)
        facts = Facts.of(jobs, every_parameter(solvers))
        ran = (has_finished(jobs) & (jobs["runtime_s"] >= 1)).to_numpy()
        rows = np.flatnonzero(ran & facts.known("submit_time"))
        if len(jobs) and not facts.known("submit_time").any():
            raise InputError(
                "A backtest replays jobs in time order, and this history has no submit_time, "
                "start_time or end_time. Export one of them, or use hierrun eval."
            )
        if len(rows) < _LEAST_JOBS:
            raise InputError(
                f"Too few jobs for a backtest: {len(rows)} have a time and ran for a second or "
                f"more, and at least {_LEAST_JOBS} are needed. Give a longer history."
            )
        return cls(jobs, facts, rows)

    @property
    def earlier(self) -> Integers:
        """The first 70% of the rows, which give the class edges."""
        return self.rows[: len(self.rows) * 7 // 10]

    @property
    def tested(self) -> Integers:
        return self.rows[len(self.earlier) :]

    def windows(self, count: int = WINDOWS) -> list[Integers]:
        return [rows for rows in np.array_split(self.tested, count) if len(rows)]

    def before(self, window: Integers) -> Mask:
        """The jobs that a window's model may learn from."""
        usable = np.zeros(len(self.facts), dtype=bool)
        usable[self.rows] = self.facts["end_time"][self.rows] < self.facts["submit_time"][window[0]]
        return usable
