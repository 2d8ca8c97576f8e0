"""Crack growth by XFEM: the solver adds a phantom twin for each node of an enriched element."""

from collections import defaultdict

from hierrun.decks.abaqus.elements import element_type, records
from hierrun.decks.abaqus.keywords import blocks
from hierrun.decks.abaqus.sets import Budget, Sets, UnknownError, ids
from hierrun.decks.source import Source
from hierrun.decks.text import readable


def phantom_nodes(source: Source, set_names: set[str], instances: dict[str, str]) -> int:
    """`instances` maps the scope of each instance to that of its part."""
    try:
        enriched = _enriched_elements(source, set_names, instances)
        nodes: set[tuple[str, str]] = set()
        for block in blocks(source):
            owners = [o for o in enriched if block.scope in (o, instances.get(o))]
            if block.name != "ELEMENT" or not owners:
                continue
            for lines in records(block, element_type(block.options.get("TYPE", "")).nodes):
                nodes.update(
                    (owner, node.strip())
                    for number, line in zip(ids(lines), lines, strict=True)
                    for owner in owners
                    if number in enriched[owner]
                    for node in line.split(",")[1:]
                )
    except UnknownError as error:
        source.lacks(f"*ENRICHMENT needs {readable(str(error))}, which cannot be worked out")
        return 0
    return len(nodes)


def _enriched_elements(
    source: Source, set_names: set[str], instances: dict[str, str]
) -> dict[str, set[int]]:
    """Element numbers by instance, or under "" in a deck that has none."""
    sets = _element_sets(source)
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


def _element_sets(source: Source) -> dict[str, Sets]:
    budget = Budget(source)
    sets: dict[str, Sets] = defaultdict(lambda: Sets("ELSET", budget))
    for block in blocks(source):
        if block.name == "ELSET":
            instance = block.options.get("INSTANCE")
            sets[f"INSTANCE {instance}" if instance else block.scope].read(block)
        elif block.name == "ELEMENT" and "ELSET" in block.options:
            for lines in records(block, element_type(block.options.get("TYPE", "")).nodes):
                sets[block.scope].add(block.options["ELSET"], ids(lines))
    return sets
