"""The public functions. docs/python.md has examples."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from hierrun import readers
from hierrun.bundle.jobs import declared, typed_table
from hierrun.bundle.model import Model
from hierrun.bundle.sample import sample_model
from hierrun.bundle.training import train_model
from hierrun.decks import read_deck as _read_deck
from hierrun.jobs.solvers import load_solvers
from hierrun.models.workers import Workers
from hierrun.runtime.training import QUARTILES

AnyPath = str | PathLike[str]


def read_history(*paths: AnyPath, timezone: str | None = None) -> pd.DataFrame:
    """Any files or folders that `hierrun ingest` reads, as one job table."""
    options = readers.ReadOptions(timezone=timezone)
    reading = readers.read_history([Path(path) for path in paths], options)
    for warning in reading.warnings():
        _warn(warning)
    return reading.jobs


def read_deck(path: AnyPath) -> dict[str, object]:
    """A deck's solver and parameters, as a job for `Model.predict`."""
    deck = _read_deck(Path(path))
    for warning in deck.warnings:
        _warn(warning)
    return declared({"solver": deck.solver, **deck.parameters}, load_solvers())


def train(jobs: pd.DataFrame, *, edges_s: Sequence[float] = (), seed: int = 0) -> Model:
    """Fit every solver in a job table. The class edges are by default the quartiles."""
    solvers, thresholds = load_solvers(), tuple(edges_s) or QUARTILES
    workers = Workers(warn=_warn)
    return train_model(
        typed_table(jobs, solvers), solvers, workers, thresholds=thresholds, seed=seed
    )


def load(path: AnyPath | None = None) -> Model:
    """Open a bundle. Without a path: the sample's model, which is only a demonstration."""
    return sample_model(Workers()) if path is None else Model.load(path)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
