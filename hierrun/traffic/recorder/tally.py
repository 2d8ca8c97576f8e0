"""Bytes sent, by node and tick. Tick n is the interval that ends n intervals after the start."""

from array import array
from collections.abc import Iterator


class Tally:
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
