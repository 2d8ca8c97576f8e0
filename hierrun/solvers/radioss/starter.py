"""The starter file: mesh, parts, materials and interfaces."""

from pathlib import Path

from hierrun.solvers.deck import Kind, MeshCount, Shape
from hierrun.solvers.numbers import at, evaluate, integer
from hierrun.solvers.radioss.blocks import Block, blocks, columns, number
from hierrun.solvers.radioss.materials import (
    Material,
    Units,
    bulk_modulus,
    read_material,
    read_units,
)
from hierrun.solvers.source import Source
from hierrun.solvers.time_step import ElementSample

# The submodel, and the number within it.
Key = tuple[int, int | None]

NODES = ("NODE", "CNODE")
# Each keyword's shape, and the lines that one element takes.
ELEMENTS = {
    "BRICK": (Shape.BRICK, 1),
    "BRIC20": (Shape.BRICK, 3),
    "SHEL16": (Shape.BRICK, 3),
    "PENTA6": (Shape.WEDGE, 1),
    "TETRA4": (Shape.TETRA, 1),
    "TETRA10": (Shape.TETRA, 2),
    "SHELL": (Shape.QUAD, 1),
    "QUAD": (Shape.QUAD, 1),
    "SH3N": (Shape.TRIANGLE, 1),
    "TRIA": (Shape.TRIANGLE, 1),
    "BEAM": (Shape.LINE, 1),
    "TRUSS": (Shape.LINE, 1),
    "SPRING": (Shape.POINT, 1),
    "RIVET": (Shape.POINT, 1),
    "XELEM": (Shape.POINT, 1),
    "SPHCEL": (Shape.POINT, 1),
}


class Starter:
    def __init__(self, source: Source, path: Path | None) -> None:
        self.source, self.path = source, path or source.main
        self.mesh = MeshCount()
        self.contacts = 0
        self.has_engine_block = self.has_flow = False
        self.values: dict[str, float | None] = {}
        # Grouped by part and keyword.
        self.sample: ElementSample[tuple[Key, str]] = ElementSample()
        # A part's property and material.
        self.parts: dict[Key, tuple[int | None, int | None]] = {}
        self.materials: dict[Key, Material] = {}
        self.bulk_moduli: dict[Key, float | None] = {}
        self.particle_masses: dict[Key, float | None] = {}
        self.units: dict[Key, Units | None] = {}
        # The node group of each rigid body that stays rigid.
        self.rigid_groups: set[Key] = set()
        self.input_units = self.work_units = Units()
        if path:
            self._read_file(path)

    def _read_file(self, path: Path) -> None:
        begun = False
        for block in blocks(self.source, path):
            if block.words[0] == "BEGIN" and not begun:
                begun, lines = True, block.first_lines()
                self.input_units = read_units(at(lines, 2)) or Units()
                self.work_units = read_units(at(lines, 3)) or self.input_units
            else:
                self._read(block)
        if begun:
            self.source.expect_end_mark(path, "/END")

    def _read(self, block: Block) -> None:
        keyword = block.words[0]
        if keyword in NODES:
            self.mesh.nodes += sum(map(len, block.batches()))
        elif keyword in ELEMENTS:
            self._read_elements(block)
        elif keyword == "INTER":
            self.contacts += at(block.words, 1) != "SUB"
        elif keyword in ("ALE", "EULER"):
            self.has_flow = True
        elif keyword == "RUN":
            self.has_engine_block = True
        elif keyword == "PARAMETER":
            # Below the title, ten columns of name, and then a value that may run over lines.
            lines = block.first_lines()
            name, value = at(lines, 1)[:10].strip().upper(), "".join(lines[1:])[10:].upper()
            self.values[name] = evaluate(value.replace("^", "**"), self.values)
            self.source.check_room(self.values, "parameters")
        else:
            self._read_definition(block)

    def _read_definition(self, block: Block) -> None:
        keyword, key = block.words[0], (block.scope, block.ids[0])
        if keyword == "PART":
            prop, material = columns(at(block.first_lines(), 1), 10, 10)
            self.parts[key] = (integer(prop), integer(material))
            self.source.check_room(self.parts, "parts")
        elif keyword == "MAT":
            self.materials[key] = read_material(block)
            self.source.check_room(self.materials, "materials")
        elif keyword == "EOS":
            self.bulk_moduli[key] = bulk_modulus(block, self.values)
            self.source.check_room(self.bulk_moduli, "equations of state")
        elif keyword == "RBODY" and at(block.words, 1).isdigit():
            _, sensor, _, _, _, group = columns(at(block.first_lines(), 1), 10, 10, 10, 10, 20, 10)
            if not integer(sensor):
                self.rigid_groups.add((block.scope, integer(group)))
                self.source.check_room(self.rigid_groups, "rigid bodies")
        elif keyword == "UNIT":
            self.units[key] = read_units(at(block.first_lines(), 1))
            self.source.check_room(self.units, "unit systems")
        elif keyword == "PROP" and at(block.words, 1) in ("TYPE34", "SPH"):
            mass = columns(at(block.first_lines(), 1), 20)[0]
            self.particle_masses[key] = number(mass, self.values)
            self.source.check_room(self.particle_masses, "properties")

    def _read_elements(self, block: Block) -> None:
        keyword = block.words[0]
        shape, height = ELEMENTS[keyword]
        rest: list[str] = []
        for lines in block.batches(with_blanks=height > 1):
            if height > 1:
                lines = rest + lines
                whole = len(lines) - len(lines) % height
                rest = lines[whole:]
                # The corners of a ten-node tetrahedron are on its second line.
                lines = [
                    lines[n][:10].ljust(10) + lines[n + 1] if keyword == "TETRA10" else lines[n]
                    for n in range(0, whole, height)
                    if lines[n].strip()
                ]
            self.mesh.elements[Kind(shape)] += len(lines)
            self.sample.add(((block.scope, block.ids[0]), keyword), lines)
        self.source.check_room(self.sample.groups, "parts")
