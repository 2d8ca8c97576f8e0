"""Gather the logs that monitor.c writes, one for each rank, into a tally by node."""

import re
from dataclasses import dataclass
from pathlib import Path

from hierrun.traffic.recorder.tally import Tally

_READING = re.compile(rb"(\d{1,18}) (\d{1,18})")


@dataclass
class _Log:
    offset: int = 0
    tick: int | None = None
    sent_bytes: int = 0
    has_ended: bool = False


class RankLogs:
    def __init__(self, spool: Path) -> None:
        self.tally = Tally("mpi_t")
        self._spool = spool
        self._logs: dict[Path, _Log] = {}

    @property
    def started(self) -> int:
        return len(self._logs)

    @property
    def reporting(self) -> int:
        return sum(log.tick is not None for log in self._logs.values())

    def reported_tick(self, now_tick: int) -> int:
        """The last tick for which every running rank has been heard from."""
        ticks = [log.tick for log in self._logs.values() if log.tick and not log.has_ended]
        return min([now_tick, *ticks])

    def collect(self, now_tick: int) -> None:
        for path in self._spool.glob("*@*/*"):
            log = self._logs.setdefault(path, _Log())
            if not log.has_ended:
                self._read(path, log, now_tick)

    def _read(self, path: Path, log: _Log, now_tick: int) -> None:
        with path.open("rb") as file:
            file.seek(log.offset)
            *lines, unfinished = file.read().split(b"\n")
            log.offset = file.tell() - len(unfinished)
        node = path.parent.name.partition("@")[0]
        for line in lines:
            log.has_ended = line == b"end"
            if reading := _READING.fullmatch(line):
                # A node whose clock is wrong must not write outside the job's time.
                tick = min(max(int(reading[1]), log.tick or 1), now_tick + 1)
                sent_bytes = max(int(reading[2]), log.sent_bytes)
                self.tally.add(node, log.tick or tick, tick, sent_bytes - log.sent_bytes)
                log.tick, log.sent_bytes = tick, sent_bytes
