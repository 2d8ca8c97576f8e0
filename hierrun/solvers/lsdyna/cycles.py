"""How many cycles an explicit run will take."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hierrun.solvers.deck import Shape
from hierrun.solvers.lsdyna.columns import Columns, Numbers
from hierrun.solvers.lsdyna.elements import cells
from hierrun.solvers.lsdyna.keywords import Block, blocks
from hierrun.solvers.lsdyna.model import Model
from hierrun.solvers.numbers import positive, steps_in
from hierrun.solvers.time_step import FLOW_WARNING, SAFETY_FACTOR, Coordinates


@dataclass(frozen=True)
class _Patch:
    """Elements of one shape and one part."""

    shape: Shape
    nodes: Numbers
    sound_speed: float


def estimated_cycles(model: Model) -> int | None:
    scale = positive(model.control("TIMESTEP", 1)) or SAFETY_FACTOR
    scaled_step = model.control("TIMESTEP", 4) or 0
    # A negative DT2MS adds mass where the step is less. A positive one sets every element's.
    step = scaled_step if scaled_step > 0 else max(_crossing_time(model) or 0, -scaled_step)
    cycles = steps_in(model.control("TERMINATION"), scale * step)
    if cycles is None:
        model.source.warn(
            "The cycles are unknown: they need an end time under *CONTROL_TERMINATION, and either "
            "mass scaling or deformable elements whose material gives a density and a modulus."
        )
    elif model.has_flow:
        model.source.warn(FLOW_WARNING)
    last_cycle = positive(int(model.control("TERMINATION", 1) or 0))
    return min(cycles, last_cycle) if cycles and last_cycle else cycles


def _crossing_time(model: Model) -> float | None:
    """The least time that sound takes to cross a deformable element."""
    patches = list(_patches(model))
    if not patches:
        return None
    points = Coordinates(patch.nodes for patch in patches)
    for block in blocks(model.source):
        if block.name == "NODE":
            _take_nodes(block, points)
    lengths = ((points.thinnest(patch.shape, patch.nodes), patch) for patch in patches)
    return min((length / patch.sound_speed for length, patch in lengths if length), default=None)


def _patches(model: Model) -> Iterator[_Patch]:
    unread = set()
    for (family, layout, transform), lines in model.sample.groups.items():
        for part, shape, nodes in cells(family, lines, layout):
            material = model.material_of(part + transform.parts)
            if not len(nodes) or (material and not material.sets_step(shape)):
                continue
            if material and (speed := positive(material.sound_speed(shape))):
                yield _Patch(shape, nodes + transform.nodes, speed)
            else:
                unread.add(f"*MAT_{material.name[:40]}" if material else "materials not found")
    if unread:
        names = ", ".join(sorted(unread)[:10])
        model.source.warn(f"The cycle estimate leaves out the parts made of {names}.")


def _take_nodes(block: Block, points: Coordinates) -> None:
    transform = block.scope.transform
    for text in block.texts:
        columns = Columns(text, block.scope.format)
        ids = columns.whole_numbers(1)[:, 0] + transform.nodes
        rows = points.wanted(ids)
        with np.errstate(all="ignore"):
            points.place(ids[rows], columns.points(rows) * transform.length)
