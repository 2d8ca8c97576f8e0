"""Spread independent fits over processes or a Dask cluster, and report their progress.

joblib is imported where it is used, since a command that only answers must not load it.
"""

import logging
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from hierrun.errors import InputError, import_extra

Result = TypeVar("Result")

_CONNECT_S = 30


@dataclass(frozen=True)
class Workers:
    """`count` of None means every core. Results never depend on it."""

    count: int | None = 1
    progress: Callable[[int, int], None] = lambda done, total: None
    warn: Callable[[str], None] = lambda message: None

    @property
    def size(self) -> int:
        import joblib

        return int(joblib.effective_n_jobs(self.count or -1))

    def map(
        self, function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        import joblib

        self.progress(0, len(calls))
        parallel = joblib.Parallel(max(1, min(self.size, len(calls))), return_as="generator")
        # Arguments travel inside each task. Dask would otherwise park them on one worker, and
        # lose them with it.
        tasks = [joblib.delayed(partial(function, *call))() for call in calls]
        with _children_deaf_to_interrupts():
            answers = parallel(tasks)
        results: list[Result] = []
        try:
            for result in answers:
                results.append(result)
                self.progress(len(results), len(calls))
        except BrokenExecutor as error:
            raise ChildProcessError(
                "A worker was killed, perhaps for want of memory. Try fewer --jobs"
            ) from error
        return results


@contextmanager
def on_cluster(address: str, warn: Callable[[str], None]) -> Iterator[None]:
    """Inside this block, `Workers` are those of the Dask scheduler at `address`."""
    import joblib

    distributed = import_extra("distributed", "dask")
    # Dask logs a lost connection with its traceback. It becomes one message below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Give its address as tcp://HOST:PORT."
        ) from error
    try:
        with client:
            if not client.nthreads():
                warn(f"Waiting for a worker to join {address}. Ctrl-C stops this.")
                client.wait_for_workers(1)
            with joblib.parallel_config(backend="dask"):
                yield
    except CancelledError as error:
        raise ConnectionError(f"Lost the Dask scheduler at {address}. Start it again") from error
    except distributed.KilledWorker as error:
        raise ChildProcessError(
            "Every Dask worker that tried one of the fits died. Give the workers more memory, "
            "and the same hierrun"
        ) from error


@contextmanager
def _children_deaf_to_interrupts() -> Iterator[None]:
    """Ctrl-C reaches every process of the terminal, and each would print a traceback.

    Processes started in this block inherit that it is ignored. joblib ends them from here instead.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
