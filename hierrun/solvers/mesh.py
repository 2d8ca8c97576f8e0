"""From counts of nodes and of each kind of element to a model's size."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

from hierrun.solvers.deck import Parameters


class Shape(Enum):
    """Corners, and about how many nodes an element adds to a mesh: first, then second order."""

    POINT = (1, 0.01, 0.01)
    LINE = (2, 1, 2)
    TRIANGLE = (3, 0.5, 2)
    QUAD = (4, 1, 3)
    TETRA = (4, 0.2, 1.5)
    PYRAMID = (5, 0.4, 2)
    WEDGE = (6, 0.5, 2.5)
    BRICK = (8, 1, 4)

    def __init__(self, corners: int, linear_nodes: float, quadratic_nodes: float) -> None:
        self.corners = corners
        self.linear_nodes = linear_nodes
        self.quadratic_nodes = quadratic_nodes

    @property
    def is_solid(self) -> bool:
        return self in (Shape.TETRA, Shape.PYRAMID, Shape.WEDGE, Shape.BRICK)


@dataclass(frozen=True)
class Kind:
    """A kind of element. `dofs` is for each of its nodes."""

    shape: Shape
    dofs: int = 6
    quadratic: bool = False

    @property
    def typical_nodes(self) -> float:
        return self.shape.quadratic_nodes if self.quadratic else self.shape.linear_nodes


@dataclass
class MeshCount:
    nodes: int = 0
    elements: Counter[Kind] = field(default_factory=Counter)

    def add(self, other: "MeshCount") -> None:
        self.nodes += other.nodes
        self.elements.update(other.elements)

    def parameters(self) -> Parameters:
        kinds, count = self.elements.items(), self.elements.total()
        solids = sum(n for kind, n in kinds if kind.shape.is_solid)
        quadratic = sum(n for kind, n in kinds if kind.quadratic)
        return {
            "mesh_nodes": self.nodes or None,
            "elements": count if count or self.nodes else None,
            "dofs": self._dofs() if count and self.nodes else None,
            "solid_share": round(solids / count, 4) if count else None,
            "quadratic_share": round(quadratic / count, 4) if count else None,
        }

    def _dofs(self) -> int:
        """Shares the nodes out among the kinds, since connectivity is too large to keep."""
        shares = {kind: n * kind.typical_nodes for kind, n in self.elements.items()}
        per_node = sum(kind.dofs * share for kind, share in shares.items()) / sum(shares.values())
        return round(self.nodes * per_node)
