"""Take in changed files beside the requests, so that no request waits for one to load."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hierrun.bundle.live import LiveModel
from hierrun.bundle.model import SiteModel
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.server import questions

_POLL_S = 1.0
# Watching and reloading may take this share of the time, however often the files change.
_MOST_BUSY = 0.1


@contextmanager
def watching(live: LiveModel) -> Iterator[None]:
    stop = threading.Event()

    def watch() -> None:
        busy_s = 0.0
        while not stop.wait(max(_POLL_S, busy_s / _MOST_BUSY)):
            started = time.thread_time()
            live.refresh()
            busy_s = time.thread_time() - started

    watcher = threading.Thread(target=watch, name="watcher")
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()


def rehearse(model: SiteModel) -> None:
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
        known = facts.having(user=np.full(len(facts), user))
        model.answer(known, user=None, at=None, risk=DEFAULT_RISK)
