"""What an element type's name says, and how its data lines group into elements."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hierrun.solvers.abaqus.keywords import Block
from hierrun.solvers.deck import Kind, Shape

_VOLUMES = {4: Shape.TETRA, 5: Shape.PYRAMID, 6: Shape.WEDGE, 8: Shape.BRICK}
_CURVED_VOLUMES = {10: Shape.TETRA, 13: Shape.PYRAMID, 15: Shape.WEDGE}
_FACES = {3: Shape.TRIANGLE, 6: Shape.TRIANGLE, 4: Shape.QUAD, 8: Shape.QUAD, 9: Shape.QUAD}

_VOLUME = re.compile(r"(?:[A-Z]{0,3}C3D|COH3D|GK3D|CIN3D|F3D(?=[68])|Q3D|SC|CSS|CCL)(\d\d?)")
_PLANE = re.compile(r"(?:[A-Z]{0,3}2D(?=[3-9])|D?CPEG?|CPS|[A-Z]{0,3}CG?AX|COHAX|CINPE)(\d)")
_SHELL = re.compile(r"(?:D?S|STRI|M3D|SFM3D|R3D|F3D)(\d)")
_BEAM = re.compile(r"(?:B|PIPE|ELBOW|FRAME)[23]([123D])")
_TRUSS = re.compile(r"(?:T[23]D|DC1D|R2D|RB[23]D)(\d)|RAX2|[SM]AX[12]")
_PLANAR = re.compile(r"(?:B|PIPE|FRAME|T|RB?)2|[RSM]AX")
_ONE_NODE = re.compile(r"MASS|ROTARYI|HEATCAP|SPRING1|DASHPOT1|DCOUP|PC3D|PD3D")
_TWO_NODES = re.compile(r"SPRING|DASHPOT|CONN|GAP|JOINTC")
# An id and 15 nodes fill a line.
_NODES_ON_A_LINE = 15
# Some pre-processors break their lines this early.
_NODES_ON_A_SHORT_LINE = 7
# A 27-node brick may leave out its face nodes.
_FEWEST_OF_27 = 21
_LONGEST_RECORD = 4096


@dataclass(frozen=True)
class ElementType:
    kind: Kind
    nodes: int | None
    deforms: bool = True


def element_type(name: str) -> ElementType:
    rigid = name.startswith("R")
    if match := _BEAM.match(name) or _TRUSS.match(name):
        is_beam = match.re is _BEAM
        curved = match[1] == ("2" if is_beam else "3")
        bends = is_beam or name.startswith(("RB", "SAX"))
        in_space = 6 if bends else 3
        in_plane = 3 if bends else 2
        kind = Kind(Shape.LINE, _dofs(name, in_plane if _PLANAR.match(name) else in_space), curved)
        return ElementType(kind, 3 if curved else 2, not rigid)
    if match := _VOLUME.match(name):
        nodes = int(match[1])
        shape = _VOLUMES.get(nodes) or _CURVED_VOLUMES.get(nodes, Shape.BRICK)
        return ElementType(Kind(shape, _dofs(name, 3), nodes > 8), min(nodes, _FEWEST_OF_27))
    if match := _PLANE.match(name) or _SHELL.match(name):
        nodes = int(match[1])
        in_plane = 3 if name.startswith("CGAX") else 2  # These twist too.
        dofs = _dofs(name, in_plane if match.re is _PLANE else 6 if name.startswith("S") else 3)
        return ElementType(Kind(_FACES.get(nodes, Shape.QUAD), dofs, nodes > 4), nodes, not rigid)
    # A connector to ground names one node, so one is enough to make an element.
    known = _ONE_NODE.match(name) or _TWO_NODES.match(name)
    return ElementType(Kind(Shape.POINT, 3), 1 if known else None, deforms=False)


def _dofs(name: str, of_motion: int) -> int:
    """At each node: its motions, and a temperature, pore pressure or potential if it has them."""
    if name.startswith(("DC", "DS", "AC")):
        return 1
    suffix = re.split(r"\d", name)[-1]
    return of_motion + len(set(suffix) & set("TPE"))


def records(block: Block, user_nodes: int | None = None) -> Iterator[list[str]]:
    """Batches of elements, each on one line. A comma continues only one that lacks nodes."""
    nodes = element_type(block.options.get("TYPE", "")).nodes or user_nodes
    if "OFFSET" in block.options:  # Only one face's nodes are given.
        nodes = nodes and nodes // 2
    begun = ""
    for lines in block.batches:
        whole = []
        for line in lines:
            line = line.rstrip()
            record = begun + line.rstrip(", \t")
            given = record.count(",")
            if nodes is None:
                goes_on = line.endswith(",") and line.count(",") > _NODES_ON_A_SHORT_LINE
            else:
                goes_on = given < nodes and (line.endswith(",") or nodes > _NODES_ON_A_LINE)
            begun = record[:_LONGEST_RECORD] + "," if goes_on else ""
            if not goes_on:
                whole.append(record)
        yield whole
    if begun:
        yield [begun]
