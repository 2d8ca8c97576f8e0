"""The model that answers now, kept in step with its files."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from hierrun.bundle.model import SiteModel
from hierrun.errors import InputError
from hierrun.readers import ReadOptions, read_history
from hierrun.readers.files import files_in
from hierrun.runtime import DEFAULT_RISK
from hierrun.server import questions

POLL_S = 1.0
# Watching and reloading may take this share of the time, however often the files change.
_MOST_BUSY = 0.1

_log = logging.getLogger("hierrun")

Stamp = list[tuple[Path, int, int, int]]


@dataclass(frozen=True)
class _Parts:
    """The last good content of each kind of file. `informed` is the bundle with the history."""

    bundle: SiteModel
    informed: SiteModel
    history: pd.DataFrame | None = None
    queue: tuple[pd.DataFrame, datetime] | None = None


class LiveModel:
    """`model` is replaced in one step, so a request keeps the one that it began with.

    `stale` names the inputs whose latest files were refused.
    """

    def __init__(
        self,
        bundle: Path,
        history: Sequence[Path] = (),
        queue: Path | None = None,
        options: ReadOptions | None = None,
    ) -> None:
        self._options = options or ReadOptions()
        self._paths = {"model": [bundle], "history": history, "queue": [queue] if queue else []}
        self._stamps = {name: _stamp(paths) for name, paths in self._paths.items()}
        model = SiteModel.load(bundle)
        parts = _Parts(model, model)
        parts = self._with_history(parts) if history else parts
        self._adopt(self._with_queue(parts) if queue else parts)
        self.stale: frozenset[str] = frozenset()

    def refresh(self) -> None:
        """Take in whatever has changed. A bad file is tried again when it next changes."""
        readers: dict[str, Callable[[_Parts], _Parts]] = {
            "model": self._with_bundle,
            "history": self._with_history,
            "queue": self._with_queue,
        }
        for name, paths in self._paths.items():
            stamp = _stamp(paths)
            if stamp == self._stamps[name]:
                continue
            self._stamps[name] = stamp
            try:
                self._adopt(readers[name](self._parts))
            except Exception as error:  # Whatever is wrong, the old model goes on answering.
                self.stale |= {name}
                _log.warning("Kept the old %s. %s", name, error)
            else:
                self.stale -= {name}
                # A listing comes every minute, which would flood the log.
                _log.log(
                    logging.DEBUG if name == "queue" else logging.INFO, "Loaded the new %s.", name
                )

    @contextmanager
    def watching(self) -> Iterator[None]:
        stop = threading.Event()

        def watch() -> None:
            busy_s = 0.0
            while not stop.wait(max(POLL_S, busy_s / _MOST_BUSY)):
                started = time.thread_time()
                self.refresh()
                busy_s = time.thread_time() - started

        watcher = threading.Thread(target=watch, name="watcher")
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()

    def _with_bundle(self, parts: _Parts) -> _Parts:
        bundle = SiteModel.load(self._paths["model"][0])
        if bundle.contents.about.sample and not parts.bundle.contents.about.sample:
            raise InputError("The new one was trained on the sample, not on this site.")
        informed = bundle if parts.history is None else bundle.with_history(parts.history)
        return replace(parts, bundle=bundle, informed=informed)

    def _with_history(self, parts: _Parts) -> _Parts:
        history = self._read("history", parts.bundle)
        return replace(parts, history=history, informed=parts.bundle.with_history(history))

    def _with_queue(self, parts: _Parts) -> _Parts:
        saved = datetime.fromtimestamp(self._paths["queue"][0].stat().st_mtime, UTC)
        listing = self._read("queue", parts.bundle)
        return replace(parts, queue=(listing, min(saved, datetime.now(UTC))))

    def _read(self, name: str, bundle: SiteModel) -> pd.DataFrame:
        reading = read_history(self._paths[name], replace(self._options, solvers=bundle.solvers))
        for warning in reading.warnings():
            _log.warning("%s", warning)
        return reading.jobs

    def _adopt(self, parts: _Parts) -> None:
        model = parts.informed
        if parts.queue:
            listing, saved = parts.queue
            model = model.with_listing(listing, None, saved)
        _rehearse(model)
        self._parts, self.model, self.loaded_at = parts, model, datetime.now(UTC)


def _rehearse(model: SiteModel) -> None:
    """Ask every view of the model, which proves it and builds the indexes that it will need."""
    jobs = [
        {"solver": solver, "user": user, "requested_walltime_s": request}
        for solver in (None, *model.solvers)
        for user in (None, "somebody")
        for request in (None, 86_400)
    ]
    questions.answer_list(model, jobs, DEFAULT_RISK)
    # A solver's own views answer only for users whom the model knows, and it holds them as hashes.
    facts = model.facts_of(jobs)
    for user in model.contents.runtime.users[:1]:
        model.answer(facts.having(user=facts["user"] * 0 + user), user=None, at=None, risk=0.1)


def _stamp(paths: Sequence[Path]) -> Stamp:
    stamp = []
    for path in paths:
        try:
            for file in files_in(path) if path.is_dir() else [path]:
                status = file.stat()
                stamp.append((file, status.st_ino, status.st_size, status.st_ctime_ns))
        except OSError:
            stamp.append((path, 0, 0, 0))
    return stamp
