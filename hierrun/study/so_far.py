"""Find in a fresh history the runs that belong to a study."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.bundle.model import SiteModel
from hierrun.features.facts import stem
from hierrun.jobs.table import COLUMNS
from hierrun.models.arrays import Integers
from hierrun.study.variants import TASK

# `41_7`, `41[7].server` or `41.7`.
_TASK_ID = r"^(\d+)[_\[.](\d+)(?:\]|$)"
# A run of the same model may lie this far outside the variants' sizes and cores.
_MARGIN = 1.25


def own_runs(history: pd.DataFrame, variants: pd.DataFrame, user: str | None) -> pd.DataFrame:
    """The runs that have started, of the study's users and solvers, oldest first."""
    runs = history[history["runtime_s"].notna() | (history["state"] == "running")]
    if variants["user"].notna().any():
        runs = runs[runs["user"].isna() | runs["user"].isin(variants["user"])]
    elif (runs["user"] == user).any():
        runs = runs[runs["user"] == user]
    if variants["solver"].notna().all():
        runs = runs[runs["solver"].isna() | runs["solver"].isin(variants["solver"])]
    return runs.sort_values("submit_time", kind="stable").reset_index(drop=True)


def run_of_each(variants: pd.DataFrame, runs: pd.DataFrame, model: SiteModel) -> Integers:
    """For each variant, the row of its latest run, or -1."""
    found = np.full(len(variants), -1)
    if runs.empty:
        return found
    for ours, theirs in _identities(variants, runs, model):
        telling = ours.notna() & ~ours.duplicated(keep=False)
        latest = {key: row for row, key in enumerate(theirs)}
        rows = np.array([latest.get(key, -1) for key in ours])
        found = np.where((found < 0) & telling, rows, found)
    return found


def siblings(variants: pd.DataFrame, runs: pd.DataFrame, model: SiteModel) -> Integers:
    """The runs since the model was trained that are like the variants in name, size and cores."""
    names = {stem(name) for name in variants["name"].dropna().unique()}
    alike = runs["name"].map(stem, na_action="ignore").isin(names)
    if trained := model.contents.about.last_event_time:
        alike &= runs["end_time"] > trained
    sizes = (name for name, parameter in model.parameters.items() if parameter.size)
    for name in ("cpus", *sizes):
        if name in runs and name in variants and variants[name].notna().any():
            low, high = variants[name].min() / _MARGIN, variants[name].max() * _MARGIN
            alike &= runs[name].between(low, high)
    return np.flatnonzero(alike)


def _identities(
    variants: pd.DataFrame, runs: pd.DataFrame, model: SiteModel
) -> Iterator[tuple[pd.Series, pd.Series]]:
    """The ways to tell a variant, best first: each as the variants' keys and the runs'."""
    if TASK in variants:
        ids = runs["job_id"][runs["name"].isin(variants["name"])].str.extract(_TASK_ID).dropna()
        latest = ids[ids[0].isin(ids[0].tail(1))]
        yield variants[TASK], latest[1].astype(int).reindex(runs.index)
        return
    if variants["deck"].notna().any():
        yield _deck_paths(variants), _deck_paths(runs)
    shared = [
        name
        for name in model.parameters
        if name not in COLUMNS
        and all(name in jobs and jobs[name].notna().any() for jobs in (variants, runs))
    ]
    yield _keys(variants, shared), _keys(runs, shared)
    yield _keys(variants, ["job_id", *shared]), _keys(runs, ["job_id", *shared])


def _deck_paths(jobs: pd.DataFrame) -> pd.Series:
    named = jobs[jobs["deck"].notna()]
    paths = map(Path, named["workdir"].fillna(""), named["deck"])
    return pd.Series([str(path.absolute()) for path in paths], named.index).reindex(jobs.index)


def _keys(jobs: pd.DataFrame, beside_name: list[str]) -> pd.Series:
    key = jobs[["name", *beside_name]]
    return pd.util.hash_pandas_object(key, index=False).astype("str").where(key.notna().any(axis=1))
