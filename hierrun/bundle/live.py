"""A bundle with fresh history and a queue listing, kept in step with their files."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from hierrun.bundle.files import ModelFiles
from hierrun.errors import InputError
from hierrun.files.folders import files_in
from hierrun.models.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

    from hierrun.bundle.model import SiteModel

_WARNINGS_REMEMBERED = 1000


@dataclass(frozen=True)
class _Parts:
    """The last sound content of each input. `informed` is the bundle with the history."""

    bundle: SiteModel
    informed: SiteModel
    history: pd.DataFrame | None = None
    queue: tuple[pd.DataFrame, datetime] | None = None


class LiveModel:
    """A model that follows its files.

    `model` is replaced in one step, so a question keeps the one that it began with.
    `stale` says why an input's latest files were refused. `prove` may refuse a model by raising.
    """

    def __init__(
        self,
        files: ModelFiles,
        workers: Workers,
        prove: Callable[[SiteModel], None] | None = None,
    ) -> None:
        self._files, self._workers, self._prove = files, workers, prove
        # A listing comes every minute, and its warnings would flood the log.
        self._warn_once = functools.lru_cache(_WARNINGS_REMEMBERED)(workers.warn)
        self._stamps = self._stamps_now()
        bundle = self._load()
        self._adopt(self._with_queue(self._with_history(_Parts(bundle, bundle))))
        self.stale: dict[str, str] = {}

    def refresh(self) -> None:
        """Take in whatever has changed. A bad file is tried again when it next changes."""
        earlier, self._stamps = self._stamps, self._stamps_now()
        for name, step in (
            ("model", self._with_bundle),
            ("history", self._with_history),
            ("queue", self._with_queue),
        ):
            if self._stamps[name] == earlier[name]:
                continue
            try:
                self._adopt(step(self._parts))
            except Exception as error:  # Whatever is wrong, the old model goes on answering.
                reason = f"Kept the old {name}. {error}"
                if reason != self.stale.get(name):
                    self._workers.warn(reason)
                self.stale = self.stale | {name: reason}
            else:
                if name == "model" or name in self.stale:
                    self._workers.warn(f"Loaded the new {name}.")
                self.stale = {other: why for other, why in self.stale.items() if other != name}

    def _stamps_now(self) -> dict[str, list[tuple[Path, int, int, int]]]:
        files = self._files
        inputs = {"model": [files.bundle], "history": files.history, "queue": [files.queue]}
        return {name: _stamps([p for p in paths if p]) for name, paths in inputs.items()}

    def _with_bundle(self, parts: _Parts) -> _Parts:
        bundle = self._load()
        if bundle.contents.about.sample and not parts.bundle.contents.about.sample:
            raise InputError("The new one was trained on the sample, not on this site.")
        informed = bundle if parts.history is None else bundle.with_history(parts.history)
        return replace(parts, bundle=bundle, informed=informed)

    def _with_history(self, parts: _Parts) -> _Parts:
        if not self._files.history:
            return parts
        history = self._read(self._files.history, parts.bundle)
        return replace(parts, history=history, informed=parts.bundle.with_history(history))

    def _with_queue(self, parts: _Parts) -> _Parts:
        if not (path := self._files.queue):
            return parts
        saved = saved_at(path, self._files.at)
        return replace(parts, queue=(self._read([path], parts.bundle), saved))

    def _load(self) -> SiteModel:
        # These bring in every estimator, which a command that is given no model may not need.
        from hierrun.bundle.model import SiteModel
        from hierrun.bundle.sample import sample_model

        bundle = self._files.bundle
        return SiteModel.load(bundle) if bundle else sample_model(self._workers)

    def _read(self, paths: Sequence[Path], bundle: SiteModel) -> pd.DataFrame:
        from hierrun.history import read_history

        reading = read_history(paths, replace(self._files.options, solvers=bundle.solvers))
        for warning in reading.warnings():
            self._warn_once(warning)
        return reading.jobs

    def _adopt(self, parts: _Parts) -> None:
        model = parts.informed
        if parts.queue:
            listing, saved = parts.queue
            try:
                model = model.with_listing(listing, None, saved)
            except InputError as error:
                raise InputError(f"{self._files.queue}: {error}") from error
        if self._prove:
            self._prove(model)
        self._parts, self.model, self.loaded_at = parts, model, datetime.now(UTC)


def saved_at(listing: Path, at: datetime | None) -> datetime:
    """When a listing was saved. One that is given for an earlier time is taken as of then."""
    now = datetime.now(UTC)
    saved = datetime.fromtimestamp(listing.stat().st_mtime, UTC) if listing.is_file() else now
    return min(saved, at or now)


def _stamps(paths: Sequence[Path]) -> list[tuple[Path, int, int, int]]:
    """Stamp each file by the inode's time, which `cp -p` cannot keep. Pipes have none."""
    stamps = []
    for path in paths:
        with suppress(OSError):
            for file in [path] if path.is_file() else files_in(path):
                status = file.stat()
                stamps.append((file, status.st_ino, status.st_size, status.st_ctime_ns))
    return stamps
