"""A whole distribution for each row: the tree gives the classes, and a curve their insides.

The curve is one XGBoost classifier that answers "is the value above this threshold?" for any
threshold. Each node of the tree is a classifier for one edge, and takes the curve as a second
opinion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hierrun.models.arrays import Floats, Integers, Mask, or_else
from hierrun.models.boosting import Booster, Boosting
from hierrun.models.calibration import Calibration
from hierrun.models.distribution import Distribution
from hierrun.models.evidence import Evidence, FeatureNames, log
from hierrun.models.hierarchy import Hierarchy, Split
from hierrun.models.logistic import expit

_SHARED = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "max_bin": 64,
    "colsample_bynode": 0.25,
}
_ROWS_AT_ONCE = 2000
# Errors in long jobs cost more, so high thresholds weigh more, by this power.
_LONG_EMPHASIS = 0.2


@dataclass(frozen=True)
class Examples:
    """Rows to learn from. The `held_out` ones calibrate a trial fit to the others."""

    evidence: Evidence
    y: Floats
    weight: Floats
    held_out: Mask

    def take(self, rows: Integers) -> "Examples":
        return Examples(
            self.evidence.take(rows), self.y[rows], self.weight[rows], self.held_out[rows]
        )

    @classmethod
    def joined(cls, *parts: "Examples") -> "Examples":
        columns = zip(*((part.y, part.weight, part.held_out) for part in parts), strict=True)
        evidence = Evidence.joined([part.evidence for part in parts])
        return cls(evidence, *map(np.concatenate, columns))


@dataclass(frozen=True)
class Effort:
    """How many questions the curve learns from, in how many rounds, and the share for each tree."""

    questions: int = 100_000
    rounds: int = 100
    subsample: float = 1.0


@dataclass(frozen=True)
class Forecaster:
    """Gives each row a calibrated distribution, from the features that it names."""

    features: FeatureNames
    hierarchy: Hierarchy
    # Thresholds asked about for every row: the class edges, and the span of the training values.
    shared_knots: Sequence[float]
    curve: Booster
    nodes: Sequence[Booster] = ()
    calibration: Calibration = field(default_factory=Calibration)
    # The share of the trees' log-odds that counts, where the lead neighbours are strong.
    trust: float = 1.0

    def predict(self, evidence: Evidence) -> Distribution:
        evidence = evidence.only(self.features)
        if len(evidence) > _ROWS_AT_ONCE:
            parts = (evidence.take(rows) for rows in _batches(len(evidence)))
            return Distribution.joined([self.predict(part) for part in parts])
        knots = _unsorted_knots(evidence, self.shared_knots)
        X, trust = evidence.questions(knots), 1 - (1 - self.trust) * evidence.lead_strength
        margins = trust * self.curve.margins(X).reshape(knots.shape)
        margins += evidence.starting_odds(knots, X)
        shape = Distribution.through(np.sort(knots, axis=1), 1 - expit(margins))
        if self.nodes:
            shape = self._with_nodes(shape, evidence, X.reshape(*knots.shape, X.shape[1]), trust)
        shape = self.calibration.apply(shape)
        return shape.scaled(evidence.guess.excess) if evidence.guess else shape

    def _with_nodes(
        self, shape: Distribution, evidence: Evidence, X: Floats, trust: Floats
    ) -> Distribution:
        """Each split takes the mean of its node's log-odds and the curve's.

        `X` has the questions at each row's unsorted knots, and so at the edges too.
        """
        hierarchy, asked = self.hierarchy, zip(self.nodes, self._places_of_splits, strict=True)
        by_nodes = trust * np.array([node.margins(X[:, place]) for node, place in asked]).T
        by_nodes += evidence.lead_odds(X[:, self._places_of_splits])
        own = shape.class_probabilities(hierarchy.edges)
        p_longer = expit((by_nodes + np.log(hierarchy.odds_of_longer(own + 1e-6))) / 2)
        return shape.with_classes(hierarchy.edges, own, hierarchy.probabilities(p_longer))

    @cached_property
    def _places_of_splits(self) -> list[int]:
        """Where each split's edge is among the unsorted knots, counted from their end."""
        edges = log(np.array([self.hierarchy.edge_of(split) for split in self.hierarchy.splits]))
        nearest = np.abs(edges[:, None] - self.shared_knots).argmin(axis=1)
        return [place - len(self.shared_knots) for place in nearest.tolist()]


def fit_forecaster(
    examples: Examples,
    hierarchy: Hierarchy,
    effort: Effort,
    seed: int,
    counts: Floats | None = None,
    trust: float = 1.0,
) -> tuple[Forecaster, Distribution]:
    """The forecaster, and the calibrated trial's predictions for the held-out rows.

    `counts` says how much each of those counts in the calibration.
    """
    older, latest = (examples.take(np.flatnonzero(examples.held_out == x)) for x in (False, True))
    trial_effort = replace(effort, questions=effort.questions // 2, rounds=effort.rounds // 2)
    trial = replace(_fit(older, hierarchy, trial_effort, seed), trust=trust).predict(
        latest.evidence
    )
    calibration = Calibration.fit(trial, latest.y, counts)
    final = replace(_fit(examples, hierarchy, effort, seed), calibration=calibration, trust=trust)
    return final, calibration.apply(trial)


def _fit(examples: Examples, hierarchy: Hierarchy, effort: Effort, seed: int) -> Forecaster:
    spread = np.quantile(examples.y, [0.01, 0.99, 1] if hierarchy.edges else [0.01, 0.5, 0.9, 1])
    # Just below, or a mass of equal values at the bottom would be smeared over the lower tail.
    spread[0] *= 0.97
    shared_knots = sorted(log(np.array([*hierarchy.edges, *spread])).tolist())
    # Little data gets shallow trees, and less learning in all.
    total_step = float(np.clip(len(examples.y) / 2600, 7, 11))
    depth = int(np.clip(np.log2(len(examples.y)) / 2 - 0.5, 2, 6))
    settings = {"max_depth": depth, "seed": seed, "min_child_weight": 2 * depth - 2, **_SHARED}
    settings |= {"subsample": effort.subsample, "lambda": np.clip(len(examples.y) / 500, 1, 10)}
    settings["monotone_constraints"] = examples.evidence.directions()
    boosting = Boosting(effort.rounds, {"learning_rate": total_step / effort.rounds, **settings})
    curve = _fit_curve(examples, shared_knots, boosting, effort.questions, seed)
    node_boosting = Boosting(round(0.8 * effort.rounds), boosting.parameters)
    nodes = [_fit_node(examples, hierarchy, split, node_boosting) for split in hierarchy.splits]
    return Forecaster(examples.evidence.names, hierarchy, shared_knots, curve, nodes)


def _fit_curve(
    examples: Examples, shared_knots: list[float], boosting: Boosting, questions: int, seed: int
) -> Booster:
    """Each row is asked about a few of its knots, evenly spaced from a random start."""
    knots = np.sort(_unsorted_knots(examples.evidence, shared_knots), axis=1)
    count = int(np.clip(round(questions / len(knots)), 1, knots.shape[1]))
    offsets = np.random.default_rng(seed).random((len(knots), 1))
    picks = ((np.arange(count) + offsets) * knots.shape[1] / count).astype(int)
    thresholds = np.take_along_axis(knots, picks, axis=1)
    emphasis = np.exp(_LONG_EMPHASIS * (thresholds.clip(shared_knots[0], shared_knots[-1])))
    weight = (examples.weight[:, None] * emphasis).ravel()
    above = (log(examples.y)[:, None] > thresholds).ravel().astype(float)
    X = examples.evidence.lessons(thresholds)
    start = examples.evidence.starting_odds(thresholds, X)
    return boosting.fit(X, above, weight / weight.mean(), start.ravel())


def _fit_node(
    examples: Examples, hierarchy: Hierarchy, split: Split, boosting: Boosting
) -> Booster:
    own = examples.take(np.flatnonzero(split.holds(hierarchy.classify(examples.y))))
    edge = hierarchy.edge_of(split)
    X = own.evidence.lessons(log(np.full((len(own.y), 1), edge)))
    return boosting.fit(
        X, (own.y > edge).astype(float), own.weight, own.evidence.lead_odds(X[:, None])[:, 0]
    )


def _unsorted_knots(evidence: Evidence, shared_knots: Sequence[float]) -> Floats:
    """Each row's own knots, then the shared ones. Those that a row lacks are spread evenly."""
    count, first, last = evidence.knots.shape[1], shared_knots[0], shared_knots[-1]
    spread = first + np.arange(1, count + 1) * ((last - first) / (count + 1))
    knots = np.empty((len(evidence), count + len(shared_knots)))
    knots[:, :count], knots[:, count:] = or_else(evidence.knots, spread), shared_knots
    return knots


def margins_at(booster: Booster, evidence: Evidence, knots: Floats) -> Floats:
    """The log-odds of a classifier for each row, at each of its knots."""
    margins = np.empty(knots.shape)
    for rows in _batches(len(knots)):
        batch = evidence if len(knots) <= _ROWS_AT_ONCE else evidence.take(rows)
        margins[rows] = booster.margins(batch.questions(knots[rows])).reshape(-1, knots.shape[1])
    return margins


def _batches(count: int) -> list[slice]:
    return [slice(first, first + _ROWS_AT_ONCE) for first in range(0, count, _ROWS_AT_ONCE)]
