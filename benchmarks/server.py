"""The server under load, with a bundle swapped midway: `python -m benchmarks.server`.

Everything stays on loopback. The jobs are the latest of the sample, or of --history. A model is
trained on them, unless --model gives one.
"""

import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import click
import pandas as pd

import hierrun
from benchmarks.measuring import serving
from hierrun import samples
from hierrun.cli import options
from hierrun.cli.output import show
from hierrun.display import Table
from hierrun.jobs.solvers import every_parameter, load_solvers
from hierrun.jobs.table import COLUMNS, OUTCOMES

_MOST_RATIO = 10
_JOBS_ASKED, _RUN = 500, 50
# The class edges in an answer tell which of the two models gave it.
_NEW_EDGES = (2, 10, 120)


@dataclass(frozen=True)
class _Call:
    seconds: float
    # None for a request that was lost.
    answer: dict[str, object] | None


def _call(connection: HTTPConnection, body: bytes | None) -> _Call:
    """A prediction, or a health check when there is no body."""
    started = time.perf_counter()
    try:
        connection.request(*(("POST", "/v1/predict") if body else ("GET", "/v1/health")), body)
        response = connection.getresponse()
        reply = response.read()
    except (OSError, HTTPException):
        connection.close()
        return _Call(time.perf_counter() - started, None)
    seconds = time.perf_counter() - started
    answer = json.loads(reply) if response.status == 200 else {}
    return _Call(
        seconds, answer if answer.get("predicted_runtime_s" if body else "status") else None
    )


def _client(port: int, bodies: Sequence[bytes], seconds: float) -> list[_Call]:
    calls: list[_Call] = []
    deadline = time.monotonic() + seconds
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        while time.monotonic() < deadline:
            calls.append(_call(connection, bodies[len(calls) % len(bodies)]))
    return calls


def _one_client(port: int, bodies: Sequence[bytes]) -> tuple[list[_Call], list[_Call]]:
    """Health checks and predictions, in alternate runs so that both meet the same noise."""
    health, predictions = [], []
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        for first in range(0, len(bodies), _RUN):
            health += [_call(connection, None) for _ in range(_RUN)]
            predictions += [_call(connection, body) for body in bodies[first : first + _RUN]]
    return health, predictions


def _bodies(jobs: pd.DataFrame) -> list[bytes]:
    """The latest jobs, as they were known at submission."""
    names = {*COLUMNS, *every_parameter(load_solvers())} - {*OUTCOMES, "submit_time"}
    rows = json.loads(jobs.tail(_JOBS_ASKED).filter(sorted(names)).to_json(orient="records"))
    return [json.dumps({k: v for k, v in row.items() if v is not None}).encode() for row in rows]


def _row(name: str, calls: Sequence[_Call]) -> list[str]:
    times_ms = [1000 * call.seconds for call in calls]
    lost = sum(call.answer is None for call in calls)
    spread = (statistics.median(times_ms), statistics.quantiles(times_ms, n=100)[-1])
    return [name, f"{len(calls):,}", f"{lost:,}", *(f"{each:.2f}" for each in spread)]


@click.command(cls=options.ManyHistories)
@options.history
@click.option("--model", "model_path", type=options.EXISTING_PATH, help="A bundle of those jobs.")
@options.queue
@click.option("--clients", default=16, show_default=True)
@click.option("--seconds", default=60.0, show_default=True)
def main(
    history: tuple[Path, ...],
    model_path: Path | None,
    queue: Path | None,
    clients: int,
    seconds: float,
) -> None:
    jobs = hierrun.read_history(*history or [samples.HISTORY])
    bodies = _bodies(jobs)
    new = hierrun.train(jobs.tail(_JOBS_ASKED), edges_s=_NEW_EDGES)
    with tempfile.TemporaryDirectory() as folder:
        bundle = Path(folder, "live.hierrun")
        if model_path:
            shutil.copy(model_path, bundle)
        else:
            hierrun.train(jobs).save(bundle)
        listing = ("--queue", str(queue)) if queue else ()
        with serving(bundle, *listing) as port, ThreadPoolExecutor(clients) as pool:
            health, single = _one_client(port, bodies)
            running = [pool.submit(_client, port, bodies[n:], seconds) for n in range(clients)]
            time.sleep(seconds / 2)
            new.save(bundle)
            loaded = [call for client in running for call in client.result()]
    rows = [_row("health, 1 client", health), _row("predict, 1 client", single)]
    rows.append(_row(f"predict, {clients} clients", loaded))
    medians = [statistics.median(call.seconds for call in calls) for calls in (single, health)]
    ratio = medians[0] / medians[1]
    edges = ",".join(map(str, _NEW_EDGES))
    swapped = sum(bool(call.answer and call.answer["edges_s"] == edges) for call in loaded)
    waits = sum(bool(c.answer and c.answer.get("predicted_wait_s") is not None) for c in single)
    show(
        Table(["", "Requests", "Lost", "Median, ms", "99th percentile, ms"], rows),
        f"One prediction takes {ratio:.1f} times as long as a health check.",
        f"Of the one client's answers, {waits:,} had a wait.",
        f"The new bundle gave {swapped:,} of the answers under load.",
    )
    if (
        ratio > _MOST_RATIO
        or not swapped
        or any(c.answer is None for c in health + single + loaded)
    ):
        raise SystemExit(f"Wanted: none lost, a swap, and a ratio of at most {_MOST_RATIO}.")


if __name__ == "__main__":
    main()
