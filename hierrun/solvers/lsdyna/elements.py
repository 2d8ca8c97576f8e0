"""The elements of a block, each as one line: its number, its part, and then its nodes."""

import itertools
import re
from collections.abc import Iterator

import numpy as np

from hierrun.solvers.deck import Shape
from hierrun.solvers.lsdyna.cards import Format, split
from hierrun.solvers.lsdyna.columns import Columns, Numbers
from hierrun.solvers.lsdyna.keywords import Block

# Springs, belts and particles are counted, but not measured.
_SHAPES = {
    "SOLID": Shape.BRICK,
    "TSHELL": Shape.BRICK,
    "SHELL": Shape.QUAD,
    "BEAM": Shape.LINE,
    "DISCRETE": Shape.POINT,
    "SEATBELT": Shape.POINT,
    "SPH": Shape.POINT,
}
# These look like options, but define other things than elements.
_OTHER_THINGS = re.compile("NURBS|PULLEY|SOURCE|SPHERE|SEATBELT_")
# A one-line solid has eight nodes, and a two-line one has up to ten on its second line.
_MOST_NODES = 10


def shape_of(keyword: str) -> Shape | None:
    """The shape of an *ELEMENT keyword's elements, before any repeated node collapses it."""
    words = keyword.split("_")
    if words[0] != "ELEMENT" or len(words) == 1 or _OTHER_THINGS.search(keyword):
        return None
    return _SHAPES.get(words[1])


def element_lines(block: Block) -> Iterator[list[str]]:
    """A batch of elements for each chunk, without the lines that an option adds to them."""
    batches: Iterator[list[str]] = filter(None, block.batches())
    first = next(batches, [""])
    batches = itertools.chain([first] if first[0] else [], batches)
    width = block.scope.format.number
    if block.name.startswith("ELEMENT_SOLID") and _only_two_fields(width).fullmatch(first[0]):
        return _two_line_solids(batches, width)
    if block.name.count("_") == 1 or block.name.startswith("ELEMENT_SPH"):
        return batches
    return (list(filter(_four_whole_numbers(width).match, lines)) for lines in batches)


def cells(shape: Shape, lines: list[str], layout: Format) -> Iterator[tuple[int, Shape, Numbers]]:
    """Elements by part and by their true shape, as rows of corner nodes."""
    count = 2 + (_MOST_NODES if shape is Shape.BRICK else shape.corners)
    rows = Columns("\n".join(["", *lines]), layout).whole_numbers(count)
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    parts, starts = np.unique(rows[:, 1], return_index=True)
    for part, nodes in zip(parts.tolist(), np.split(rows[:, 2:], starts[1:]), strict=False):
        if shape is Shape.BRICK:
            has_four = (nodes[:, 4] == nodes[:, 3]) | (nodes[:, 4] == 0)
            is_tetra = has_four | (nodes[:, 9] > 0)
            yield part, Shape.TETRA, nodes[is_tetra, :4]
            yield part, Shape.BRICK, nodes[~is_tetra, :8]
        elif shape is Shape.QUAD:
            is_triangle = (nodes[:, 3] == nodes[:, 2]) | (nodes[:, 3] == 0)
            yield part, Shape.TRIANGLE, nodes[is_triangle, :3]
            yield part, Shape.QUAD, nodes[~is_triangle]
        else:
            yield part, shape, nodes


def _two_line_solids(batches: Iterator[list[str]], width: int) -> Iterator[list[str]]:
    """Join each line of a number and a part to the line of nodes below it."""
    is_head = _only_two_fields(width).fullmatch
    last: list[str] = []
    for lines in batches:
        pairs = itertools.pairwise(last + lines)
        yield [_joined(head, nodes, width) for head, nodes in pairs if is_head(head)]
        last = lines[-1:]


def _joined(head: str, nodes: str, width: int) -> str:
    if "," in head or "," in nodes:
        return ",".join(split(head, [width] * 2) + split(nodes, [width] * _MOST_NODES))
    return head[: 2 * width].ljust(2 * width) + nodes


def _only_two_fields(width: int) -> re.Pattern[str]:
    return re.compile(rf"[^.,]{{{width + 1},{2 * width}}}+ *+|[^.,]++,[^.,]++[, ]*+")


def _four_whole_numbers(width: int) -> re.Pattern[str]:
    """An element's line. Those of its options have decimal points, or fewer fields."""
    fixed = rf"(?! {{{width}}})[^.,]{{{3 * width}}}[ 0]{{0,{width - 1}}}[1-9]"
    return re.compile(rf"(?:{fixed}|(?:[^.,]++,){{3}} *+[1-9])\d*+(?!\.)")
