"""The three ways in which Vercellino et al. (2023) part training jobs from test jobs."""

from dataclasses import dataclass

import numpy as np

from hierrun.features.facts import Facts
from hierrun.models.arrays import Integers
from hierrun.predictor.wait import LEAST_JOBS

DAY_S = 86_400

_TESTED_SHARE, _TRAINING_DAYS = 0.1, 7


@dataclass(frozen=True)
class Fold:
    """Rows of the history."""

    known: Integers
    asked: Integers


def folds(history: Facts, rows: Integers, split: str, seed: int) -> list[Fold]:
    """Days are counted back from the last submission. Folds with too few jobs are left out."""
    submit, end = history["submit_time"][rows], history["end_time"][rows]
    days_back = (submit.max() - submit) // DAY_S

    def for_day(back: int, training_days: float) -> Fold:
        until = submit.max() - (back + 1) * DAY_S
        known = (end < until) & (days_back <= back + training_days)
        return Fold(rows[known], rows[days_back == back])

    if split == "random":
        found = [_random(history, rows, seed)]
    elif split == "last-day":
        found = [for_day(0, np.inf)]
    else:
        busy_days = np.unique(days_back[days_back + _TRAINING_DAYS <= days_back.max()])
        found = [for_day(back, _TRAINING_DAYS) for back in busy_days[::-1]]
    return [fold for fold in found if len(fold.known) >= LEAST_JOBS and len(fold.asked)]


def _random(history: Facts, rows: Integers, seed: int) -> Fold:
    """Every tenth of a shuffle sorted by queue, so that each queue gives its share."""
    shuffle = np.random.default_rng(seed).random(len(rows))
    tested = rows[np.lexsort((shuffle, history["queue"][rows]))[:: round(1 / _TESTED_SHARE)]]
    return Fold(np.setdiff1d(rows, tested), np.sort(tested))
