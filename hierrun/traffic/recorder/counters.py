"""Count the bytes that each node sends: by MPI's own figures, or else by its network adapters'."""

import re
import socket
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_READING = re.compile(rb"(\d{1,18}) (\d{1,18})")
_SYS_CLASS = Path("/sys/class")
_LOOPBACK, _IP_OVER_INFINIBAND = 772, 32  # Values of ARPHRD_* in linux/if_arp.h.
_INFINIBAND_WORD_BYTES = 4


class Tally:
    """Bytes sent, by node and tick. Tick n ends n intervals after the start."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._sent: dict[str, array[int]] = {}

    @property
    def nodes(self) -> list[str]:
        # By length first, so that node10 follows node9.
        return sorted(self._sent, key=lambda node: (len(node), node))

    @property
    def total_bytes(self) -> int:
        return sum(sum(sent) for sent in self._sent.values())

    def add(self, node: str, after_tick: int, tick: int, size_bytes: int) -> None:
        """A reading that came late is spread over the ticks since the one before it."""
        sent = self._sent.setdefault(node, array("q"))
        sent.extend([0] * (tick - len(sent)))
        ticks = range(min(after_tick, tick - 1), tick)
        share, rest = divmod(size_bytes, len(ticks))
        for index in ticks:
            sent[index] += share
        sent[tick - 1] += rest

    def rows(self, after_tick: int, last_tick: int) -> Iterator[tuple[int, list[int]]]:
        columns = [self._sent[node] for node in self.nodes]
        for index in range(after_tick, last_tick):
            yield index + 1, [sent[index] if index < len(sent) else 0 for sent in columns]


@dataclass
class _Log:
    offset: int = 0
    tick: int | None = None
    sent_bytes: int = 0
    has_ended: bool = False


class RankLogs:
    """Gathers the logs that monitor.c writes, one for each rank, into a tally by node."""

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


class InterfaceCounters:
    """What this node's network adapters have sent, for the job or for anything else."""

    def __init__(self, sys_class: Path = _SYS_CLASS) -> None:
        self.tally = Tally("interface")
        self._node = socket.gethostname()
        self._bytes_per_count = _find_counters(sys_class)
        self._readings = {path: _number_in(path) for path in self._bytes_per_count}
        self._tick = 0

    def sample(self, tick: int) -> None:
        if not self._bytes_per_count:
            return
        sent_bytes = 0
        for path, unit_bytes in self._bytes_per_count.items():
            before, now = self._readings[path], _number_in(path)
            if before is not None and now is not None:
                # After a reset, the counter has started again from zero.
                sent_bytes += (now - before if now >= before else now) * unit_bytes
            self._readings[path] = before if now is None else now
        self.tally.add(self._node, self._tick, tick, sent_bytes)
        self._tick = tick


def _find_counters(sys_class: Path) -> dict[Path, int]:
    """Each byte once: bonds, bridges and IP over InfiniBand repeat what an adapter has counted."""
    ports = list(sys_class.glob("infiniband/*/ports/*/counters/port_xmit_data"))
    skipped = (_LOOPBACK, _IP_OVER_INFINIBAND) if ports else (_LOOPBACK,)
    links = [
        counter.parents[1]
        for counter in sys_class.glob("net/*/statistics/tx_bytes")
        if _number_in(counter.parents[1] / "type") not in skipped
    ]
    # A container has only virtual interfaces.
    adapters = [link for link in links if (link / "device").exists()] or links
    counters = {adapter / "statistics" / "tx_bytes": 1 for adapter in adapters}
    return counters | dict.fromkeys(ports, _INFINIBAND_WORD_BYTES)


def _number_in(path: Path) -> int | None:
    try:
        return int(path.read_text())
    except (OSError, ValueError):
        return None
