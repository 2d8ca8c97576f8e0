"""How Vercellino et al. (2023) divide jobs into folds, and waits into classes."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from hierrun.features.facts import Facts
from hierrun.models.arrays import Floats, Integers
from hierrun.models.hierarchy import Hierarchy
from hierrun.predictor.wait import LEAST_JOBS

DAY_S = 86_400

_TESTED_SHARE, _TRAINING_DAYS = 0.1, 7


@dataclass(frozen=True)
class Fold:
    """The rows of the history to learn from, and those to predict."""

    known: Integers
    asked: Integers


def folds(history: Facts, rows: Integers, split: str, seed: int) -> list[Fold]:
    """The split's folds that have enough jobs. Days are counted back from the last submission."""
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


def binned(seconds: Floats, binning: str, classes: int, seed: int) -> Hierarchy:
    """Cut waits into classes, or fewer where they tie. Logarithms are of the wait plus 1 s."""
    logs, shares = np.log2(seconds + 1), np.arange(1, classes) / classes
    if binning == "uniform":
        edges = seconds.min() + shares * np.ptp(seconds)
    elif binning == "log-uniform":
        edges = np.exp2(logs.min() + shares * np.ptp(logs)) - 1
    elif binning == "log-kmeans":
        means = KMeans(min(classes, len(np.unique(logs))), n_init=3, random_state=seed)
        centres = np.sort(means.fit(logs[:, None]).cluster_centers_[:, 0])
        edges = np.exp2((centres[1:] + centres[:-1]) / 2) - 1
    else:
        edges = np.quantile(seconds, shares, method="lower")
    return Hierarchy.from_edges(edges[edges < seconds.max()].round(3).tolist())
