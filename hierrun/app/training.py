"""One visitor's training. It runs in a thread of its own, so it goes on while they look around."""

from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import pandas as pd

from hierrun.bundle.model import SiteModel
from hierrun.bundle.training import train_model
from hierrun.jobs.solvers import Solvers
from hierrun.models.workers import Workers

FILE_NAME = "site.hierrun"


@dataclass(frozen=True)
class Trained:
    """A finished model, the names of the files that it learnt from, and its bundle's bytes."""

    model: SiteModel
    files: list[str]
    bundle: bytes
    warnings: list[str]


class Trainer:
    """Keeps the latest finished model, whatever becomes of later attempts."""

    def __init__(self) -> None:
        self.trained: Trained | None = None
        self.attempt: Future[None] | None = None
        self.done_share = self._round_start = 0.0

    @property
    def is_busy(self) -> bool:
        return self.attempt is not None and not self.attempt.done()

    def start(self, jobs: pd.DataFrame, solvers: Solvers, files: list[str]) -> None:
        attempt = self.attempt = Future[None]()
        self.done_share = 0.0

        def train() -> None:
            warnings: list[str] = []
            try:
                model = train_model(jobs, solvers, Workers(1, self._advance, warnings.append))
                self.trained = Trained(model, files, _bundle(model), warnings)
                attempt.set_result(None)
            except Exception as error:  # The page raises it.
                attempt.set_exception(error)

        # An executor's thread would hold up the server's exit.
        Thread(target=train, daemon=True).start()

    def _advance(self, done: int, total: int) -> None:
        """Training has several rounds, and does not say how many. Each fills half the rest."""
        if total:
            self._round_start = self.done_share if done == 0 else self._round_start
            self.done_share = self._round_start + (1 - self._round_start) / 2 * done / total


def _bundle(model: SiteModel) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, FILE_NAME)
        model.save(path)
        return path.read_bytes()
