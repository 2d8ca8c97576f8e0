"""How a set of wait predictions turned out. Bundles store these scores, so they are plain data."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hierrun.evaluation.metrics import ClassScores, IntervalScores
from hierrun.features.facts import Facts
from hierrun.features.queue.cluster import waits
from hierrun.models.arrays import Floats, Integers
from hierrun.models.hierarchy import Hierarchy


@dataclass(frozen=True)
class WaitMethodScores:
    """MTAE is the mean distance from the true wait to the predicted class, 0 inside it."""

    macro_f1: float
    accuracy: float
    mtae_s: float
    mae_s: float

    @classmethod
    def of(
        cls, truth: Floats, seconds: Floats, classes: Integers, hierarchy: Hierarchy
    ) -> "WaitMethodScores":
        scores = ClassScores.of(hierarchy.classify(truth), classes, hierarchy.class_count)
        mtae = float(distances_to_class(truth, classes, hierarchy).mean())
        return cls(scores.macro_f1, scores.accuracy, mtae, float(np.abs(seconds - truth).mean()))


@dataclass(frozen=True)
class WaitScores:
    tested: int
    edges_s: list[float]
    methods: dict[str, WaitMethodScores]
    confusion: list[list[int]]
    wait: IntervalScores
    total: IntervalScores


def distances_to_class(truth: Floats, classes: Integers, hierarchy: Hierarchy) -> Floats:
    bounds = np.array([0, *hierarchy.edges, np.inf])
    distances: Floats = np.maximum(bounds[classes] - truth, truth - bounds[classes + 1]).clip(min=0)
    return distances


def score_waits(
    jobs: Facts, own: Mapping[str, Floats], peers: Mapping[str, Floats], hierarchy: Hierarchy
) -> WaitScores:
    """Jobs whose wait is unknown are not scored. A peer's column holds seconds."""
    known = ~np.isnan(waits(jobs))
    truth, own = waits(jobs)[known], {name: values[known] for name, values in own.items()}
    guesses = {"hierrun": own["predicted_wait_s"]} | {n: x[known] for n, x in peers.items()}
    classes = {name: hierarchy.classify(seconds) for name, seconds in guesses.items()}
    by_class = ClassScores.of(hierarchy.classify(truth), classes["hierrun"], hierarchy.class_count)
    total = truth + jobs["runtime_s"][known]
    return WaitScores(
        len(truth),
        list(hierarchy.edges),
        {n: WaitMethodScores.of(truth, guesses[n], classes[n], hierarchy) for n in guesses},
        by_class.confusion,
        IntervalScores.of(truth, own["wait_low_s"], own["wait_high_s"]),
        IntervalScores.of(total, own["total_low_s"], own["total_high_s"]),
    )
