"""Ansys's element types, by the number that ends their names, and the size of a mesh of them."""

from collections import Counter

from hierrun.solvers.deck import Kind, MeshCount, Parameters, Shape

_NUMBERS = {
    Kind(Shape.BRICK, 3): (45, 65, 185, 190, 195),
    Kind(Shape.BRICK, 3, quadratic=True): (95, 186, 226),
    Kind(Shape.TETRA, 3, quadratic=True): (92, 187, 227),
    Kind(Shape.TETRA, 4): (285,),
    Kind(Shape.QUAD, 2): (42, 182),
    Kind(Shape.QUAD, 2, quadratic=True): (2, 82, 183, 223),
    Kind(Shape.QUAD): (43, 63, 181),
    Kind(Shape.QUAD, quadratic=True): (93, 281),
    Kind(Shape.LINE): (4, 16, 44, 188, 288),
    Kind(Shape.LINE, quadratic=True): (189, 289, 290),
    Kind(Shape.LINE, 3): (1, 3, 8, 10, 180, 208, 209),
    # Heat, and then sound.
    Kind(Shape.BRICK, 1): (70, 278, 30),
    Kind(Shape.BRICK, 1, quadratic=True): (90, 279, 220),
    Kind(Shape.TETRA, 1, quadratic=True): (87, 291, 221),
    Kind(Shape.QUAD, 1): (55, 57, 131, 292, 29),
    Kind(Shape.QUAD, 1, quadratic=True): (35, 77, 132, 293),
}
_KINDS = {number: kind for kind, numbers in _NUMBERS.items() for number in numbers}
# Contact, surface loads, springs and masses lie on the nodes of other elements.
_OVERLAY = Kind(Shape.POINT, 3)
_CONTACT = range(171, 179)
_THERMAL = {35, 55, 57, 70, 77, 87, 90, 131, 132, 278, 279, 291, 292, 293}


def size(nodes: int, counts: list[tuple[int | None, int]]) -> Parameters:
    """The parameters of a mesh, given the element's number and the count for each of its types."""
    elements: Counter[Kind] = Counter()
    for number, count in counts:
        elements[_KINDS.get(number or 0, _OVERLAY)] += count
    contacts = sum(number in _CONTACT for number, _ in counts) if counts else None
    return MeshCount(nodes, +elements).parameters() | {"contacts": contacts}


def is_thermal(counts: list[tuple[int | None, int]]) -> bool:
    return any(number in _THERMAL for number, _ in counts)
