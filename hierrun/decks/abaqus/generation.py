"""Count a mesh that is partly generated.

Generated numbers overlap with those already defined, so this second pass keeps the numbers and the
sets. Only decks that use these keywords pay for it.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from hierrun.decks.abaqus.elements import element_type, records
from hierrun.decks.abaqus.keywords import Block, blocks
from hierrun.decks.mesh import Kind, MeshCount
from hierrun.decks.numbers import at, integer
from hierrun.decks.source import Source
from hierrun.decks.text import readable

GENERATORS = ("NGEN", "NFILL", "NCOPY", "ELGEN", "ELCOPY")


class _UnknownError(Exception):
    """A generator rests on something that the deck does not spell out."""


def count_generated(source: Source) -> dict[str, MeshCount]:
    budget = _Budget(source)
    meshes: dict[str, _Mesh] = defaultdict(lambda: _Mesh(budget))
    for block in blocks(source):
        try:
            meshes[block.scope].read(block)
        except _UnknownError as error:
            source.lacks(f"*{block.name} needs {readable(str(error))}, which cannot be worked out")
            return {}
    return {
        scope: MeshCount(len(mesh.nodes), Counter(mesh.elements.values()))
        for scope, mesh in meshes.items()
    }


class _Budget:
    """Counts what is about to be generated, so that too much is refused before it is made."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._spent: Counter[str] = Counter()

    def spend(self, count: int, keyword: str) -> None:
        self._spent[keyword] += count
        self._source.check_generated(self._spent[keyword], f"*{keyword}")


class _Sets:
    """Named sets. A GENERATE range is not expanded until a generator uses it."""

    def __init__(self, keyword: str, budget: _Budget) -> None:
        self._pieces: dict[str, list[Collection[int]]] = defaultdict(list)
        self._opaque: set[str] = set()
        self._keyword, self._budget = keyword, budget

    def add(self, name: str | None, members: Collection[int]) -> None:
        if name:
            self._pieces[name].append(members)

    def members(self, name: str) -> list[int]:
        if name in self._opaque or name not in self._pieces:
            raise _UnknownError(f"the set {name}")
        self._budget.spend(sum(map(len, self._pieces[name])), self._keyword)
        return sorted(set().union(*self._pieces[name]))

    def read(self, block: Block) -> None:
        name = block.options.get(self._keyword, "")
        try:
            if self._keyword == "NSET" and "ELSET" in block.options:
                raise _UnknownError(name)
            for row in block.rows():
                self.add(name, _span(row) if "GENERATE" in block.options else self._listed(row))
        except _UnknownError:
            self._opaque.add(name)

    def _listed(self, row: list[str]) -> list[int]:
        items = ([_whole(i)] if i.isdigit() else self.members(i) for i in row if i)
        return list(itertools.chain.from_iterable(items))


class _Mesh:
    def __init__(self, budget: _Budget) -> None:
        self.nodes: set[int] = set()
        self.elements: dict[int, Kind] = {}
        self._node_sets, self._element_sets = _Sets("NSET", budget), _Sets("ELSET", budget)
        self._budget = budget

    def read(self, block: Block) -> None:
        readers = {
            "NODE": self._node,
            "ELEMENT": self._element,
            "NSET": self._node_sets.read,
            "ELSET": self._element_sets.read,
            "NGEN": self._ngen,
            "NFILL": self._nfill,
            "NCOPY": self._ncopy,
            "ELGEN": self._elgen,
            "ELCOPY": self._elcopy,
        }
        if block.name in readers:
            readers[block.name](block)

    def _add_nodes(self, numbers: Collection[int], name: str | None) -> None:
        self.nodes.update(numbers)
        self._node_sets.add(name, numbers)

    def _add_elements(self, kinds: dict[int, Kind], name: str | None) -> None:
        self.elements |= kinds
        self._element_sets.add(name, list(kinds))

    def _node(self, block: Block) -> None:
        for lines in block.batches:
            self._add_nodes(_ids(lines), block.options.get("NSET"))

    def _element(self, block: Block) -> None:
        element = element_type(block.options.get("TYPE", ""))
        for lines in records(block, element.nodes):
            self._add_elements(dict.fromkeys(_ids(lines), element.kind), block.options.get("ELSET"))

    def _ngen(self, block: Block) -> None:
        for row in block.rows():
            numbers = _span(row)
            self._budget.spend(len(numbers), block.name)
            self._add_nodes(numbers, block.options.get("NSET"))

    def _nfill(self, block: Block) -> None:
        for row in block.rows():
            first, last = (self._node_sets.members(at(row, position)) for position in (0, 1))
            intervals, step = _whole(at(row, 2), 1), _whole(at(row, 3), 1)
            starts = first[: len(last)]
            self._budget.spend(len(starts) * max(intervals, 0), block.name)
            between = [start + n * step for start in starts for n in range(1, intervals)]
            self._add_nodes(first + between + last, block.options.get("NSET"))

    def _ncopy(self, block: Block) -> None:
        old = self._node_sets.members(block.options.get("OLDSET", ""))
        shift = _whole(block.options.get("CHANGENUMBER", ""))
        copies = _whole(block.options.get("MULTIPLE", ""), 1)
        self._budget.spend(len(old) * max(copies, 0), block.name)
        new = [number + n * shift for number in old for n in range(1, copies + 1)]
        self._add_nodes(new, block.options.get("NEWSET"))

    def _elgen(self, block: Block) -> None:
        for row in block.rows():
            master = _whole(row[0])
            # A row, then rows, then layers: how many, and the step in element numbers.
            axes = [(max(_whole(at(row, n), 1), 1), _whole(at(row, n + 2), 1)) for n in (1, 4, 7)]
            self._budget.spend(math.prod(count for count, _ in axes), block.name)
            numbers = [master]
            for count, step in axes:
                numbers = [number + n * step for n in range(count) for number in numbers]
            kinds = dict.fromkeys(numbers, self._kind(master))
            self._add_elements(kinds, block.options.get("ELSET"))

    def _elcopy(self, block: Block) -> None:
        old = self._element_sets.members(block.options.get("OLDSET", ""))
        shift = _whole(block.options.get("ELEMENTSHIFT", ""))
        # A GENERATE range may take in numbers that no element has.
        kinds = {number + shift: self.elements[number] for number in old if number in self.elements}
        self._add_elements(kinds, block.options.get("NEWSET"))

    def _kind(self, number: int) -> Kind:
        if number not in self.elements:
            raise _UnknownError(f"element {number}")
        return self.elements[number]


def _ids(lines: Iterable[str]) -> list[int]:
    return [_whole(line.partition(",")[0]) for line in lines]


def _span(row: list[str]) -> range:
    """First, last and step. A line may be written from either end."""
    first, last = sorted((_whole(at(row, 0)), _whole(at(row, 1))))
    return range(first, last + 1, abs(_whole(at(row, 2), 1)) or 1)


def _whole(text: str, default: int | None = None) -> int:
    if (number := integer(text) if text else default) is None:
        raise _UnknownError(f"the number {text!r}")
    return number
