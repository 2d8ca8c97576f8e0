"""Scores of classes, times, intervals and probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hierrun.models.arrays import Floats, Integers


@dataclass(frozen=True)
class ClassScores:
    """`f1` is NaN for a class that is neither true nor predicted; the macro mean skips those."""

    macro_f1: float
    f1: list[float]
    accuracy: float
    confusion: list[list[int]]

    @classmethod
    def of(cls, truth: Integers, predicted: Integers, class_count: int) -> Self:
        cells = np.bincount(truth * class_count + predicted, minlength=class_count**2)
        confusion = cells.reshape(class_count, class_count)
        involved = confusion.sum(axis=0) + confusion.sum(axis=1)
        f1 = 2 * np.diag(confusion) / np.where(involved > 0, involved, np.nan)
        if len(truth) == 0:
            return cls(np.nan, f1.tolist(), np.nan, confusion.tolist())
        accuracy = float(np.trace(confusion) / len(truth))
        return cls(float(np.nanmean(f1)), f1.tolist(), accuracy, confusion.tolist())


@dataclass(frozen=True)
class TimeScores:
    r2: float
    mae_s: float
    median_error_s: float

    @classmethod
    def of(cls, truth: Floats, predicted: Floats) -> Self:
        if len(truth) == 0:
            return cls(np.nan, np.nan, np.nan)
        error = np.abs(predicted - truth)
        r2 = 1 - np.mean(error**2) / truth.var() if truth.var() > 0 else np.nan
        return cls(float(r2), float(error.mean()), float(np.median(error)))


@dataclass(frozen=True)
class IntervalScores:
    coverage: float
    median_width_s: float
    median_ratio: float

    @classmethod
    def of(cls, truth: Floats, low: Floats, high: Floats) -> Self:
        inside = (truth >= low) & (truth <= high)
        ratio = high / np.maximum(low, 1e-3)
        return cls(float(inside.mean()), float(np.median(high - low)), float(np.median(ratio)))


def reliability(confidence: Floats, correct: Floats, bins: int = 10) -> list[list[float]]:
    """Mean confidence, share correct and count, for each bin of confidence that has any."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    groups = [which == number for number in np.unique(which)]
    return [[float(confidence[g].mean()), float(correct[g].mean()), int(g.sum())] for g in groups]


def calibration_error(table: list[list[float]]) -> float:
    """The expected calibration error of a `reliability` table."""
    confidence, correct, count = np.array(table).T
    return float(np.average(np.abs(confidence - correct), weights=count))
