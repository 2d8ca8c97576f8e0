"""The public functions, and the public face of a model. docs/python.md has examples."""

import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Self

import pandas as pd

from hierrun import history as readers
from hierrun.bundle.model import SiteModel
from hierrun.bundle.sample import sample_model
from hierrun.bundle.training import train_model
from hierrun.describe import Job, JobFiles, describe_job, zoned
from hierrun.errors import InputError
from hierrun.jobs.frames import typed_table
from hierrun.jobs.solvers import load_solvers
from hierrun.models.edges import checked_edges
from hierrun.models.limits import MAX_SEED
from hierrun.models.workers import Workers
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.predictor.runtime.training import QUARTILES

_AnyPath = str | PathLike[str]


class Model:
    """A site's model, which estimates jobs. `hierrun.train` and `hierrun.load` make one."""

    def __init__(self, _inner: SiteModel, /) -> None:
        self._inner = _inner

    def save(self, path: _AnyPath) -> None:
        """Write a bundle, whole or not at all."""
        self._inner.save(Path(path))

    def with_history(self, jobs: pd.DataFrame) -> Self:
        """The same model, knowing also of these jobs. Nothing is refitted."""
        return type(self)(self._inner.with_history(jobs))

    def with_queue(self, listing: pd.DataFrame, *, time: datetime | None = None) -> Self:
        """The same model, knowing what is queued and running. `time` is when that was listed.

        Without it the time is read from the running jobs, or else is now.
        """
        return type(self)(
            self._inner.with_listing(listing, time and zoned(time), datetime.now(UTC))
        )

    def predict(
        self,
        jobs: pd.DataFrame | Job | Sequence[Job],
        *,
        user: str | None = None,
        time: datetime | None = None,
        risk: float = DEFAULT_RISK,
    ) -> pd.DataFrame:
        """A row for each job, in order. `user` and `time` stand in where a job has none.

        `time` is by default now. A table's row with a value out of range has the reason in
        `error`; a dict with one raises `InputError`.
        """
        return self._inner.predict(jobs, user=user, time=time and zoned(time), risk=risk)


def read_history(*paths: _AnyPath, timezone: str | None = None) -> pd.DataFrame:
    """Any files or folders that `hierrun ingest` reads, as one job table."""
    if not paths:
        raise InputError("Give read_history at least one file or folder.")
    options = readers.ReadOptions(timezone=timezone)
    reading = readers.read_history([Path(path) for path in paths], options)
    for warning in reading.warnings():
        _warn(warning)
    return reading.jobs


def read_deck(path: _AnyPath) -> dict[str, object]:
    """A deck's solver and parameters, as a job for `Model.predict`."""
    deck = describe_job(load_solvers(), {}, JobFiles(deck=Path(path)))
    for warning in deck.warnings:
        _warn(warning)
    return deck.job


def train(jobs: pd.DataFrame, *, edges_s: Sequence[float] = (), seed: int = 0) -> Model:
    """Fit every solver in a job table. The class edges are by default the quartiles."""
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be from 0 to {MAX_SEED}: {seed}.")
    solvers, thresholds = load_solvers(), checked_edges(edges_s) or QUARTILES
    table, workers = typed_table(jobs, solvers), Workers(warn=_warn)
    return Model(train_model(table, solvers, workers, thresholds=thresholds, seed=seed))


def load(path: _AnyPath | None = None) -> Model:
    """Open a bundle. Without a path: the sample's model, which is only a demonstration."""
    return Model(sample_model(Workers()) if path is None else SiteModel.load(Path(path)))


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
