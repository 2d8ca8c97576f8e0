"""What a site could do without hierrun, on the same jobs."""

import numpy as np
import pandas as pd

from hierrun.features.facts import MEMORY, REQUEST, Facts
from hierrun.features.past import Past
from hierrun.models.arrays import Floats, Integers
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.learners import PAPER_BOOSTING, FlatLearner

_NUMBERS = (REQUEST, "cpus", MEMORY)
_LABELS = ("user", "group", "application", "queue", "solver")
_MOST_FLAT_JOBS = 200_000


def user_request(learnt: Facts, jobs: Facts) -> Floats:
    return np.where(jobs.known(REQUEST), jobs[REQUEST], np.median(learnt["runtime_s"]))


def last_two(learnt: Facts, jobs: Facts, past: Past) -> Floats:
    """Tsafrir et al. (2007): the mean of the user's last two finished jobs, at most the request."""
    key = ("user",) if learnt.known("user").any() else ()
    rows = past.before(jobs, key, "end_time", 2, "runtime_s").rows
    guess = np.fmin(past.values("runtime_s", rows).mean(axis=1), jobs[REQUEST])
    return np.where(np.isnan(guess), np.median(learnt["runtime_s"]), guess)


def flat_classes(
    learnt: Facts, jobs: Facts, hierarchy: Hierarchy, parameters: list[str]
) -> Integers:
    """The baseline of Bethaz et al. (2022): one XGBoost with its default settings."""
    learnt = learnt.take(slice(-_MOST_FLAT_JOBS, None))
    both = Facts.joined([learnt, jobs])
    labels = [pd.factorize(both[name])[0] for name in _LABELS]
    X = np.column_stack([*(both[name] for name in (*_NUMBERS, *parameters)), *labels])
    classes = hierarchy.classify(learnt["runtime_s"]).astype(float)
    flat = FlatLearner(PAPER_BOOSTING).fit(X[: len(learnt)], classes)
    return flat.predict(X[len(learnt) :]).astype(np.intp)
