"""Which jobs a model learns from, and which it is tested on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.evaluation.leave_one_out import leave_one_out
from hierrun.features.facts import stem
from hierrun.jobs.selection import submission_times
from hierrun.jobs.table import epoch_seconds
from hierrun.models.arrays import Floats, Mask
from hierrun.models.tree import Part
from hierrun.models.workers import Workers

Scheme = Literal["loo", "kfold", "time", "studies"]

_FOLDS = 10
_MOST_STUDY_FOLDS = 30
_TEST_SHARE = 0.3
_FAMILY_COLUMN = "model_family"


@dataclass(frozen=True)
class Validation:
    """Folds of training and test jobs; none means leave-one-out. `basis` gives the class edges."""

    kind: str
    description: str
    basis: Mask
    tested: Mask
    folds: Sequence[tuple[Mask, Mask]] = ()

    def predict(self, X: Floats, parts: Sequence[Part], workers: Workers) -> list[Floats]:
        """Each part's prediction for every tested job, from a fit that did not see it."""
        if not self.folds:
            return leave_one_out(X, parts, workers)
        calls = [(X, part, train, test) for part in parts for train, test in self.folds]
        answers = iter(workers.map(_fit_and_predict, calls))
        predictions = [np.full(len(X), np.nan) for _ in parts]
        for prediction in predictions:
            for _, test in self.folds:
                prediction[test] = next(answers)
        return predictions


def make_validation(scheme: Scheme, jobs: pd.DataFrame, seed: int) -> Validation:
    everything = np.ones(len(jobs), dtype=bool)
    if scheme == "loo":
        return Validation("loo", "leave-one-out", everything, everything)
    if scheme == "time":
        return _in_time_order(jobs) or _by_family(jobs, seed) or _in_row_order(len(jobs))
    if scheme == "studies":
        return _by_study(jobs, seed)
    count = min(_FOLDS, len(jobs))
    fold_of = np.random.default_rng(seed).permutation(len(jobs)) % count
    folds = [(fold_of != fold, fold_of == fold) for fold in range(count)]
    return Validation("kfold", f"{count}-fold cross-validation", everything, everything, folds)


def _fit_and_predict(X: Floats, part: Part, train: Mask, test: Mask) -> Floats:
    return part.fit(X, train).predict(X[test])


def _hold_out(kind: str, description: str, train: Mask, test: Mask) -> Validation:
    return Validation(kind, description, train, test, [(train, test)])


def _in_time_order(jobs: pd.DataFrame) -> Validation | None:
    """The latest submissions are tested, on a fit to the jobs that had ended before them."""
    submitted = epoch_seconds(submission_times(jobs))
    if np.isnan(submitted).mean() > 0.5:
        return None
    earliest_end = submitted + jobs["wait_s"].fillna(0).clip(lower=0) + jobs["runtime_s"]
    ended = np.fmax(epoch_seconds(jobs["end_time"]), earliest_end.to_numpy())
    cut = np.nanquantile(submitted, 1 - _TEST_SHARE, method="higher")
    train, test = ended < cut, submitted >= cut
    description = "time order (the latest 30% of jobs, learning from those that had ended before)"
    return _hold_out("time", description, train, test) if train.sum() >= 2 else None


def _by_family(jobs: pd.DataFrame, seed: int) -> Validation | None:
    """Whole families are held out, so that no tested job has a near-copy to learn from."""
    codes, families = pd.factorize(_families(jobs), use_na_sentinel=False)
    if len(families) < 2:
        return None
    order = np.random.default_rng(seed).permutation(len(families))
    shares = np.cumsum(np.bincount(codes)[order])[:-1] / len(jobs)
    held_out = order[: 1 + np.argmin(np.abs(shares - _TEST_SHARE))]
    test = np.isin(codes, held_out)
    description = (
        f"a split by model family ({len(held_out)} of {len(families)} held out), "
        "since the history has no time order"
    )
    return _hold_out("family", description, ~test, test)


def _by_study(jobs: pd.DataFrame, seed: int) -> Validation:
    """Folds of whole studies, so that every job is tested, and none on a fit to its own study."""
    by_folder = not _has_families(jobs) and jobs["workdir"].nunique() > 1
    labels = _study_folders(jobs["workdir"]) if by_folder else _families(jobs)
    codes, studies = pd.factorize(labels, use_na_sentinel=False)
    if len(studies) < 2:
        raise InputError(
            f"All the jobs are of one study, so none can be held out. Add a {_FAMILY_COLUMN} "
            "column that names each job's study, or use --cv kfold."
        )
    count = min(_MOST_STUDY_FOLDS, len(studies))
    fold_of = (np.random.default_rng(seed).permutation(len(studies)) % count)[codes]
    folds = [(fold_of != fold, fold_of == fold) for fold in range(count)]
    everything = np.ones(len(jobs), dtype=bool)
    description = f"whole studies held out ({len(studies)} studies, in {count} folds)"
    return Validation("studies", description, everything, everything, folds)


def _study_folders(workdirs: pd.Series) -> pd.Series:
    """Each job's folder, cut at the first level at which no folder holds most of the jobs."""
    paths = workdirs.fillna("").str.split(r"[/\\]", regex=True)
    for depth in range(1, max(map(len, paths))):
        folders = paths.str[:depth].str.join("/")
        if folders.value_counts(normalize=True).max() <= 0.5:
            return folders
    return workdirs


def _has_families(jobs: pd.DataFrame) -> bool:
    return _FAMILY_COLUMN in jobs and bool(jobs[_FAMILY_COLUMN].notna().any())


def _families(jobs: pd.DataFrame) -> pd.Series:
    if _has_families(jobs):
        return jobs[_FAMILY_COLUMN]
    return jobs["name"].map(stem, na_action="ignore")


def _in_row_order(count: int) -> Validation:
    test = np.arange(count) >= count * (1 - _TEST_SHARE)
    description = "the last 30% of rows, since the history has no time order and no model families"
    return _hold_out("rows", description, ~test, test)
