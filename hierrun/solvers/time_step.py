"""The stable step of an explicit run: the time that sound takes to cross the thinnest element.

Memory stays bounded, whatever the mesh: the first pass over a deck keeps a sample of its elements,
and a second pass picks up the coordinates of just their nodes.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from hierrun.solvers.deck import Shape
from hierrun.solvers.limits import MAX_MEASURED_ELEMENTS
from hierrun.solvers.numbers import positive

SAFETY_FACTOR = 0.9
FLOW_WARNING = (
    "The cycles are those of a fluid at rest. On an ALE or Euler mesh the flow shortens the step, "
    "so the run may take many times as many. If you know them from a like run, type them in."
)

Floats = NDArray[np.float64]
Point = Sequence[float | None]
Group = TypeVar("Group", bound=Hashable)

# Each face turns anticlockwise, seen from outside. A triangle repeats its last corner.
_FACES = {
    Shape.TETRA: ["0211", "0133", "1233", "2033"],
    Shape.PYRAMID: ["0321", "0144", "1244", "2344", "3044"],
    Shape.WEDGE: ["0211", "3455", "0143", "1254", "2035"],
    Shape.BRICK: ["0321", "4567", "0154", "1265", "2376", "3047"],
}
_BATCH = 20_000


class ElementSample(Generic[Group]):
    """Element records by group: all of a small mesh, and evenly spaced ones of a large mesh."""

    def __init__(self, most: int | None = None) -> None:
        self._most = most or MAX_MEASURED_ELEMENTS
        self.groups: dict[Group, list[str]] = defaultdict(list)
        self._stride = 1
        self._size = 0

    def add(self, group: Group, records: list[str]) -> None:
        kept = records[:: self._stride]
        self.groups[group] += kept
        self._size += len(kept)
        # Thinning leaves each group its first record.
        while self._size > self._most + len(self.groups):
            self._stride *= 2
            for held in self.groups.values():
                del held[1::2]
            self._size = sum(map(len, self.groups.values()))


class Coordinates:
    """Where the wanted nodes lie. Those that never turn up stay at NaN."""

    def __init__(self, cells: Iterable[NDArray[np.int64]]) -> None:
        # For a million numbers, this is several times faster than np.unique.
        ids = np.sort(np.concatenate([[0], *(nodes.ravel() for nodes in cells)]))
        self._ids = ids[np.append(True, ids[1:] != ids[:-1])]
        self._points = np.full((len(self._ids), 3), np.nan)

    def take(self, ids: list[int], lines: list[str], point: Callable[[str], Point]) -> None:
        """Parse the lines of those nodes that are wanted."""
        if len(rows := self.wanted(numbers := np.array(ids))):
            self.place(numbers[rows], np.array([point(lines[n]) for n in rows.tolist()], float))

    def wanted(self, ids: NDArray[np.int64]) -> NDArray[np.intp]:
        """The positions, among these nodes, of those that are wanted."""
        nearest = np.searchsorted(self._ids, ids).clip(max=len(self._ids) - 1)
        return np.flatnonzero(self._ids[nearest] == ids)

    def place(self, wanted_ids: NDArray[np.int64], points: Floats) -> None:
        self._points[np.searchsorted(self._ids, wanted_ids)] = points

    def thinnest(self, shape: Shape, cells: NDArray[np.int64]) -> float | None:
        batches = (cells[start : start + _BATCH] for start in range(0, len(cells), _BATCH))
        found = (thinnest(shape, self._points[np.searchsorted(self._ids, b)]) for b in batches)
        return min(filter(None, found), default=None)


def connectivity(shape: Shape, rows: Iterable[Sequence[int | None]]) -> NDArray[np.int64]:
    """Corner nodes, a row for each element that names them all."""
    corners = (row[: shape.corners] for row in rows)
    whole = [row for row in corners if len(row) == shape.corners and None not in row]
    return np.array(whole, dtype=np.int64).reshape(-1, shape.corners)


def sound_speed(modulus: float | None, density: float | None) -> float | None:
    if modulus is None or density is None or modulus <= 0 or density <= 0:
        return None
    return positive(math.sqrt(modulus / density))


def thinnest(shape: Shape, corners: Floats) -> float | None:
    """The least characteristic length among elements, given as (element, corner, axis)."""
    with np.errstate(all="ignore"):
        lengths = _heights(shape, corners) if shape.is_solid else _widths(shape, corners)
        lengths = lengths[np.isfinite(lengths) & (lengths > 0)]
    return float(lengths.min()) if len(lengths) else None


def _widths(shape: Shape, corners: Floats) -> Floats:
    """A line's length, or a face's extent across its longest edge."""
    longest: Floats = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    if shape.corners < 3:
        return longest
    area: Floats = np.linalg.norm(_area_vectors(corners[:, [0, 1, 2, -1]]), axis=1)
    return area / longest * (2 if shape is Shape.TRIANGLE else 1)


def _heights(shape: Shape, corners: Floats) -> Floats:
    """A solid's extent above its largest face."""
    faces = (corners - corners[:, :1])[:, [list(map(int, face)) for face in _FACES[shape]]]
    areas = _area_vectors(faces)
    volume: Floats = np.abs((areas * faces.mean(axis=2)).sum(axis=(1, 2))) / 3
    largest: Floats = np.linalg.norm(areas, axis=2).max(axis=1)
    return volume / largest * (3 if shape in (Shape.TETRA, Shape.PYRAMID) else 1)


def _area_vectors(quads: Floats) -> Floats:
    a, b, c, d = np.moveaxis(quads, -2, 0)
    return np.asarray(np.cross(c - a, d - b) / 2, dtype=np.float64)
