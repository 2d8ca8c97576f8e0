"""Everything that `hierrun eval` finds for one solver."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hierrun import display
from hierrun.evaluation.tree.experiment import Experiment, NodeScore, Predictions, Scores
from hierrun.evaluation.tree.grid import Rows
from hierrun.evaluation.tree.study import Recipe, Study
from hierrun.models.thresholds import RULE_NAMES, least_side
from hierrun.models.workers import Workers


@dataclass(frozen=True)
class Evaluation:
    """The tree's predictions for one solver's jobs, beside a flat model's."""

    experiment: Experiment
    tree: Predictions
    nodes: list[NodeScore]
    flat: Predictions | None = None
    # Leave-one-out and k-fold flatter, so the same recipe is also tried on later jobs.
    later: "Evaluation | None" = None
    # The paper's tables, if they were asked for, and the notice that marks the sample.
    grid: dict[str, Rows] | None = None
    notice: str | None = None

    @property
    def class_names(self) -> list[str]:
        return display.class_names(self.experiment.hierarchy.edges)

    @property
    def flat_name(self) -> str:
        recipe = self.experiment.recipe
        return "flat XGBoost" if recipe.leaves == "classes" else f"flat {recipe.regressor}"

    @property
    def outliers(self) -> int:
        return int((~self.experiment.kept).sum())

    def contenders(self) -> dict[str, Predictions]:
        return {"tree": self.tree} | ({self.flat_name: self.flat} if self.flat else {})

    def cleaning_sentence(self) -> str:
        study, rule = self.experiment.study, RULE_NAMES[self.experiment.recipe.cleaning]
        ranges = ", ".join(f"{name} {count:,}" for name, count in study.out_of_range.items())
        removed = [
            *([f"{study.unfinished:,} without a final runtime"] if study.unfinished else []),
            f"{sum(study.out_of_range.values()):,} outside admissible ranges"
            + (f" ({ranges})" if ranges else ""),
            f"{self.outliers:,} outliers ({rule})",
        ]
        kept = len(study.jobs) - self.outliers
        return f"Kept {kept:,} of {study.total:,} jobs. Removed: {', '.join(removed)}."

    def notes(self) -> list[str]:
        study = self.experiment.study
        notes = list(_shape_notes(self.experiment))
        if study.unlabelled:
            notes.append(f"The history names no solver, so all jobs count as {study.config.label}.")
        if not study.parameters:
            notes.append("The history has none of the parameters, so every job gets one answer.")
        if study.missing_parameters:
            notes.append(f"Not in this history: {', '.join(study.missing_parameters)}.")
        return notes

    def to_json(self) -> dict[str, Any]:
        experiment, study = self.experiment, self.experiment.study
        removed = {
            "unfinished": study.unfinished,
            "out_of_range": sum(study.out_of_range.values()),
            "outliers": self.outliers,
        }
        return {
            "solver": study.config.name,
            "jobs": len(study.jobs) - self.outliers,
            "tested": int(experiment.scored.sum()),
            "removed": removed,
            "features": list(study.parameters),
            "missing_parameters": study.missing_parameters,
            "settings": asdict(experiment.recipe),
            **self._scores_json(),
            "class_names": self.class_names,
            "nodes": [
                {"level": node.split.level, "edge_s": node.edge_s, "jobs": node.jobs, "f1": node.f1}
                for node in self.nodes
            ],
            "time_ordered": self.later._scores_json() if self.later else None,
            "sample": self.notice is not None,
            "notes": [*([self.notice] if self.notice else []), *self.notes()],
            "grid": self.grid,
        }

    def predictions_table(self) -> pd.DataFrame:
        experiment, tree = self.experiment, self.tree
        table = experiment.study.jobs[["job_id", "runtime_s"]].assign(
            solver=experiment.study.config.name,
            outlier=~experiment.kept,
            actual_class=experiment.hierarchy.classify(experiment.runtimes),
            predicted_class=tree.classes,
        )
        if tree.seconds is not None:
            table["predicted_runtime_s"] = tree.seconds
        if tree.probabilities is not None:
            table = table.assign(**{f"p_class_{k}": p for k, p in enumerate(tree.probabilities.T)})
        return table[experiment.validation.tested]

    def _scores_json(self) -> dict[str, Any]:
        def both(predictions: Predictions) -> dict[str, Any]:
            all_jobs = _flattened(self.experiment.score(predictions, outliers_too=True))
            return _flattened(self.experiment.score(predictions)) | {"all_jobs": all_jobs}

        return {
            "split": self.experiment.validation.kind,
            "edges_s": self.experiment.hierarchy.edges,
            "tree": both(self.tree),
            "flat": both(self.flat) if self.flat else None,
        }


def evaluate(study: Study, recipe: Recipe, workers: Workers, *, baselines: bool) -> Evaluation:
    experiment = Experiment.prepare(study, recipe)
    tree, nodes = experiment.predict_tree(workers)
    if not baselines:
        return Evaluation(experiment, tree, nodes)
    later = None
    if recipe.cv != "time":
        later = evaluate(study, replace(recipe, cv="time"), workers, baselines=True)
    return Evaluation(experiment, tree, nodes, experiment.predict_flat(workers), later)


def _flattened(scores: Scores) -> dict[str, Any]:
    return asdict(scores.classes) | scores.times


def _shape_notes(experiment: Experiment) -> Iterator[str]:
    """Where the data did not allow the tree that was asked for."""
    hierarchy, recipe = experiment.hierarchy, experiment.recipe
    classes = hierarchy.classify(experiment.runtimes[experiment.kept & experiment.validation.basis])
    counts = np.bincount(classes, minlength=hierarchy.class_count)
    if not isinstance(recipe.thresholds, str):
        names = np.array(display.class_names(hierarchy.edges))
        yield from (f"No job to learn from ran {name}." for name in names[counts == 0])
        return
    if hierarchy.class_count < 2**recipe.depth:
        yield (
            f"Only {display.counted(hierarchy.class_count, 'class', 'classes')} of "
            f"{2**recipe.depth}: jobs that share one runtime cannot be split further."
        )
    for split in hierarchy.splits:
        lower, upper = counts[split.first : split.cut].sum(), counts[split.cut : split.stop].sum()
        if min(lower, upper) < least_side(int(lower + upper), recipe.min_share):
            yield (
                f"Tied runtimes allow no {recipe.min_share:.0%} split at "
                f"{display.duration(hierarchy.edge_of(split))}; the nearest leaves "
                f"{min(lower, upper) / (lower + upper):.0%} on one side."
            )
