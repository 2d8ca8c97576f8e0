"""The model data of an Abaqus deck: parts, instances, materials and contact."""

from collections import defaultdict
from dataclasses import dataclass

from hierrun.solvers.abaqus.elements import element_type, records
from hierrun.solvers.abaqus.generation import GENERATORS
from hierrun.solvers.abaqus.keywords import Block
from hierrun.solvers.chunks import readable
from hierrun.solvers.deck import MeshCount, Shape
from hierrun.solvers.numbers import at, integer, real
from hierrun.solvers.source import Source
from hierrun.solvers.time_step import ElementSample

NONLINEAR_MATERIALS = (
    "PLASTIC",
    "HYPERELASTIC",
    "HYPERFOAM",
    "CREEP",
    "VISCOELASTIC",
    "USERMATERIAL",
    "MOHRCOULOMB",
    "DRUCKERPRAGER",
    "CRUSHABLEFOAM",
    "CAPPLASTICITY",
    "CLAYPLASTICITY",
    "CONCRETE",
    "CASTIRONPLASTICITY",
    "DEFORMATIONPLASTICITY",
    "DAMAGEINITIATION",
    "LOWDENSITYFOAM",
)


@dataclass
class Material:
    modulus: float | None = None
    density: float | None = None


class Model:
    """What the model data defines, by scope, since each part numbers and names for itself."""

    def __init__(self, source: Source) -> None:
        self.meshes: dict[str, MeshCount] = defaultdict(MeshCount)
        # The scope of each instance -> that of its part.
        self.instances: dict[str, str] = {}
        self.enriched_sets: set[str] = set()
        # The scope of each *RIGID BODY, and its element set.
        self.rigid_sets: set[tuple[str, str]] = set()
        self.materials: dict[str, Material] = {}
        # Scope -> element set -> the material of its section.
        self.sections: dict[str, dict[str, str]] = defaultdict(dict)
        # Grouped by scope, element set and shape.
        self.sample: ElementSample[tuple[str, str, Shape]] = ElementSample()
        self.generates = False
        self.plasticity = False
        self.contact_pairs: set[tuple[str, ...]] = set()
        self._user_nodes: dict[str, int | None] = {}
        self._material = Material()
        self._source = source

    def read(self, block: Block) -> None:
        name, options = block.name, block.options
        if name == "NODE":
            self.meshes[block.scope].nodes += sum(map(len, block.batches))
        elif name == "ELEMENT":
            self._read_elements(block)
        elif name == "USERELEMENT":
            self._user_nodes[options.get("TYPE", "")] = integer(options.get("NODES", ""))
            self._source.check_room(self._user_nodes, "user elements")
        elif name in GENERATORS:
            self.generates = True
        elif name == "ENRICHMENT" and options.get("TYPE") != "STATIONARYCRACK":
            self.enriched_sets.add(options.get("ELSET", ""))
        elif name == "RIGIDBODY" and "ELSET" in options:
            self.rigid_sets.add((block.scope, options["ELSET"]))
            self._source.check_room(self.rigid_sets, "rigid bodies")
        elif _imports_mesh(block):
            self._source.lacks("The deck takes a mesh from an earlier run's results")
        elif name == "INSTANCE":
            self.instances[block.scope] = f"PART {options.get('PART', '')}"
            self._source.check_room(self.instances, "instances")
        elif name == "PART":
            self.meshes.setdefault(block.scope, MeshCount())
            self._source.check_room(self.meshes, "parts")
        elif name in ("CONTACT", "CONTACTPAIR"):
            # General contact counts once, and so does a pair that steps repeat.
            for pair in [[]] if name == "CONTACT" else block.rows():
                self.contact_pairs.add(tuple(pair[:2]))
                self._source.check_room(self.contact_pairs, "contact pairs")
        else:
            self._read_material(block)

    def scopes(self) -> list[str]:
        """Each scope, once for every time that it is in the assembly."""
        if not self.instances:
            return list(self.meshes)
        outside_parts = [scope for scope in self.meshes if not scope.startswith("PART ")]
        return [*outside_parts, *self.instances.values()]

    def assembled(self) -> MeshCount:
        whole = MeshCount()
        for scope in self.scopes():
            if scope in self.meshes:
                whole.add(self.meshes[scope])
            elif self._source.complete:
                self._source.lacks(f"An instance is of {readable(scope)}, which is not defined")
        return whole

    def _read_elements(self, block: Block) -> None:
        name = block.options.get("TYPE", "")
        element = element_type(name)
        group = (block.scope, block.options.get("ELSET", ""), element.kind.shape)
        for batch in records(block, self._user_nodes.get(name)):
            self.meshes[block.scope].elements[element.kind] += len(batch)
            if element.deforms:
                self.sample.add(group, batch)
        self._source.check_room(self.sample.groups, "element sets")

    def _read_material(self, block: Block) -> None:
        name, options = block.name, block.options
        if name == "MATERIAL":
            self._material = self.materials[options.get("NAME", "")] = Material()
            self._source.check_room(self.materials, "materials")
        elif name == "DENSITY":
            self._material.density = real(at(block.first_row(), 0))
        elif name == "ELASTIC":
            # An anisotropic material gives its stiffest direction among its first three values.
            stiffnesses = block.first_row()[: 1 if options.get("TYPE", "ISO")[:3] == "ISO" else 3]
            self._material.modulus = max(filter(None, map(real, stiffnesses)), default=None)
        elif name.endswith("SECTION") and "MATERIAL" in options:
            self.sections[block.scope][options.get("ELSET", "")] = options["MATERIAL"]
            self._source.check_room(self.sections[block.scope], "sections")
        elif name.startswith(NONLINEAR_MATERIALS):
            self.plasticity = True


def _imports_mesh(block: Block) -> bool:
    return (
        block.name in ("IMPORT", "SYMMETRICMODELGENERATION")
        or (block.name == "RESTART" and "READ" in block.options)
        or (block.name == "INSTANCE" and "PART" not in block.options)
    )
