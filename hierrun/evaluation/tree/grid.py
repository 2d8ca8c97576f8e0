"""Tables 2 to 5 of Bethaz et al. (2022), for one solver's jobs."""

from dataclasses import replace
from typing import Any

import numpy as np

from hierrun.evaluation.tree.experiment import Experiment
from hierrun.evaluation.tree.study import Recipe, Study
from hierrun.models.learners import RegressorName
from hierrun.models.thresholds import Cleaning, outlier_bounds
from hierrun.models.workers import Workers

Rows = list[dict[str, Any]]

_COMPARED: tuple[Cleaning, ...] = ("iqr", "p99")
_REGRESSORS: tuple[RegressorName, ...] = ("forest", "xgboost", "lasso")


def paper_tables(study: Study, recipe: Recipe, workers: Workers) -> dict[str, Rows]:
    trees, flats = _classifiers(study, recipe, workers)
    return {
        "outliers": _outliers(study),
        "tree": trees,
        "flat": flats,
        "regression": _regressors(study, recipe, workers),
    }


def _outliers(study: Study) -> Rows:
    runtimes = study.jobs["runtime_s"].to_numpy()
    rules: tuple[Cleaning, ...] = ("iqr", "p95", "p99")
    bounds = {rule: outlier_bounds(runtimes, rule) for rule in rules}
    return [
        {"cleaning": rule, "share": float(np.mean((runtimes < low) | (runtimes > high)))}
        for rule, (low, high) in bounds.items()
    ]


def _classifiers(study: Study, recipe: Recipe, workers: Workers) -> tuple[Rows, Rows]:
    trees, flats = [], []
    for cleaning in _COMPARED:
        for thresholds in ("kmeans", "balanced"):
            varied = replace(recipe, cleaning=cleaning, thresholds=thresholds, leaves="classes")
            experiment = Experiment.prepare(study, varied)
            predictions, nodes = experiment.predict_tree(workers)
            tree = experiment.score(predictions).classes
            flat = experiment.score(experiment.predict_flat(workers)).classes
            setting = {"cleaning": cleaning, "thresholds": thresholds}
            node_f1 = [node.f1 for node in nodes]
            trees.append(setting | {"node_f1": node_f1, "f1": tree.f1, "macro_f1": tree.macro_f1})
            flats.append(setting | {"f1": flat.f1, "macro_f1": flat.macro_f1})
    return trees, flats


def _regressors(study: Study, recipe: Recipe, workers: Workers) -> Rows:
    rows = []
    for regressor in _REGRESSORS:
        for cleaning in _COMPARED:
            varied = replace(recipe, cleaning=cleaning, regressor=regressor, leaves="regress")
            experiment = Experiment.prepare(study, varied)
            times = experiment.score(experiment.predict_flat(workers)).times
            rows.append({"regressor": regressor, "cleaning": cleaning, "r2": times["r2"]})
    return rows
