"""Structured meshes of six simple parts, in millimetres."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from hierrun.solvers import time_step
from hierrun.solvers.deck import Shape as ElementShape
from hierrun.solvers.numbers import steps_in
from tools.sample.case import Parameters

Point = tuple[float, float, float]
Index = tuple[int, int, int]

YOUNGS_MODULUS_MPA = 210_000.0
DENSITY_T_PER_MM3 = 7.85e-9
_SOUND_SPEED_MM_PER_S = math.sqrt(YOUNGS_MODULUS_MPA / DENSITY_T_PER_MM3)


@dataclass(frozen=True)
class Shape:
    """A part, as a map from the unit square or cube. It is clamped at u = 0, loaded at u = 1."""

    proportions: Point
    place: Callable[[float, float, float], Point]


def _arch(u: float, v: float, _: float) -> Point:
    return 400 * u, -100 * math.cos(math.pi * v), 100 * math.sin(math.pi * v)


def _corrugated(u: float, v: float, _: float) -> Point:
    return 600 * u, 150 * v, 12 * math.sin(2 * math.pi * v)


def _elbow(u: float, v: float, w: float) -> Point:
    radius = 160 - 60 * v
    return radius * math.cos(math.pi / 2 * u), radius * math.sin(math.pi / 2 * u), 30 * w


SHELL_SHAPES = {
    "plate": Shape((3, 2, 0), lambda u, v, _: (300 * u, 200 * v, 0.0)),
    "arch": Shape((4, 3, 0), _arch),
    "corrugated_strip": Shape((3, 1, 0), _corrugated),
}
SOLID_SHAPES = {
    "block": Shape((3, 2, 2), lambda u, v, w: (120 * u, 80 * v, 80 * w)),
    "beam": Shape((10, 1, 1), lambda u, v, w: (400 * u, 40 * v, 40 * w)),
    "elbow": Shape((7, 2, 1), _elbow),
}

_CUBE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
_HEXAHEDRON = [(0, 1, 2, 3, 4, 5, 6, 7)]
_TETRAHEDRA = [(0, 1, 2, 6), (0, 2, 3, 6), (0, 3, 7, 6), (0, 7, 4, 6), (0, 4, 5, 6), (0, 5, 1, 6)]
_RING = [(0, 1), (1, 2), (2, 3), (3, 0)]
_HEXAHEDRON_EDGES = [*_RING, (4, 5), (5, 6), (6, 7), (7, 4), (0, 4), (1, 5), (2, 6), (3, 7)]
_TETRAHEDRON_EDGES = [(0, 1), (1, 2), (2, 0), (0, 3), (1, 3), (2, 3)]


@dataclass(frozen=True)
class Element:
    """How one lattice cell is cut into elements, and which edges get a midside node."""

    pieces: list[tuple[int, ...]]
    midsides: list[tuple[int, int]]
    solid: bool


ELEMENTS = {
    "quad4": Element([(0, 1, 2, 3)], [], solid=False),
    "tria3": Element([(0, 1, 2), (0, 2, 3)], [], solid=False),
    "quad8": Element([(0, 1, 2, 3)], _RING, solid=False),
    "hex8": Element(list(_HEXAHEDRON), [], solid=True),
    "hex20": Element(list(_HEXAHEDRON), _HEXAHEDRON_EDGES, solid=True),
    "tet4": Element(list(_TETRAHEDRA), [], solid=True),
    "tet10": Element(list(_TETRAHEDRA), _TETRAHEDRON_EDGES, solid=True),
}
_READER_SHAPES = {
    "quad4": ElementShape.QUAD,
    "hex8": ElementShape.BRICK,
    "tet4": ElementShape.TETRA,
}


@dataclass(frozen=True)
class Mesh:
    """Node numbers count from 1, in the order of `points`."""

    family: str
    kind: str
    points: list[Point]
    cells: list[list[int]]
    clamped: list[int]
    loaded: list[int]
    underside: list[int]

    @property
    def solid(self) -> bool:
        return ELEMENTS[self.kind].solid

    def shortest_edge(self) -> float:
        corners = len(ELEMENTS[self.kind].pieces[0])
        return min(
            math.dist(self.points[a - 1], self.points[b - 1])
            for cell in self.cells
            for a, b in itertools.combinations(cell[:corners], 2)
        )

    def estimated_cycles(self, end_time_s: float) -> int | None:
        """By the definition that the deck readers use."""
        shape = _READER_SHAPES[self.kind]
        corners = np.array(self.points)[np.array(self.cells)[:, : shape.corners] - 1]
        length = time_step.thinnest(shape, corners) or 0
        return steps_in(end_time_s, time_step.SAFETY_FACTOR * length / _SOUND_SPEED_MM_PER_S)

    def nominal_step_s(self) -> float:
        """A rough stable step, which sets the end time that is written into a deck."""
        return 0.9 * self.shortest_edge() / _SOUND_SPEED_MM_PER_S

    def parameters(self) -> Parameters:
        return {
            "mesh_nodes": len(self.points),
            "elements": len(self.cells),
            "dofs": len(self.points) * (3 if self.solid else 6),
            "solid_share": float(self.solid),
            "quadratic_share": float(bool(ELEMENTS[self.kind].midsides)),
        }


def random_mesh(rng: Random, kind: str, nodes: float) -> Mesh:
    """A mesh of about `nodes` nodes, on a randomly chosen part."""
    element = ELEMENTS[kind]
    shapes = SOLID_SHAPES if element.solid else SHELL_SHAPES
    family = rng.choice(list(shapes))
    divisions = _divisions(shapes[family], element, nodes)
    numbers: dict[Index, int] = {}
    cells = [
        [numbers.setdefault(index, len(numbers) + 1) for index in cell]
        for cell in _cells(element, divisions)
    ]
    nu, nv, nw = (2 * count for count in divisions)
    places = (shapes[family].place(i / nu, j / nv, k / nw) for i, j, k in numbers)
    return Mesh(
        family,
        kind,
        [(round(x, 3), round(y, 3), round(z, 3)) for x, y, z in places],
        cells,
        clamped=[node for (i, _, _), node in numbers.items() if i == 0],
        loaded=[node for (i, _, _), node in numbers.items() if i == nu],
        underside=[node for (i, _, k), node in numbers.items() if k == 0 and i > nu / 2],
    )


def _divisions(shape: Shape, element: Element, nodes: float) -> Index:
    nodes_per_cell = {0: 1, 4: 3, 6: 8, 12: 4}[len(element.midsides)]
    sides = [side for side in shape.proportions if side]
    scale = (nodes / nodes_per_cell / math.prod(sides)) ** (1 / len(sides))
    nu, nv, nw = (max(1, round(side * scale)) for side in shape.proportions)
    return nu, max(nv, 1 if element.solid else 4), nw


def _cells(element: Element, divisions: Index) -> Iterator[list[Index]]:
    """Lattice indices are doubled, so that midside nodes have whole indices too."""
    for i, j, k in itertools.product(*map(range, divisions)):
        for piece in element.pieces:
            offsets = [_CUBE[corner] for corner in piece]
            corners = [(2 * (i + a), 2 * (j + b), 2 * (k + c)) for a, b, c in offsets]
            yield corners + [_halfway(corners[a], corners[b]) for a, b in element.midsides]


def _halfway(a: Index, b: Index) -> Index:
    return (a[0] + b[0]) // 2, (a[1] + b[1]) // 2, (a[2] + b[2]) // 2
