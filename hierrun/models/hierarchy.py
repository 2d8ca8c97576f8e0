"""The shape of the tree: ordered classes, and the binary splits that lead to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.limits import MAX_DEPTH
from hierrun.models.thresholds import EDGE_FINDERS, EdgeFinder


@dataclass(frozen=True)
class Split:
    """A node that tells classes `first..cut-1` from classes `cut..stop-1`."""

    first: int
    cut: int
    stop: int
    level: int

    def holds(self, classes: Integers) -> Mask:
        return (classes >= self.first) & (classes < self.stop)


@dataclass(frozen=True)
class Hierarchy:
    """`splits` has parents before children. A value equal to an edge is in the lower class."""

    edges: tuple[float, ...]
    splits: tuple[Split, ...]

    @classmethod
    def from_edges(cls, edges: Sequence[float]) -> Self:
        """Each node halves its classes."""
        ordered = tuple(sorted({float(edge) for edge in edges}))
        return cls(ordered, tuple(_halving_splits(0, len(ordered) + 1, 0)))

    @classmethod
    def grown(cls, y: Floats, method: str, depth: int, min_share: float) -> Self:
        """Cut `y` in two, then each side again. A side of one distinct value stays whole."""
        if method not in EDGE_FINDERS:
            raise ValueError(f"thresholds must be edges or one of {list(EDGE_FINDERS)}: {method!r}")
        if not 1 <= depth <= MAX_DEPTH:
            raise ValueError(f"depth must be from 1 to {MAX_DEPTH}: {depth}")
        if not 0 <= min_share <= 0.5:
            raise ValueError(f"min_share must be from 0 to 0.5: {min_share}")
        cuts = list(_cuts(np.sort(y), EDGE_FINDERS[method], min_share, range(depth)))
        edges = sorted(edge for _, edge, _, _ in cuts)
        splits = (
            Split(_class(edges, least), _class(edges, edge) + 1, _class(edges, most) + 1, level)
            for least, edge, most, level in cuts
        )
        return cls(tuple(edges), tuple(splits))

    @property
    def class_count(self) -> int:
        return len(self.edges) + 1

    def edge_of(self, split: Split) -> float:
        return self.edges[split.cut - 1]

    def root_only(self) -> "Hierarchy":
        return Hierarchy.from_edges([self.edge_of(split) for split in self.splits[:1]])

    def classify(self, y: Floats) -> Integers:
        return np.searchsorted(self.edges, y)

    def probabilities(self, p_longer: Floats, *, hard: bool = False) -> Floats:
        """Class probabilities as products along the path, from a column for each split.

        Hard routing rounds each node's answer first, so one class gets everything.
        """
        p_longer = (p_longer > 0.5 if hard else p_longer).astype(float)[:, :, None]
        longer, shorter = self._sides
        result: Floats = np.where(longer, p_longer, np.where(shorter, 1 - p_longer, 1)).prod(axis=1)
        return result

    def odds_of_longer(self, probabilities: Floats) -> Floats:
        """The reverse: a column for each split, with the odds of its longer side."""
        longer, shorter = (probabilities[:, None] * self._sides[:, None]).sum(axis=-1)
        odds: Floats = longer / shorter
        return odds

    @cached_property
    def _sides(self) -> Mask:
        """The classes on the longer side of each split, and those on its shorter side."""
        sides = np.zeros((2, len(self.splits), self.class_count), dtype=bool)
        for longer, shorter, split in zip(*sides, self.splits, strict=True):
            longer[split.cut : split.stop] = shorter[split.first : split.cut] = True
        return sides


def _class(edges: list[float], value: float) -> int:
    return int(np.searchsorted(edges, value))


def _halving_splits(first: int, stop: int, level: int) -> Iterator[Split]:
    if stop - first > 1:
        cut = (first + stop) // 2
        yield Split(first, cut, stop, level)
        yield from _halving_splits(first, cut, level + 1)
        yield from _halving_splits(cut, stop, level + 1)


def _cuts(
    values: Floats, find_edge: EdgeFinder, min_share: float, levels: range
) -> Iterator[tuple[float, float, float, int]]:
    """Yield each node's least value, edge, greatest value and level."""
    if levels and values[0] < values[-1]:
        edge = find_edge(values, min_share)
        yield values[0], edge, values[-1], levels[0]
        yield from _cuts(values[values <= edge], find_edge, min_share, levels[1:])
        yield from _cuts(values[values > edge], find_edge, min_share, levels[1:])
