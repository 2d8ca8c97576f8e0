"""How many increments the explicit steps of an Abaqus deck will take."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

from hierrun.solvers.abaqus.keywords import blocks
from hierrun.solvers.abaqus.model import Model
from hierrun.solvers.abaqus.sets import Budget, Sets, UnknownError
from hierrun.solvers.abaqus.steps import History, Step
from hierrun.solvers.numbers import at, integer, real, steps_in, total
from hierrun.solvers.source import Source
from hierrun.solvers.time_step import SAFETY_FACTOR, Coordinates, Point, connectivity, sound_speed


def estimated_cycles(source: Source, model: Model, history: History) -> int | None:
    if not history.explicit:
        return None
    stable = _stable_step(source, model)
    cycles = total(steps_in(step.period, _increment(step, stable)) for step in history.explicit)
    if cycles is None:
        source.warn(
            "The cycles are unknown: they need each step's time, and elements with listed nodes "
            "whose material has *ELASTIC and *DENSITY."
        )
    return cycles


def _increment(step: Step, stable: float | None) -> float | None:
    if step.has_fixed_increment:
        return step.increment
    factor = max(step.scaling.get("FACTOR", 1), 1)
    return max((stable or 0) * math.sqrt(factor), step.scaling.get("DT", 0))


def _stable_step(source: Source, model: Model) -> float | None:
    used = set(model.scopes())
    rigid = _rigid_elements(source, model)
    cells = {
        (scope, name, shape): connectivity(
            shape, (_nodes(record) for record in records if _id(record) not in rigid[scope])
        )
        for (scope, name, shape), records in model.sample.groups.items()
        if scope in used
    }
    by_scope = defaultdict(list)
    for (scope, _, _), nodes in cells.items():
        by_scope[scope].append(nodes)
    points = {scope: Coordinates(groups) for scope, groups in by_scope.items()}
    for block in blocks(source):
        if block.name == "NODE" and block.scope in points:
            for lines in block.batches:
                ids = [_id(line) for line in lines]
                points[block.scope].take(ids, lines, _point)
    speed_in = _sound_speeds(model)
    crossings = [
        SAFETY_FACTOR * length / speed
        for (scope, name, shape), nodes in cells.items()
        if (speed := speed_in(scope, name)) and (length := points[scope].thinnest(shape, nodes))
    ]
    return min(crossings, default=None)


def _rigid_elements(source: Source, model: Model) -> dict[str, set[int]]:
    """By scope, the elements that a *RIGID BODY takes in. They set no time step."""
    rigid: dict[str, set[int]] = defaultdict(set)
    if not model.rigid_sets:
        return rigid
    # By the scope that defines a set, and the scope of its elements.
    budget = Budget(source)
    tables: dict[tuple[str, str], Sets] = defaultdict(lambda: Sets("ELSET", budget))
    for (scope, name, _), records in model.sample.groups.items():
        tables[scope, scope].add(name, list(map(_id, records)))
    for block in blocks(source):
        if block.name == "ELSET":
            instance = block.options.get("INSTANCE")
            tables[block.scope, f"INSTANCE {instance}" if instance else block.scope].read(block)
    for scope, written in model.rigid_sets:
        instance, _, name = written.rpartition(".")
        home = f"INSTANCE {instance}" if instance else scope
        for (defined_in, owner), sets in tables.items():
            if name in sets and defined_in in (home, model.instances.get(home)):
                with suppress(UnknownError):
                    members = sets.members(name)
                    rigid[owner].update(members)
                    rigid[model.instances.get(owner, owner)].update(members)
    return rigid


def _sound_speeds(model: Model) -> Callable[[str, str], float | None]:
    """By scope and element set: in its own material if a section names it, else the fastest."""
    speeds = {name: sound_speed(m.modulus, m.density) for name, m in model.materials.items()}

    def fastest(names: Iterable[str]) -> float | None:
        return max(filter(None, map(speeds.get, names)), default=None)

    of_any = fastest(speeds)
    of_part = {scope: fastest(named.values()) for scope, named in model.sections.items()}

    def speed_in(scope: str, element_set: str) -> float | None:
        material = model.sections.get(scope, {}).get(element_set)
        return of_part.get(scope, of_any) if material is None else speeds.get(material)

    return speed_in


def _id(line: str) -> int:
    return integer(line.partition(",")[0]) or -1


def _nodes(record: str) -> list[int | None]:
    return [integer(field) for field in record.split(",")[1:9]]


def _point(line: str) -> Point:
    fields = line.split(",")
    return [real(at(fields, axis).strip() or "0") for axis in (1, 2, 3)]
