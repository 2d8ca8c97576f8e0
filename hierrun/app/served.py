"""The model that the app offers to every visitor, kept in step with its files."""

import functools
import logging
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from hierrun.bundle.model import SiteModel
from hierrun.bundle.sample import sample_model
from hierrun.errors import InputError
from hierrun.jobs.login import login_name
from hierrun.models.workers import Workers
from hierrun.readers import ReadOptions, read_history
from hierrun.readers.files import files_in

_Basis = TypeVar("_Basis")
_LOG = logging.getLogger(__name__)
_WARNINGS_REMEMBERED = 1000


@dataclass(frozen=True)
class Settings:
    """By default: the sample's model, the time now, and clock times in each visitor's own zone."""

    bundle: Path | None = None
    history: Sequence[Path] = ()
    queue: Path | None = None
    user: str | None = None
    at: datetime | None = None
    zone: tzinfo | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)


class _Latest(Generic[_Basis]):
    """The model last made from a basis and some files. A half-written file changes nothing."""

    def __init__(self, paths: Sequence[Path], make: Callable[[_Basis], SiteModel]) -> None:
        self.trouble: str | None = None
        self._paths, self._make = paths, make
        self._model: SiteModel | None = None
        self._basis: object = None
        self._stamps: object = None

    def get(self, basis: _Basis) -> SiteModel:
        stamps = [_stamp(file) for path in self._paths for file in (*files_in(path), path)]
        if self._model is None or stamps != self._stamps or basis is not self._basis:
            try:
                self._model, self.trouble = self._make(basis), None
            except InputError as error:
                if self._model is None:
                    raise
                self.trouble = f"{error} Until then, its last sound version is used."
            self._stamps, self._basis = stamps, basis
        return self._model


class Served:
    """Nothing that a visitor uploads is ever kept here. `warn` gets each warning once."""

    def __init__(self, settings: Settings, warn: Callable[[str], None] = _LOG.warning) -> None:
        self.settings = settings
        self._warn = functools.lru_cache(_WARNINGS_REMEMBERED)(warn)
        self._lock = threading.Lock()
        self._trained = _Latest([settings.bundle] if settings.bundle else [], self._load)
        self._updated = _Latest(settings.history, self._with_history)
        self._informed = _Latest([settings.queue] if settings.queue else [], self._with_queue)

    def model(self) -> SiteModel:
        with self._lock:
            return self._informed.get(self._updated.get(self._trained.get(None)))

    def troubles(self) -> list[str]:
        steps = (self._trained, self._updated, self._informed)
        return [step.trouble for step in steps if step.trouble]

    def _load(self, _: None) -> SiteModel:
        bundle = self.settings.bundle
        return SiteModel.load(bundle) if bundle else sample_model(Workers(warn=self._warn))

    def _with_history(self, model: SiteModel) -> SiteModel:
        paths = self.settings.history
        return model.with_history(self._read(paths, model)) if paths else model

    def _with_queue(self, model: SiteModel) -> SiteModel:
        if (path := self.settings.queue) is None:
            return model
        jobs, now = self._read([path], model), self.settings.at or datetime.now(UTC)
        saved = datetime.fromtimestamp(stamp[1], UTC) if (stamp := _stamp(path)) else now
        try:
            return model.with_listing(jobs, None, min(saved, now))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def _read(self, paths: Sequence[Path], model: SiteModel) -> pd.DataFrame:
        reading = read_history(paths, replace(self.settings.reading, solvers=model.solvers))
        for warning in reading.warnings():
            self._warn(warning)
        return reading.jobs


# `hierrun app` sets this before Streamlit starts in the same process.
current: Served | None = None


def served() -> Served:
    """Under a plain `streamlit run`, only `HIERRUN_MODEL` has a say."""
    global current
    if current is None:
        bundle = os.environ.get("HIERRUN_MODEL")
        current = Served(Settings(Path(bundle) if bundle else None, user=login_name()))
    return current


def _stamp(path: Path) -> tuple[Path, float, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return path, status.st_mtime, status.st_size
