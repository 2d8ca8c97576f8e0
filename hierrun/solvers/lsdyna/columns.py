"""The numbers on many lines of a mesh, read all at once where they keep to their columns."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hierrun.solvers.lsdyna.cards import Format, split
from hierrun.solvers.numbers import at, integer, real
from hierrun.solvers.time_step import Floats

Numbers = NDArray[np.int64]


class Columns:
    """A chunk's lines. They become strings only if they must, since that is most of the cost."""

    def __init__(self, text: str, layout: Format) -> None:
        self._text = text
        self._layout = layout
        self._bytes = np.frombuffer(text.encode("latin-1"), dtype=np.uint8)
        self._starts = np.flatnonzero(self._bytes == ord("\n")) + 1
        self._ends = np.append(self._starts[1:] - 1, len(text))[: len(self._starts)]

    def whole_numbers(self, count: int) -> Numbers:
        """The first fields of each line. One that is blank or unreadable is 0."""
        width = self._layout.number
        letters = self._letters(np.arange(len(self._starts)), 0, width * count)
        numbers = np.zeros(letters.size // width, dtype=np.int64)
        is_odd = np.zeros(len(numbers), dtype=bool)
        for column in letters.reshape(-1, width).T.copy():
            digits = column - ord("0")
            is_digit = digits < 10
            np.copyto(numbers, numbers * 10 + digits, where=is_digit)
            is_odd |= ~is_digit & (column != ord(" "))
        table = numbers.reshape(-1, count)
        for row in set((np.flatnonzero(is_odd) // count).tolist()):
            fields = self._fields(row, [width] * count)
            table[row] = [integer(at(fields, position)) or 0 for position in range(count)]
        return table

    def points(self, rows: NDArray[np.intp]) -> Floats:
        """The coordinates that follow the node's number on these lines."""
        number, width = self._layout.number, self._layout.coordinate
        try:
            return self._letters(rows, number, 3 * width).view(f"S{width}").astype(float)
        except ValueError:
            lines = (self._fields(row, [number, width, width, width]) for row in rows.tolist())
            return np.array(
                [[real(at(line, n) or "0") for n in (1, 2, 3)] for line in lines], float
            )

    def _letters(self, rows: NDArray[np.intp], skip: int, width: int) -> NDArray[np.uint8]:
        """Some columns of some lines, with blanks where a line is too short."""
        padded = np.append(self._bytes, np.zeros(skip + width, dtype=np.uint8))
        starts = self._starts[rows] + skip
        letters: NDArray[np.uint8] = sliding_window_view(padded, width)[starts]
        lengths = self._ends[rows] - starts
        if (lengths < width).any():
            letters[np.arange(width) >= lengths[:, None]] = ord(" ")
        return letters

    def _fields(self, row: int, widths: list[int]) -> list[str]:
        return split(self._text[self._starts[row] : self._ends[row]], widths)
