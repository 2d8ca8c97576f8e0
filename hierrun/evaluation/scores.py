"""How the predictions of a quantity turned out, and the form in which bundles store that."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import to_json

from hierrun.evaluation import metrics
from hierrun.evaluation.metrics import ClassScores, Figures
from hierrun.features.facts import Facts
from hierrun.jobs.quantities import QUANTITIES, RESOURCES, RUNTIME, WAIT, Quantity
from hierrun.models.arrays import Floats, Mask
from hierrun.models.hierarchy import Hierarchy

if TYPE_CHECKING:
    import pandas as pd

OWN = "hierrun"
TOTAL = Quantity("total", "wait plus runtime", "s", "total_s")
WALLTIME = replace(RUNTIME, name="walltime", label="walltime")
# What a prediction may give a range for, and advice on. Each is scored wherever it does.
RANGED = (RUNTIME, WAIT, TOTAL)
ADVISED = (WALLTIME, *RESOURCES)

_ERRORS = {RUNTIME: ("mae_s", "median_error_s"), WAIT: ("mtae_s", "mae_s")}
_POINTS_KEPT = 1500


@dataclass(frozen=True)
class Scores:
    """One quantity's test: hierrun beside its peers, and how its ranges and advice held."""

    quantity: Quantity
    tested: int
    edges_s: list[float]
    methods: dict[str, Figures]
    confusion: list[list[int]]
    # By the names in `RANGED` and `ADVISED`. Advice that no job could judge has no figures.
    intervals: dict[str, Figures]
    advice: dict[str, Figures]
    # Runtimes alone have these: `metrics.reliability`, and pairs of actual and predicted seconds.
    reliability: list[list[float]]
    points: list[list[float]]


def score(
    quantity: Quantity,
    jobs: Facts,
    methods: Mapping[str, pd.DataFrame],
    hierarchy: Hierarchy,
    risk: float,
) -> Scores:
    """Score each method's predictions, on the jobs whose outcome is known."""
    known = jobs.known(quantity.outcome)
    jobs, methods = jobs.take(known), {name: table[known] for name, table in methods.items()}
    truth, own = jobs[quantity.outcome], methods[OWN]
    true_classes, classes = hierarchy.classify(truth), own["predicted_class"].to_numpy(np.intp)
    reliability, points = [], []
    if quantity == RUNTIME:
        confidence = own.filter(like="p_class_").max(axis=1).to_numpy()
        reliability = metrics.reliability(confidence, (classes == true_classes).astype(float))
        pairs = np.column_stack([truth, own[quantity.predicted]])
        points = pairs[:: 1 + len(pairs) // _POINTS_KEPT].round(2).tolist()
    return Scores(
        quantity,
        len(jobs),
        list(hierarchy.edges),
        {name: _method(quantity, truth, table, hierarchy) for name, table in methods.items()},
        ClassScores.of(true_classes, classes, hierarchy.class_count).confusion,
        {each.name: _interval(each, jobs, own) for each in RANGED if each.low in own},
        {each.name: _advice(each, jobs, own, risk) for each in ADVISED if each.recommended in own},
        reliability,
        points,
    )


def timed_out(jobs: Facts) -> Mask:
    """Which jobs were stopped at their limit: by their state, or without one by their runtime."""
    at_limit = jobs["runtime_s"] >= jobs[WALLTIME.request]
    return np.where(jobs.known("state"), jobs.in_state("timeout"), at_limit)


def _method(
    quantity: Quantity, truth: Floats, predictions: pd.DataFrame, hierarchy: Hierarchy
) -> Figures:
    """Score one method. It may predict classes, seconds or both."""
    errors: Figures = {}
    if quantity.predicted in predictions:
        seconds = predictions[quantity.predicted].to_numpy()
        classes, errors = hierarchy.classify(seconds), metrics.time_figures(truth, seconds)
    if "predicted_class" in predictions:
        classes = predictions["predicted_class"].to_numpy(np.intp)
    errors["mtae_s"] = float(metrics.distances_to_class(truth, classes, hierarchy).mean())
    by_class = ClassScores.of(hierarchy.classify(truth), classes, hierarchy.class_count)
    chosen = {name: errors.get(name, np.nan) for name in _ERRORS[quantity]}
    return {"macro_f1": by_class.macro_f1, "accuracy": by_class.accuracy, **chosen}


def _interval(quantity: Quantity, jobs: Facts, predictions: pd.DataFrame) -> Figures:
    low, high = predictions[[quantity.low, quantity.high]].to_numpy().T
    return metrics.interval_figures(jobs[quantity.outcome], low, high)


def _advice(resource: Quantity, jobs: Facts, predictions: pd.DataFrame, risk: float) -> Figures:
    """How often the advice was too low, and what it left unused, beside the users' requests."""
    used, asked = jobs[resource.outcome], jobs[resource.request]
    advised = predictions[resource.recommended].to_numpy()
    judged = ~np.isnan(used + advised)
    if resource == WALLTIME:
        # A job that ran into its own limit says nothing of what it needed.
        judged &= ~(used >= asked)
    if not judged.any():
        return {}
    too_low, requested = float((advised < used)[judged].mean()), judged & ~np.isnan(asked)
    # Both are summed over the same jobs: those that made a request, or all if none did.
    compared = requested if requested.any() else judged
    unused = {
        f"unused_{resource.unit}": float((advised - used)[compared].clip(min=0).sum()),
        f"requests_unused_{resource.unit}": float((asked - used)[compared].clip(min=0).sum()),
    }
    if resource == WALLTIME:
        raised = advised > asked
        killed = timed_out(jobs)
        warned = raised | (predictions["p_hit_limit"].to_numpy() > 0.5)
        timeouts = {
            "timeouts": int(killed.sum()),
            "timeouts_warned": int((killed & warned).sum()),
            "timeouts_raised": int((killed & raised).sum()),
            "others_raised": int((~killed & raised).sum()),
        }
        return {"risk": risk, "cut_short": too_low, **unused, **timeouts}
    requests_too_low = float((asked < used)[requested].mean()) if requested.any() else np.nan
    return {"too_low": too_low, "requests_too_low": requests_too_low, **unused}


def scores_to_json(scores: Scores) -> dict[str, Any]:
    """The scores as a bundle stores them. These keys are part of its format."""
    stored = {
        "quantity": scores.quantity.name,
        "tested": scores.tested,
        "edges_s": scores.edges_s,
        "methods": scores.methods,
        "confusion": scores.confusion,
        "intervals": scores.intervals,
        "advice": scores.advice,
        "reliability": scores.reliability,
        "points": scores.points,
    }
    return dict(json.loads(to_json(stored, inf_nan_mode="null")))


def scores_from_json(stored: Mapping[str, Any]) -> Scores:
    """Read what `scores_to_json` wrote, or either kind of scores in a version 1 bundle."""
    stored = stored if "quantity" in stored else _from_version_1(stored)
    return Scores(
        quantity=QUANTITIES[stored["quantity"]],
        tested=stored["tested"],
        edges_s=stored["edges_s"],
        methods=_with_nan(stored["methods"]),
        confusion=stored["confusion"],
        intervals=_with_nan(stored["intervals"]),
        advice=_with_nan(stored["advice"]),
        reliability=stored.get("reliability", []),
        points=stored.get("points", []),
    )


def _from_version_1(stored: Mapping[str, Any]) -> dict[str, Any]:
    if "wait" in stored:
        intervals = {"wait": stored["wait"], "total": stored["total"]}
        return {**stored, "quantity": "wait", "intervals": intervals, "advice": {}}
    intervals = {"runtime": stored["interval"]}
    advice = {name: stored[name] or {} for name in ("walltime", "memory")}
    return {**stored, "quantity": "runtime", "intervals": intervals, "advice": advice}


def _with_nan(stored: Mapping[str, Mapping[str, float | None]]) -> dict[str, Figures]:
    return {
        group: {name: np.nan if value is None else value for name, value in figures.items()}
        for group, figures in stored.items()
    }
