"""Scores of classes, times, intervals and probabilities.

scikit-learn is imported where it is used, since showing stored scores must not load it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hierrun.models.arrays import Floats, Integers
from hierrun.models.hierarchy import Hierarchy

# Scores under the names that they have in JSON and in bundles. NaN stands for "not defined".
Figures = dict[str, float]


@dataclass(frozen=True)
class ClassScores:
    """How well classes were predicted. A class that is neither true nor predicted has no F1."""

    macro_f1: float
    f1: list[float]
    accuracy: float
    confusion: list[list[int]]

    @classmethod
    def of(cls, truth: Integers, predicted: Integers, class_count: int) -> Self:
        from sklearn.metrics import accuracy_score, f1_score

        # scikit-learn's `confusion_matrix` refuses no jobs, and warns of a single class.
        confusion = np.zeros((class_count, class_count), dtype=int)
        np.add.at(confusion, (truth, predicted), 1)
        if len(truth) == 0:
            return cls(np.nan, [np.nan] * class_count, np.nan, confusion.tolist())
        classes = np.arange(class_count)
        f1 = f1_score(truth, predicted, labels=classes, average=None, zero_division=np.nan)
        accuracy = accuracy_score(truth, predicted)
        return cls(float(np.nanmean(f1)), f1.tolist(), accuracy, confusion.tolist())


def time_figures(truth: Floats, predicted: Floats) -> Figures:
    """R², and the mean and median absolute error. Equal times have no R²."""
    from sklearn.metrics import mean_absolute_error, median_absolute_error, r2_score

    if len(truth) == 0:
        return {"r2": np.nan, "mae_s": np.nan, "median_error_s": np.nan}
    return {
        "r2": r2_score(truth, predicted) if truth.var() > 0 else np.nan,
        "mae_s": mean_absolute_error(truth, predicted),
        "median_error_s": median_absolute_error(truth, predicted),
    }


def interval_figures(truth: Floats, low: Floats, high: Floats) -> Figures:
    """How often a range held the truth, and how wide it was."""
    return {
        "coverage": float(np.mean((truth >= low) & (truth <= high))),
        "median_width_s": float(np.median(high - low)),
        "median_ratio": float(np.median(high / np.maximum(low, 1e-3))),
    }


def distances_to_class(truth: Floats, classes: Integers, hierarchy: Hierarchy) -> Floats:
    """How far each time lies outside its predicted class. Their mean is the MTAE."""
    bounds = np.array([0, *hierarchy.edges, np.inf])
    distances: Floats = np.maximum(bounds[classes] - truth, truth - bounds[classes + 1]).clip(min=0)
    return distances


def reliability(confidence: Floats, correct: Floats, bins: int = 10) -> list[list[float]]:
    """Mean confidence, share correct and count, for each bin of confidence that has any."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    groups = [which == number for number in np.unique(which)]
    return [[float(confidence[g].mean()), float(correct[g].mean()), int(g.sum())] for g in groups]


def calibration_error(table: list[list[float]]) -> float:
    """The expected calibration error of a `reliability` table."""
    confidence, correct, count = np.array(table).T
    return float(np.average(np.abs(confidence - correct), weights=count))
