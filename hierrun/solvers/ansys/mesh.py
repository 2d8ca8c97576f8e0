"""The nodes and elements of an APDL file, in blocks or one by one."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from hierrun.solvers.ansys.commands import Command
from hierrun.solvers.numbers import at, integer
from hierrun.solvers.source import Source

_DATA = re.compile(r"\n( *+[-(\d].*)")
_FORMAT = re.compile(r" *\((\d{1,2})i(\d{1,2})", re.I)
# A solid's record has this many attributes before its nodes, and their count among them.
_ATTRIBUTES, _NODE_COUNT = 11, 8
_MESHERS = re.compile(r"[KLAV]MES.*|VSWE.*|[NE]GEN|[NE]SYM|ENGEN|ENSYM|FILL|[NE]READ|[AEKLN]REFINE")


class Mesh:
    def __init__(self, source: Source) -> None:
        self.nodes = 0
        self._source = source
        self._has_blocks = False
        # For each type of the deck, Ansys's number for its element, and how many there are.
        self._numbers: dict[int | None, int | None] = {}
        self._counts: Counter[int | None] = Counter()
        self._type: int | None = 1

    @property
    def counts(self) -> list[tuple[int | None, int]]:
        return [(self._numbers.get(kind), count) for kind, count in self._counts.items() if count]

    def read(self, command: Command) -> None:
        name = command.name
        if name == "NBLOCK":
            self._has_blocks = True
            self.nodes += sum(1 for line in self._rows(command) if "(" not in line)
        elif name == "EBLOCK":
            self._read_elements(command)
        elif name == "ETBLOCK":
            for words in map(str.split, self._rows(command)):
                self._define(integer(words[0]), integer(at(words, 1)))
        elif name == "ET":
            named = re.fullmatch(r"[A-Z]{4,}(\d+)", command.word(1))
            self._define(command.count(0), integer(named[1]) if named else command.count(1))
        elif name == "TYPE":
            self._type = command.count(0)
        elif _MESHERS.fullmatch(name):
            self._source.lacks(f"The mesh is made by {name[:8]} as the job runs")
        elif name in ("N", "E", "EN") and command.is_repeated:
            self._report_loop()
        elif name == "N":
            # An archive writes `N,R5.3,LOC,number`, and ends a block with the number -1.
            is_archived = command.word(0).startswith("R5.")
            self.nodes += not is_archived or (command.word(1) == "LOC" and command.word(2) != "-1")
        elif name in ("E", "EN"):
            self._read_element(command)

    def _report_loop(self) -> None:
        """Beside a mesh in blocks, a loop adds no more than springs and the like."""
        if self._has_blocks:
            self._source.warn("The counts leave out what a loop or a macro adds to the mesh.")
        else:
            self._source.lacks("The mesh is made by a loop or a macro as the job runs")

    def _define(self, kind: int | None, number: int | None) -> None:
        self._numbers[kind] = number
        self._source.check_room(self._numbers, "element types")

    def _add(self, kind: int | None, count: int) -> None:
        self._counts[kind] += count
        self._source.check_room(self._counts, "element types")

    def _read_element(self, command: Command) -> None:
        if not command.word(0).startswith("R5."):
            self._add(self._type, 1)
        elif command.word(1) == "ATTR" and command.word(2) != "-1":
            self._add(command.count(4), 1)

    def _read_elements(self, command: Command) -> None:
        rows = self._rows(command)
        layout = _FORMAT.match(next(rows, ""))
        per_line, width = map(int, layout.groups()) if layout else (0, 0)
        if not per_line or not width:
            self._source.lacks("An EBLOCK has no line that gives its format")
        elif command.word(1) == "COMPACT":
            # Its records wrap, and do not say how long they are.
            lines = sum(1 for _ in rows)
            self._add(self._type, min(command.count(3) or lines, lines))
        else:
            is_solid = command.word(1) == "SOLID"
            records = _first_lines(rows, per_line, width) if is_solid else rows
            for kind, run in itertools.groupby(line[width : 2 * width] for line in records):
                self._add(integer(kind), sum(1 for _ in run))

    def _rows(self, command: Command) -> Iterator[str]:
        """A block's format and its lines, up to the -1 that ends it."""
        for line in itertools.chain.from_iterable(map(_DATA.findall, command.texts)):
            if line.lstrip().startswith("-"):
                return
            yield line


def _first_lines(rows: Iterator[str], per_line: int, width: int) -> Iterator[str]:
    """The first line of each solid's record. Nodes that do not fit on it follow below."""
    for line in rows:
        yield line
        nodes = integer(line[_NODE_COUNT * width : (_NODE_COUNT + 1) * width]) or 0
        for _ in range((_ATTRIBUTES + min(nodes, 100) - 1) // per_line):
            next(rows, None)
