"""The fields of a line, in fixed, long or free format."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from hierrun.solvers.numbers import at, evaluate, integer, real

Values = Mapping[str, float | None]
# A part or a material is known by a number, or by a label.
Id = int | str


class Format(Enum):
    """Columns of a mesh's numbers, of its coordinates, and of any other field."""

    STANDARD = (8, 16, 10)
    I10 = (10, 16, 10)
    LONG = (20, 20, 20)

    def __init__(self, number: int, coordinate: int, field: int) -> None:
        self.number = number
        self.coordinate = coordinate
        self.field = field


@dataclass(frozen=True)
class Card:
    """Fields as written, since a parameter may be defined further down."""

    fields: Sequence[str]
    values: Values

    def number(self, position: int) -> float | None:
        """A field's value. A blank is 0, which stands for the default."""
        return value_of(at(self.fields, position), self.values)

    def offset(self, position: int) -> int:
        """A whole number that is safe to add to a mesh's numbers, or else 0."""
        return integer(str(self.number(position))) or 0

    def id(self, position: int, offset: int = 0) -> Id:
        number = self.number(position)
        return at(self.fields, position).upper() if number is None else int(number) + offset


def split(line: str, widths: Sequence[int]) -> list[str]:
    """A line's fields: between its commas, or else in columns of these widths."""
    if "," in line:
        return [field.strip() for field in line.split(",", len(widths))[: len(widths)]]
    edges = itertools.accumulate(widths, initial=0)
    return [line[start:end].strip() for start, end in itertools.pairwise(edges)]


def value_of(text: str, values: Values) -> float | None:
    """A number, a reference such as `-&step`, or an expression such as `<2*step>`."""
    # First as a number, since Fortran reads 7.85-9 as one and not as a difference.
    if (number := real(text or "0")) is not None:
        return number
    expression = text.upper().strip("<>").replace("&", "").replace("^", "**")
    return evaluate(expression, values)
