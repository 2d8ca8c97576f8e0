"""The elements of a block, each as one line: its number, its part, and then its nodes."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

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
# Each of these options puts a card below every element. A shell's first three share theirs.
_OPTION_CARDS = "THICKNESS|BETA|MCID OFFSET DOF SCAL SECTION PID ORIENTATION WARPAGE ELBOW ORTHO"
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
    if block.name.startswith("ELEMENT_SOLID"):
        first = next(filter(str.strip, block.texts), "")
        block = replace(block, texts=itertools.chain([first], block.texts))
        width = block.scope.format.number
        if _only_two_fields(width).fullmatch(next(filter(str.strip, first.split("\n")), "")):
            return _two_line_solids(block.batches(), width)
    if block.name.count("_") == 1 or block.name.startswith("ELEMENT_SPH"):
        return block.batches()
    return _without_option_cards(block)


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


def _without_option_cards(block: Block) -> Iterator[list[str]]:
    """Skip the cards that every element has. Those that only some have are told by their look."""
    cards = sum(bool(re.search(option, block.name)) for option in _OPTION_CARDS.split())
    fields = 5 if "_SHELL" in block.name else 4
    is_element, to_skip = _whole_numbers(fields, block.scope.format.number).match, 0
    for text in block.texts:
        elements = []
        for line in text.split("\n")[1:]:
            if to_skip:
                to_skip -= 1
            elif is_element(line):
                elements.append(line)
                to_skip = cards
        yield elements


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


def _whole_numbers(count: int, width: int) -> re.Pattern[str]:
    """A line that begins with so many fields without decimal points, the last of them not 0."""
    fixed = rf"(?! {{{width}}})[^.,]{{{(count - 1) * width}}}[ 0]{{0,{width - 1}}}[1-9]"
    return re.compile(rf"(?:{fixed}|(?:[^.,]++,){{{count - 1}}} *+[1-9])\d*+(?!\.)")
