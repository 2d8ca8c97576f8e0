"""The fallback: what this node's network adapters have sent, for the job or for anything else."""

import socket
from pathlib import Path

from hierrun.traffic.recorder.tally import Tally

_SYS_CLASS = Path("/sys/class")
_LOOPBACK, _IP_OVER_INFINIBAND = 772, 32  # Values of ARPHRD_* in linux/if_arp.h.
_INFINIBAND_WORD_BYTES = 4


class InterfaceCounters:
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
