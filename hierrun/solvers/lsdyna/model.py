"""One pass over a keyword deck: its mesh, parts, materials, contacts and control cards."""

import itertools
import re
from dataclasses import replace

from hierrun.solvers.deck import Kind, MeshCount, Shape
from hierrun.solvers.limits import MAX_MEASURED_ELEMENTS
from hierrun.solvers.lsdyna.cards import Card, Format, Id
from hierrun.solvers.lsdyna.elements import element_lines, shape_of
from hierrun.solvers.lsdyna.keywords import CIPHER, Block, Transform, blocks
from hierrun.solvers.lsdyna.materials import EquationOfState, Material
from hierrun.solvers.source import Source
from hierrun.solvers.time_step import ElementSample

# The lines that each option adds to a *PART.
_PART_OPTIONS = {"CONTACT": 1, "PRINT": 1, "REPOSITION": 1, "ATTACHMENT": 1, "INERTIA": 3}
_PART = re.compile(rf"PART(?:_(?:{'|'.join(_PART_OPTIONS)}|NODES|AVERAGED))*")
# These add to a material of the same number, or number their own.
_MATERIAL = re.compile(r"MAT_(?!ADD_|THERMAL_|T\d\d|NONLOCAL)(.+)")
_UNSEEN_MESH = re.compile(r"ALE_STRUCTURED_MESH|INCLUDE_(?:TRANSFORM_)?(?:BINARY|NASTRAN)")


class Model:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.mesh = MeshCount()
        # Half the usual sample, since parsing its nodes is most of the time that a deck takes.
        self.sample = ElementSample[tuple[Shape, Format, Transform]](MAX_MEASURED_ELEMENTS // 2)
        self.contacts = 0
        self.has_encrypted_part = self.has_flow = False
        # Each part's material and equation of state.
        self._parts: dict[Id, tuple[Id, Id]] = {}
        self._materials: dict[Id, Material] = {}
        self._states: dict[Id, EquationOfState] = {}
        self._controls: dict[str, Card] = {}
        for block in blocks(source):
            self._read(block)

    def control(self, name: str, position: int = 0) -> float | None:
        """A field of *CONTROL_`name`. It is 0 if left out, and None if it cannot be read."""
        return self._controls[name].number(position) if name in self._controls else 0

    def material_of(self, part: Id) -> Material | None:
        material_id, state_id = self._parts.get(part, ("", ""))
        material = self._materials.get(material_id)
        return material and replace(material, state=self._states.get(state_id))

    def _read(self, block: Block) -> None:
        name = block.name
        self.has_flow |= name.startswith(("CONTROL_ALE", "ALE_"))
        if name == "NODE":
            self.mesh.nodes += block.line_count()
        elif shape := shape_of(name):
            self._read_elements(block, shape)
        elif _PART.fullmatch(name):
            self._read_parts(block)
        elif name.startswith("PART_COMPOSITE"):
            self._read_composite(block)
        elif law := _MATERIAL.fullmatch(name):
            (card,), transform = block.first_cards(1), block.scope.transform
            self._materials[card.id(0, transform.materials)] = Material(law[1], card, transform)
            self.source.check_room(self._materials, "materials")
        elif name.startswith("EOS_"):
            state = EquationOfState(name.removeprefix("EOS_"), *block.first_cards(2))
            self._states[state.first.id(0, block.scope.transform.materials)] = state
            self.source.check_room(self._states, "equations of state")
        elif name.startswith("CONTACT_"):
            self.contacts += 1
        elif name.startswith("CONTROL_"):
            self._controls[name.removeprefix("CONTROL_")] = block.first_cards(1)[0]
            self.source.check_room(self._controls, "control cards")
        elif name == CIPHER:
            self.has_encrypted_part = True
        elif _UNSEEN_MESH.fullmatch(name):
            self.source.lacks(f"The mesh of *{name} is not in the deck's text")
        elif name.startswith("STRESS_INITIALIZATION"):
            self.source.warn("This is a restart, but the cycles are counted from time 0.")

    def _read_elements(self, block: Block, shape: Shape) -> None:
        for lines in element_lines(block):
            self.mesh.elements[Kind(shape)] += len(lines)
            if shape is not Shape.POINT:
                self.sample.add((shape, block.scope.format, block.scope.transform), lines)

    def _read_parts(self, block: Block) -> None:
        """Each part has a title, a card, and the cards of its options."""
        height = 2 + sum(_PART_OPTIONS.get(word, 0) for word in block.name.split("_"))
        offset = block.scope.transform.materials
        for card in map(block.card, itertools.islice(block.lines(), 1, None, height)):
            self._add_part(block, card, (card.id(2, offset), card.id(3, offset)))

    def _read_composite(self, block: Block) -> None:
        """The first layer's material stands for them all."""
        cards = list(map(block.card, itertools.islice(block.lines(), 4)))
        if layers := cards[3 if "CONTACT" in block.name else 2 :]:
            material = layers[0].id(0, block.scope.transform.materials)
            self._add_part(block, cards[1], (material, ""))

    def _add_part(self, block: Block, card: Card, made_of: tuple[Id, Id]) -> None:
        self._parts[card.id(0, block.scope.transform.parts)] = made_of
        self.source.check_room(self._parts, "parts")
