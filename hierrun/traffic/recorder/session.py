"""Record one job. Whatever goes wrong here, the job runs, and its exit status is the answer."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hierrun.display import counted, duration, size
from hierrun.errors import InputError
from hierrun.files.atomic import check_writable
from hierrun.traffic.recorder.counters import InterfaceCounters, RankLogs, Tally
from hierrun.traffic.recorder.job import run_job
from hierrun.traffic.recorder.preload import MonitorUnavailable, build_library, monitored
from hierrun.traffic.recording import RecordingWriter

_SECONDS_BETWEEN_WRITES = 1.0
# A rank that is silent for longer, as a killed one is, no longer holds up the live file.
_LATE_RANK_PATIENCE_S = 10.0
_FALLBACK = "Recording this node's interface counters instead."


@dataclass(frozen=True)
class RecordOptions:
    out: Path
    interval_s: float = 1.0
    source: str = "mpi_t"
    ranks_per_node: int | None = None


def record(command: Sequence[str], options: RecordOptions, say: Callable[[str], None]) -> int:
    """Run `command`, write its traffic to `options.out`, and return its exit status."""

    def tell(message: str) -> None:
        with suppress(OSError):
            say(f"hierrun: {message}")

    with ExitStack() as stack:
        environment = dict(os.environ)
        try:
            session = stack.enter_context(closing(_Session(options, tell)))
            command, environment = session.prepare(command)
        except Exception as error:
            tell(f"{_reason(error)} The job runs without being recorded.")
            return run_job(command, environment)
        with session.sampling():
            return run_job(command, environment)


def _reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"The monitor failed: {getattr(error, 'strerror', None) or repr(error)}."


class _Session:
    def __init__(self, options: RecordOptions, tell: Callable[[str], None]) -> None:
        check_writable(options.out)
        if options.out.exists() and not options.out.is_file():
            raise InputError(f"{options.out} is not a plain file. Give --out the name of one.")
        self._options, self._tell = options, tell
        self._writer = RecordingWriter(options.out, options.interval_s)
        self._interval_ns = round(options.interval_s * 1e9)
        self._is_preloaded = False
        self._complaints: set[str] = set()
        # Beside the recording, where every node of the job can be expected to reach it.
        self._folder = tempfile.TemporaryDirectory(
            prefix=".hierrun-traffic-", dir=options.out.resolve().parent, ignore_cleanup_errors=True
        )
        self._spool = Path(self._folder.name)
        self._ranks = RankLogs(self._spool)
        self._interfaces = InterfaceCounters()
        self._start_ns = time.time_ns()

    def close(self) -> None:
        self._folder.cleanup()

    def prepare(self, command: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        if self._options.source == "mpi_t":
            try:
                library = build_library(self._spool)
            except MonitorUnavailable as error:
                self._tell(f"{error} {_FALLBACK}")
            else:
                self._is_preloaded = True
                self._start_ns = time.time_ns()
                return monitored(command, library, self._library_settings())
        return list(command), dict(os.environ)

    @contextmanager
    def sampling(self) -> Iterator[None]:
        stop = threading.Event()
        sampler = threading.Thread(target=self._sample_until, args=[stop], daemon=True)
        with self._harmless():
            sampler.start()
        try:
            yield
        finally:
            stop.set()
            if sampler.is_alive():
                sampler.join()
        with self._harmless():
            self._finish()

    def _library_settings(self) -> dict[str, int | Path]:
        return {
            "SPOOL": self._spool,
            "START_NS": self._start_ns,
            "INTERVAL_NS": self._interval_ns,
            "RANKS_PER_NODE": self._options.ranks_per_node or 0,
        }

    @property
    def _tick(self) -> int:
        return max((time.time_ns() - self._start_ns) // self._interval_ns, 0)

    @property
    def _tally(self) -> Tally:
        return self._ranks.tally if self._ranks.reporting else self._interfaces.tally

    def _sample_until(self, stop: threading.Event) -> None:
        ticks_between_writes = max(1, round(_SECONDS_BETWEEN_WRITES / self._options.interval_s))
        written_tick = 0
        while not stop.wait(-(time.time_ns() - self._start_ns) % self._interval_ns / 1e9):
            with self._harmless():
                tick = max(self._tick, 1)
                if not self._ranks.reporting:
                    self._interfaces.sample(tick)
                if tick >= written_tick + ticks_between_writes:
                    written_tick = tick
                    self._write_settled(tick)

    def _write_settled(self, tick: int) -> None:
        self._ranks.collect(tick)
        patience = max(2, round(_LATE_RANK_PATIENCE_S / self._options.interval_s))
        if self._tally.nodes:
            self._writer.write(self._tally, max(self._ranks.reported_tick(tick), tick - patience))

    def _finish(self) -> None:
        last_tick = self._tick + 1
        self._interfaces.sample(last_tick)
        self._ranks.collect(last_tick - 1)
        if shortfall := self._shortfall():
            self._tell(shortfall)
        tally = self._tally
        if not tally.nodes:
            raise InputError("This machine has no interface counters, so nothing was recorded.")
        self._writer.write(tally, last_tick, finished=True)
        self._tell(
            f"Recorded {size(tally.total_bytes)} from {counted(len(tally.nodes), 'node')} "
            f"in {duration(last_tick * self._options.interval_s)}, "
            f"through {'MPI_T' if self._ranks.reporting else 'interface counters'}, "
            f"to {self._options.out}"
        )

    def _shortfall(self) -> str | None:
        ranks = self._ranks
        if not self._is_preloaded:
            return None
        if not ranks.started:
            return (
                "No Open MPI rank loaded the monitor. It needs a program that is linked "
                f"dynamically to Open MPI 5, and LD_PRELOAD passed to its ranks. {_FALLBACK}"
            )
        if not ranks.reporting:
            return (
                "The job's MPI gave no byte counters. It needs Open MPI 5 with its pml "
                f"monitoring component: see `ompi_info | grep monitoring`. {_FALLBACK}"
            )
        if silent := ranks.started - ranks.reporting:
            return f"{counted(silent, 'rank')} of {ranks.started:,} gave no counts."
        if len(ranks.tally.nodes) == 1:
            return (
                "All recorded ranks ran on one node. To count what such ranks send each other, "
                "use --ranks-per-node 1."
            )
        return None

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        """Report each failure once, and carry on: a full disk may be emptied before the end."""
        try:
            yield
        except Exception as error:
            if (reason := _reason(error)) not in self._complaints:
                self._complaints.add(reason)
                self._tell(f"{reason} The job is not affected.")
