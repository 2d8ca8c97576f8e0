"""Count what the solver adds to the listed mesh: by *NGEN and its like, or XFEM.

Generated numbers overlap with those already defined, so this second pass keeps the numbers and the
sets. Only decks that use these keywords pay for it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

from hierrun.solvers.abaqus.elements import element_type, records
from hierrun.solvers.abaqus.keywords import Block, blocks
from hierrun.solvers.abaqus.sets import Budget, Sets, UnknownError, ids, span, whole
from hierrun.solvers.deck import Kind, MeshCount
from hierrun.solvers.numbers import at
from hierrun.solvers.source import Source

GENERATORS = ("NGEN", "NFILL", "NCOPY", "ELGEN", "ELCOPY")


def count_generated(source: Source) -> dict[str, MeshCount]:
    budget = Budget(source)
    meshes: dict[str, _Mesh] = defaultdict(lambda: _Mesh(budget))
    for block in blocks(source):
        try:
            meshes[block.scope].read(block)
        except UnknownError as error:
            source.lacks(error.reason(block.name))
            return {}
    return {
        scope: MeshCount(len(mesh.nodes), Counter(mesh.elements.values()))
        for scope, mesh in meshes.items()
    }


class _Mesh:
    def __init__(self, budget: Budget) -> None:
        self.nodes: set[int] = set()
        self.elements: dict[int, Kind] = {}
        self._node_sets, self._element_sets = Sets("NSET", budget), Sets("ELSET", budget)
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
            self._budget.hold(len(lines))
            self._add_nodes(ids(lines), block.options.get("NSET"))

    def _element(self, block: Block) -> None:
        element = element_type(block.options.get("TYPE", ""))
        for lines in records(block):
            self._budget.hold(len(lines))
            self._add_elements(dict.fromkeys(ids(lines), element.kind), block.options.get("ELSET"))

    def _ngen(self, block: Block) -> None:
        for row in block.rows():
            numbers = span(row)
            self._budget.spend(len(numbers), block.name)
            self._add_nodes(numbers, block.options.get("NSET"))

    def _nfill(self, block: Block) -> None:
        for row in block.rows():
            first, last = (self._node_sets.members(at(row, position)) for position in (0, 1))
            intervals, step = whole(at(row, 2), 1), whole(at(row, 3), 1)
            starts = first[: len(last)]
            self._budget.spend(len(starts) * max(intervals, 0), block.name)
            between = [start + n * step for start in starts for n in range(1, intervals)]
            self._add_nodes(first + between + last, block.options.get("NSET"))

    def _ncopy(self, block: Block) -> None:
        old = self._node_sets.members(block.options.get("OLDSET", ""))
        shift = whole(block.options.get("CHANGENUMBER", ""))
        copies = whole(block.options.get("MULTIPLE", ""), 1)
        self._budget.spend(len(old) * max(copies, 0), block.name)
        new = [number + n * shift for number in old for n in range(1, copies + 1)]
        self._add_nodes(new, block.options.get("NEWSET"))

    def _elgen(self, block: Block) -> None:
        for row in block.rows():
            master = whole(row[0])
            # A row, then rows, then layers: how many, and the step in element numbers.
            axes = [(max(whole(at(row, n), 1), 1), whole(at(row, n + 2), 1)) for n in (1, 4, 7)]
            self._budget.spend(math.prod(count for count, _ in axes), block.name)
            numbers = [master]
            for count, step in axes:
                numbers = [number + n * step for n in range(count) for number in numbers]
            if master not in self.elements:
                raise UnknownError(f"element {master}")
            kinds = dict.fromkeys(numbers, self.elements[master])
            self._add_elements(kinds, block.options.get("ELSET"))

    def _elcopy(self, block: Block) -> None:
        old = self._element_sets.members(block.options.get("OLDSET", ""))
        shift = whole(block.options.get("ELEMENTSHIFT", ""))
        # A GENERATE range may take in numbers that no element has.
        kinds = {number + shift: self.elements[number] for number in old if number in self.elements}
        self._add_elements(kinds, block.options.get("NEWSET"))


def phantom_nodes(source: Source, set_names: set[str], instances: dict[str, str]) -> int:
    """Count the twins that XFEM adds to enriched nodes. `instances` gives each one's part."""
    budget = Budget(source)
    nodes: dict[str, set[str]] = defaultdict(set)
    try:
        enriched = _enriched_elements(_element_sets(source, budget), set_names, instances)
        for block in blocks(source):
            if block.name != "ELEMENT":
                continue
            owners = [owner for owner in enriched if block.scope in (owner, instances.get(owner))]
            for lines in records(block) if owners else ():
                numbered = list(zip(ids(lines), lines, strict=True))
                for owner in owners:
                    before = len(nodes[owner])
                    taken = (line for number, line in numbered if number in enriched[owner])
                    nodes[owner].update(n.strip() for line in taken for n in line.split(",")[1:])
                    budget.hold(len(nodes[owner]) - before)
    except UnknownError as error:
        source.lacks(error.reason("ENRICHMENT"))
        return 0
    return sum(map(len, nodes.values()))


def _enriched_elements(
    sets: dict[str, Sets], set_names: set[str], instances: dict[str, str]
) -> dict[str, set[int]]:
    """Element numbers by instance, or under "" in a deck that has none."""
    enriched: dict[str, set[int]] = defaultdict(set)
    for written in set_names:
        instance, _, name = written.rpartition(".")
        owners = [f"INSTANCE {instance}"] if instance else ["", *instances]
        homes = [(o, s) for o in owners for s in {o, instances.get(o, o)} if name in sets[s]]
        if not homes:
            raise UnknownError(f"the set {written}")
        for owner, scope in homes:
            enriched[owner].update(sets[scope].members(name))
    return enriched


def _element_sets(source: Source, budget: Budget) -> dict[str, Sets]:
    sets: dict[str, Sets] = defaultdict(lambda: Sets("ELSET", budget))
    for block in blocks(source):
        if block.name == "ELSET":
            instance = block.options.get("INSTANCE")
            sets[f"INSTANCE {instance}" if instance else block.scope].read(block)
        elif block.name == "ELEMENT" and "ELSET" in block.options:
            for lines in records(block):
                budget.hold(len(lines))
                sets[block.scope].add(block.options["ELSET"], ids(lines))
    return sets
