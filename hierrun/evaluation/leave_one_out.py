"""Exact leave-one-out, with only the refits that can change an answer.

A model is refitted only for the jobs that it learns from: for any other job, leaving it out
changes nothing. And jobs with equal inputs and equal target leave the same rows behind, so they
share one refit.
"""

import math
import time
from collections.abc import Sequence

import numpy as np

from hierrun import display
from hierrun.models.arrays import Floats, Integers
from hierrun.models.learners import Learner
from hierrun.models.tree import Part
from hierrun.models.workers import Workers

_LONG_S = 120
_REFITS_PER_CALL = 25


def leave_one_out(X: Floats, parts: Sequence[Part], workers: Workers) -> list[Floats]:
    """Each part's prediction for every row, from a fit without that row."""
    predictions, twin_groups, calls, expected_s = [], [], [], 0.0
    for part in parts:
        started = time.process_time()
        predictions.append(part.fit(X).predict(X))
        fit_s = time.process_time() - started
        own_X, own_y = X[part.members], part.target[part.members]
        representatives, groups = _twins(own_X, own_y)
        twin_groups.append(groups)
        expected_s += fit_s * len(representatives) / workers.size
        calls += [(part.learner, own_X, own_y, rows) for rows in _batches(representatives)]
    if expected_s > _LONG_S:
        workers.warn(
            f"Leave-one-out will take about {display.duration(expected_s)}. "
            "--cv kfold or --cv time needs only a few fits; Ctrl-C stops this one."
        )
    answers = np.concatenate([[], *workers.map(_refit_without_each, calls)])
    for part, prediction, groups in zip(parts, predictions, twin_groups, strict=True):
        count = groups.max(initial=-1) + 1
        prediction[part.members], answers = answers[groups], answers[count:]
    return predictions


def _twins(X: Floats, y: Floats) -> tuple[Integers, Integers]:
    """One row of each group of equal rows, and the group of every row."""
    rows = np.nan_to_num(np.column_stack([X, y]), nan=np.inf)
    _, representatives, groups = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return representatives, groups


def _batches(rows: Integers) -> list[Integers]:
    return np.array_split(rows, math.ceil(len(rows) / _REFITS_PER_CALL)) if len(rows) else []


def _refit_without_each(learner: Learner, X: Floats, y: Floats, rows: Integers) -> Floats:
    fits = (learner.fit(np.delete(X, row, axis=0), np.delete(y, row)) for row in rows)
    return np.array([fit.predict(X[[row]])[0] for fit, row in zip(fits, rows, strict=True)])
