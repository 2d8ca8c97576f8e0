"""What a reader finds in a deck: its parameters, and the counts that give its mesh's size."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

Value = float | int | bool | str | None
Parameters = dict[str, Value]


@dataclass(frozen=True)
class Deck:
    """A deck as read. `parameters` has its config's names. None is unknown, which is not 0."""

    solver: str
    parameters: Parameters
    warnings: list[str]


def joined(analyses: Iterable[str | None]) -> str | None:
    """Name each kind of analysis once, in the order in which they run: `static+modal`."""
    return "+".join(dict.fromkeys(filter(None, analyses))) or None


def only(parameters: Parameters, *names: str) -> Parameters:
    """For a deck that was read in part: keep the named values and the flags that were seen set."""
    return {
        name: value if name in names or value is True else None
        for name, value in parameters.items()
    }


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
        """Estimate by sharing the nodes among the kinds: connectivity is too large to keep."""
        shares = {kind: n * kind.typical_nodes for kind, n in self.elements.items()}
        per_node = sum(kind.dofs * share for kind, share in shares.items()) / sum(shares.values())
        return round(self.nodes * per_node)
