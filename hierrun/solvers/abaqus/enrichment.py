"""Crack growth by XFEM: the solver adds a phantom twin for each node of an enriched element."""

from collections import defaultdict
from collections.abc import Iterator

from hierrun.solvers.abaqus.elements import element_type, records
from hierrun.solvers.abaqus.keywords import Block, blocks
from hierrun.solvers.abaqus.sets import Budget, Sets, UnknownError, ids
from hierrun.solvers.source import Source


def phantom_nodes(source: Source, set_names: set[str], instances: dict[str, str]) -> int:
    """`instances` maps the scope of each instance to that of its part."""
    budget = Budget(source)
    nodes: dict[str, set[str]] = defaultdict(set)
    try:
        enriched = _enriched_elements(_element_sets(source, budget), set_names, instances)
        for block in blocks(source):
            if block.name != "ELEMENT":
                continue
            owners = [owner for owner in enriched if block.scope in (owner, instances.get(owner))]
            for lines in _records(block) if owners else ():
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
            for lines in _records(block):
                budget.hold(len(lines))
                sets[block.scope].add(block.options["ELSET"], ids(lines))
    return sets


def _records(block: Block) -> Iterator[list[str]]:
    return records(block, element_type(block.options.get("TYPE", "")).nodes)
