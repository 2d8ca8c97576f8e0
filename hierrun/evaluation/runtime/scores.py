"""How runtime predictions turned out. Bundles store these scores, so they are plain data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.evaluation.metrics import (
    ClassScores,
    IntervalScores,
    TimeScores,
    calibration_error,
    reliability,
)
from hierrun.features.facts import MEMORY, REQUEST, Facts
from hierrun.models.arrays import Floats
from hierrun.models.hierarchy import Hierarchy

_POINTS_KEPT = 1500


@dataclass(frozen=True)
class MethodScores:
    macro_f1: float
    accuracy: float
    mae_s: float | None = None
    median_error_s: float | None = None


@dataclass(frozen=True)
class WalltimeScores:
    """Jobs that ran into their own limit say nothing of what they needed, and are left out.

    Unused times count the jobs that made a request; in a history without requests, all jobs.
    """

    risk: float
    cut_short: float
    unused_s: float
    requests_unused_s: float | None


@dataclass(frozen=True)
class MemoryScores:
    too_low: float
    unused_bytes: float
    requests_too_low: float | None
    requests_unused_bytes: float | None


@dataclass(frozen=True)
class RuntimeScores:
    """`points` are pairs of actual and predicted seconds, thinned for plots."""

    tested: int
    edges_s: list[float]
    methods: dict[str, MethodScores]
    confusion: list[list[int]]
    interval: IntervalScores
    calibration_error: float
    reliability: list[list[float]]
    walltime: WalltimeScores | None
    memory: MemoryScores | None
    points: list[list[float]]


def score_runtime(
    jobs: Facts, predictions: pd.DataFrame, peers: pd.DataFrame, hierarchy: Hierarchy, risk: float
) -> RuntimeScores:
    """A peer's column holds seconds, except that of `flat`, which holds classes."""
    truth, seconds = jobs["runtime_s"], predictions["predicted_runtime_s"].to_numpy()
    true_classes = hierarchy.classify(truth)

    def classes_of(classes: Floats) -> ClassScores:
        return ClassScores.of(true_classes, classes.astype(np.intp), hierarchy.class_count)

    def method(classes: Floats, guesses: Floats | None) -> MethodScores:
        scores = classes_of(classes)
        if guesses is None:
            return MethodScores(scores.macro_f1, scores.accuracy)
        times = TimeScores.of(truth, guesses)
        return MethodScores(scores.macro_f1, scores.accuracy, times.mae_s, times.median_error_s)

    own_classes = predictions["predicted_class"].to_numpy()
    methods = {"hierrun": method(own_classes, seconds)}
    for name in map(str, peers):
        guesses = peers[name].to_numpy()
        if name == "flat":
            methods[name] = method(guesses, None)
        else:
            methods[name] = method(hierarchy.classify(guesses).astype(float), guesses)
    confidence = predictions.filter(like="p_class_").max(axis=1).to_numpy()
    table = reliability(confidence, (own_classes == true_classes).astype(float))
    bounds = predictions[["runtime_low_s", "runtime_high_s"]].to_numpy().T
    points = np.column_stack([truth, seconds])[:: 1 + len(truth) // _POINTS_KEPT]
    return RuntimeScores(
        len(jobs),
        list(hierarchy.edges),
        methods,
        classes_of(own_classes).confusion,
        IntervalScores.of(truth, *bounds),
        calibration_error(table),
        table,
        _walltime(jobs, predictions["recommended_walltime_s"].to_numpy(), risk),
        _memory(jobs, predictions["recommended_memory_bytes"].to_numpy()),
        points.round(2).tolist(),
    )


def _walltime(jobs: Facts, advised: Floats, risk: float) -> WalltimeScores | None:
    fits = ~(jobs["runtime_s"] >= jobs[REQUEST]) & ~np.isnan(advised)
    if not fits.any():
        return None
    own, users = _unused(jobs["runtime_s"][fits], advised[fits], jobs[REQUEST][fits])
    return WalltimeScores(risk, float((advised < jobs["runtime_s"])[fits].mean()), own, users)


def _memory(jobs: Facts, advised: Floats) -> MemoryScores | None:
    rows = jobs.known("used_memory_bytes") & ~np.isnan(advised)
    if not rows.any():
        return None
    used, advised, asked = jobs["used_memory_bytes"][rows], advised[rows], jobs[MEMORY][rows]
    own, users = _unused(used, advised, asked)
    users_too_low = None if users is None else float((asked < used)[~np.isnan(asked)].mean())
    return MemoryScores(float((advised < used).mean()), own, users_too_low, users)


def _unused(used: Floats, advised: Floats, asked: Floats) -> tuple[float, float | None]:
    """What the advice and the requests leave unused, on the same jobs."""
    rows = ~np.isnan(asked)
    if not rows.any():
        return float((advised - used).clip(min=0).sum()), None
    own, users = ((each - used)[rows].clip(min=0).sum() for each in (advised, asked))
    return float(own), float(users)
