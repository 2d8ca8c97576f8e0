"""How many cycles the explicit runs of a Radioss deck will take."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import TypeVar

from hierrun.solvers.deck import Shape
from hierrun.solvers.numbers import integer, positive, real, steps_in, total
from hierrun.solvers.radioss.blocks import blocks, columns, number
from hierrun.solvers.radioss.engine import EngineRun
from hierrun.solvers.radioss.materials import LAWS_WITHOUT_STEP, Material
from hierrun.solvers.radioss.rigid import Cells, without_rigid
from hierrun.solvers.radioss.starter import ELEMENTS, NODES, Key, Starter
from hierrun.solvers.time_step import FLOW_WARNING, Coordinates, Point, connectivity, sound_speed

_Definition = TypeVar("_Definition")


def estimated_cycles(starter: Starter, runs: list[EngineRun]) -> int | None:
    crossing = _crossing_time(starter)
    counts, start = [], 0.0
    for run in runs:
        if run.analysis == "explicit" and (run.end_time is None or run.end_time > start):
            step = max((crossing or 0) * run.scale, run.least_step or 0) or math.inf
            step = min(step, run.greatest_step or math.inf)
            counts.append(steps_in(run.end_time and run.end_time - start, step))
        start = max(start, run.end_time or 0)
    if (cycles := total(counts)) is None:
        starter.source.warn(
            "The cycles are unknown: they need an end time under /RUN, and either a stated "
            "time step or elements whose material gives a density and a modulus."
        )
    elif starter.has_flow:
        starter.source.warn(FLOW_WARNING)
    return cycles


def _crossing_time(starter: Starter) -> float | None:
    """The least time that sound takes to cross an element, in the engine's unit."""
    times, unread = [], set()
    for part, length in _thinnest_by_part(starter):
        material = _material(starter, part)
        if material and (speed := _speed(starter, part, material)):
            times.append(length * starter.input_units.length / speed / starter.work_units.time)
        elif material and material.law not in LAWS_WITHOUT_STEP:
            unread.add(material.law[:20])
    if unread and times:
        laws = ", ".join(map(ascii, sorted(unread)))
        starter.source.warn(f"The cycle estimate leaves out the parts made of {laws}.")
    return min(times, default=None)


def _thinnest_by_part(starter: Starter) -> list[tuple[Key, float]]:
    cells: Cells = defaultdict(list)
    lengths: list[tuple[Key, float | None]] = []
    for (part, keyword), lines in starter.sample.groups.items():
        shape = ELEMENTS[keyword][0]
        if keyword == "SPHCEL":
            lengths.append((part, _particle_spacing(starter, part)))
        elif shape is not Shape.POINT:
            widths = [10] * (1 + shape.corners)
            rows = (list(map(integer, columns(line, *widths)[1:])) for line in lines)
            cells[part[0]].append((part, shape, connectivity(shape, rows)))
    cells = without_rigid(starter, cells) if starter.rigid_groups else cells
    points = {scope: Coordinates(nodes for *_, nodes in cells[scope]) for scope in cells}
    for block in blocks(starter.source, starter.path):
        if block.words[0] in NODES and block.scope in points:
            for lines in block.batches():
                ids = [integer(line[:10]) or integer(line.split()[0]) or -1 for line in lines]
                points[block.scope].take(ids, lines, _point)
    for scope, groups in cells.items():
        lengths += [(part, points[scope].thinnest(shape, nodes)) for part, shape, nodes in groups]
    return [(part, length) for part, length in lengths if length]


def _particle_spacing(starter: Starter, part: Key) -> float | None:
    mass = _find(starter.particle_masses, part[0], starter.parts.get(part, (None, None))[0])
    material = _material(starter, part)
    density = positive(number(material.density, starter.values)) if material else None
    return math.cbrt(mass / density) if mass and mass > 0 and density else None


def _material(starter: Starter, part: Key) -> Material | None:
    return _find(starter.materials, part[0], _material_id(starter, part))


def _material_id(starter: Starter, part: Key) -> int | None:
    definition = _find(starter.parts, *part)
    return definition[1] if definition else None


def _speed(starter: Starter, part: Key, material: Material) -> float | None:
    """The speed of sound in a part, in metres a second."""
    modulus = number(material.modulus, starter.values)
    modulus = modulus or _find(starter.bulk_moduli, part[0], _material_id(starter, part))
    speed = sound_speed(modulus, number(material.density, starter.values))
    units = _find(starter.units, part[0], material.units) if material.units else None
    units = units or starter.input_units
    return speed and speed * units.length / units.time


def _find(table: Mapping[Key, _Definition], scope: int, wanted: int | None) -> _Definition | None:
    """Look a definition up in the submodel, and then at the top."""
    return table.get((scope, wanted)) or table.get((0, wanted))


def _point(line: str) -> Point:
    return [real(field or "0") for field in columns(line, 10, 20, 20, 20)[1:]]
