"""Compare the methods of Vercellino et al. (2023), and hierrun's own, on the same folds."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hierrun.baselines.limits import MAX_WAITS_COMPARED
from hierrun.baselines.waits.features import Reduction, busiest_queues, paper_features
from hierrun.baselines.waits.learners import Guess, Learners
from hierrun.baselines.waits.splits import DAY_S, Fold, binned, folds
from hierrun.errors import InputError
from hierrun.evaluation.metrics import ClassScores, distances_to_class
from hierrun.features.facts import Facts, label_code
from hierrun.features.queue.cluster import Cluster, waits
from hierrun.features.queue.encoder import Sources
from hierrun.models.arrays import Floats, Integers
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.wait import LEAST_JOBS
from hierrun.predictor.wait.training import fit_informed
from hierrun.predictor.wait.training_set import WaitTrainingSet

_CASE = ["split", "binning", "classes", "method"]


@dataclass(frozen=True)
class Plan:
    splits: Sequence[str]
    binnings: Sequence[str]
    class_counts: Sequence[int]
    methods: Sequence[str]
    reduction: str
    epochs: int
    seed: int


def studied_rows(history: Facts, days: int, queue: str | None) -> Integers:
    """The finished jobs of the last `days` whose wait is known."""
    usable = ~np.isnan(waits(history)) & history.known("end_time")
    if queue is not None:
        usable &= history["queue"] == label_code(queue)
    last = np.max(history["submit_time"][usable], initial=-np.inf)
    rows = np.flatnonzero(usable & (history["submit_time"] > last - days * DAY_S))
    if not LEAST_JOBS < len(rows) <= MAX_WAITS_COMPARED:
        raise InputError(
            f"The last {days} days hold {len(rows):,} finished jobs with a wait. The comparison "
            f"takes {LEAST_JOBS + 1} to {MAX_WAITS_COMPARED:,}. Change --days."
        )
    return rows


def compare(history: Facts, rows: Integers, plan: Plan, workers: Workers) -> list[dict[str, Any]]:
    """The scores of each method, on each split and binning."""
    calls = []
    for split in plan.splits:
        if not (found := folds(history, rows, split, plan.seed)):
            workers.warn(f"The {split} split was left out: it has too few days or jobs.")
        calls += [(history, split, fold, plan) for fold in found]
    if not calls:
        raise InputError("No split has enough jobs to learn from. Give a longer history.")
    outcomes = pd.concat(workers.map(_try_fold, calls))
    cases = outcomes.groupby(_CASE, sort=False)
    return [dict(zip(_CASE, case, strict=True)) | _scores(each) for case, each in cases]


def _try_fold(history: Facts, split: str, fold: Fold, plan: Plan) -> pd.DataFrame:
    """A row for each tested job, binning and method."""
    known, asked = history.take(fold.known), history.take(fold.asked)
    cluster, queues, seconds = Cluster(history), busiest_queues(known), waits(known)
    X_known, X_asked = (paper_features(jobs, cluster, queues) for jobs in (known, asked))
    reduction = Reduction.fit(X_known, seconds, plan.reduction)
    reduced = reduction.apply(X_known), reduction.apply(X_asked)
    learners = Learners(plan.methods, *reduced, plan.epochs, plan.seed)
    times, tables = learners.regress(seconds), []
    for binning, count in itertools.product(plan.binnings, plan.class_counts):
        hierarchy = binned(seconds, binning, count, plan.seed)
        classes = learners.classify(hierarchy.classify(seconds))
        if "hierrun" in plan.methods:
            own = _own_waits(history, fold, hierarchy, plan.seed)
            times["hierrun"], classes["hierrun"] = Guess(own), Guess(hierarchy.classify(own))
        for method, guess in classes.items():
            case: dict[str, Any] = dict(zip(_CASE, (split, binning, count, method), strict=True))
            tables.append(_outcomes(waits(asked), hierarchy, guess, times[method]).assign(**case))
    return pd.concat(tables)


def _own_waits(history: Facts, fold: Fold, hierarchy: Hierarchy, seed: int) -> Floats:
    training = WaitTrainingSet.among(history, fold.known, seed)
    model, sources = fit_informed(training, hierarchy), Sources(training.past, training.cluster)
    return model.typical(model.distribution(history.take(fold.asked), sources))


def _outcomes(truth: Floats, hierarchy: Hierarchy, classes: Guess, times: Guess) -> pd.DataFrame:
    chosen = classes.values.astype(np.intp)
    columns = {
        "true": hierarchy.classify(truth),
        "chosen": chosen,
        "mtae_s": distances_to_class(truth, chosen, hierarchy),
        "mae_s": np.abs(times.values - truth),
        "class_epistemic": classes.epistemic,
        "class_aleatoric": classes.aleatoric,
        "epistemic_s": times.epistemic,
        "aleatoric_s": times.aleatoric,
    }
    return pd.DataFrame({name: np.nan if x is None else x for name, x in columns.items()})


def _scores(outcomes: pd.DataFrame) -> dict[str, object]:
    """Score all folds' jobs together. The regressor's variances become standard deviations."""
    true, chosen = outcomes["true"].to_numpy(), outcomes["chosen"].to_numpy()
    macro_f1 = ClassScores.of(true, chosen, max(true.max(), chosen.max()) + 1).macro_f1
    means = outcomes.drop(columns=[*_CASE, "true", "chosen"]).mean()
    means[["epistemic_s", "aleatoric_s"]] **= 0.5
    return {"tested": len(outcomes), "macro_f1": macro_f1} | {str(n): x for n, x in means.items()}
