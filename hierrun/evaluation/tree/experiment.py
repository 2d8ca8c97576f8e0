"""Run the paper's method on one solver's jobs: clean, cut into classes, predict held-out jobs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hierrun.evaluation.metrics import ClassScores, Figures, time_figures
from hierrun.evaluation.splits import Validation, make_validation
from hierrun.evaluation.tree.study import Recipe, Study
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.hierarchy import Hierarchy, Split
from hierrun.models.learners import FlatLearner, LeafLearner
from hierrun.models.thresholds import outlier_bounds
from hierrun.models.tree import (
    HierarchicalClassifier,
    Part,
    blend_leaves,
    leaf_parts,
    make_hierarchy,
    node_parts,
    side_by_side,
)
from hierrun.models.workers import Workers


@dataclass(frozen=True)
class Scores:
    classes: ClassScores
    times: Figures


@dataclass(frozen=True)
class Predictions:
    """What a model predicted, in a row for each job of the study. Untested rows mean nothing."""

    classes: Integers
    seconds: Floats | None = None
    probabilities: Floats | None = None


@dataclass(frozen=True)
class NodeScore:
    """One question's F1, on the jobs that truly belong to it: not comparable with a flat model."""

    split: Split
    edge_s: float
    jobs: int
    f1: list[float]


@dataclass(frozen=True)
class Experiment:
    study: Study
    recipe: Recipe
    validation: Validation
    features: Floats
    runtimes: Floats
    kept: Mask
    hierarchy: Hierarchy

    @classmethod
    def prepare(cls, study: Study, recipe: Recipe) -> Self:
        validation = make_validation(recipe.cv, study.jobs, recipe.seed)
        runtimes = study.jobs["runtime_s"].to_numpy()
        low, high = outlier_bounds(runtimes[validation.basis], recipe.cleaning)
        kept = (runtimes >= low) & (runtimes <= high)
        if not (kept & validation.basis).any():
            kept = np.ones_like(kept)
        basis = runtimes[validation.basis & kept]
        hierarchy = make_hierarchy(basis, recipe.thresholds, recipe.depth, recipe.min_share)
        features = study.features(validation.basis)
        return cls(study, recipe, validation, features, runtimes, kept, hierarchy)

    @property
    def scored(self) -> Mask:
        return self.validation.tested & self.kept

    @property
    def routing(self) -> Hierarchy:
        """The part of the hierarchy that classifiers decide."""
        return self.hierarchy.root_only() if self.recipe.leaves == "mixed" else self.hierarchy

    def predict_tree(self, workers: Workers) -> tuple[Predictions, list[NodeScore]]:
        recipe, routing, count = self.recipe, self.routing, len(self.routing.splits)
        parts = node_parts(routing, self.runtimes, recipe.boosting)
        if recipe.leaves != "classes":
            parts += leaf_parts(
                routing, self.runtimes, recipe.regressor, recipe.boosting, recipe.seed
            )
        columns = self._held_out(parts, workers)
        p_longer = side_by_side(columns[:count], len(self.runtimes))
        route = routing.probabilities(p_longer, hard=recipe.paper)
        nodes = [self._score_node(*node) for node in zip(routing.splits, p_longer.T, strict=True)]
        if recipe.leaves == "classes":
            return Predictions(route.argmax(axis=1), None, routing.probabilities(p_longer)), nodes
        return self._from_seconds(blend_leaves(route, np.column_stack(columns[count:]))), nodes

    def predict_flat(self, workers: Workers) -> Predictions:
        """One model with the tree's features and settings."""
        recipe = self.recipe
        if recipe.leaves == "classes":
            classes = self.hierarchy.classify(self.runtimes).astype(float)
            part = Part(FlatLearner(recipe.boosting), classes, self.kept)
            return Predictions(np.nan_to_num(self._held_out([part], workers)[0]).astype(np.intp))
        part = Part(
            LeafLearner(recipe.regressor, recipe.boosting, recipe.seed), self.runtimes, self.kept
        )
        return self._from_seconds(self._held_out([part], workers)[0].clip(min=0))

    def score(self, predictions: Predictions, *, outliers_too: bool = False) -> Scores:
        rows = self.validation.tested if outliers_too else self.scored
        truth, seconds = self.runtimes[rows], predictions.seconds
        classes = ClassScores.of(
            self.hierarchy.classify(truth), predictions.classes[rows], self.hierarchy.class_count
        )
        return Scores(classes, {} if seconds is None else time_figures(truth, seconds[rows]))

    def importances(self) -> dict[str, float]:
        """Each parameter's share of the gain, in a tree fitted on all kept jobs."""
        parameters: dict[str, object] | None = {} if self.recipe.paper else None
        tree = HierarchicalClassifier(thresholds=self.routing, xgboost_params=parameters)
        tree.fit(self.features[self.kept], self.runtimes[self.kept])
        return dict(zip(self.study.parameters, tree.feature_importances_.tolist(), strict=False))

    def _held_out(self, parts: list[Part], workers: Workers) -> list[Floats]:
        cleaned = [replace(part, members=part.members & self.kept) for part in parts]
        return self.validation.predict(self.features, cleaned, workers)

    def _from_seconds(self, seconds: Floats) -> Predictions:
        return Predictions(self.hierarchy.classify(seconds), seconds)

    def _score_node(self, split: Split, p_longer: Floats) -> NodeScore:
        classes = self.routing.classify(self.runtimes)
        rows = self.scored & split.holds(classes)
        truth, predicted = classes[rows] >= split.cut, p_longer[rows] > 0.5
        f1 = ClassScores.of(truth.astype(np.intp), predicted.astype(np.intp), 2).f1
        return NodeScore(split, self.routing.edge_of(split), int(rows.sum()), f1)
