"""The model that the app offers to every visitor, kept in step with its files."""

import getpass
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Generic, TypeVar

from hierrun.bundle.model import Model
from hierrun.bundle.sample import sample_model
from hierrun.errors import InputError
from hierrun.models.workers import Workers
from hierrun.readers import Reading, ReadOptions, read_history
from hierrun.readers.files import files_in

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Settings:
    """Without a `bundle` the sample's model is served, and without `at` the time is now."""

    bundle: Path | None = None
    history: Sequence[Path] = ()
    queue: Path | None = None
    user: str | None = None
    at: datetime | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)


class _Latest(Generic[_Value]):
    """What was last made from some files. One that is caught half-written changes nothing."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.trouble: str | None = None
        self._paths = paths
        self._made: list[_Value] = []
        self._basis: object = None
        self._stamps: object = None

    def get(self, make: Callable[[], _Value], basis: object = None) -> _Value:
        stamps = [_stamp(file) for path in self._paths for file in (*files_in(path), path)]
        if not self._made or stamps != self._stamps or basis is not self._basis:
            try:
                self._made, self.trouble = [make()], None
            except InputError as error:
                if not self._made:
                    raise
                self.trouble = f"{error} Until then, its last sound version is used."
            self._stamps, self._basis = stamps, basis
        return self._made[0]


class Served:
    """Nothing that a visitor uploads is ever kept here."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lock = threading.Lock()
        self._bundle = _Latest[Model]([settings.bundle] if settings.bundle else [])
        self._updated = _Latest[Model](settings.history)

    def model(self) -> Model:
        with self._lock:
            trained = self._bundle.get(self._load)
            return self._updated.get(lambda: self._with_history(trained), trained)

    def troubles(self) -> list[str]:
        return [each.trouble for each in (self._bundle, self._updated) if each.trouble]

    def _load(self) -> Model:
        bundle = self.settings.bundle
        return Model.load(bundle) if bundle else sample_model(Workers())

    def _with_history(self, model: Model) -> Model:
        paths = self.settings.history
        return model.with_history(self._read(paths, model).jobs) if paths else model

    def _read(self, paths: Sequence[Path], model: Model) -> Reading:
        return read_history(paths, replace(self.settings.reading, solvers=model._solvers))


# `hierrun app` sets this before Streamlit starts in the same process.
current: Served | None = None


def served() -> Served:
    """Under a plain `streamlit run`, only `HIERRUN_MODEL` has a say."""
    global current
    if current is None:
        bundle = os.environ.get("HIERRUN_MODEL")
        current = Served(Settings(Path(bundle) if bundle else None, user=_login_name()))
    return current


def _login_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return None


def _stamp(path: Path) -> tuple[Path, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return path, status.st_mtime_ns, status.st_size
