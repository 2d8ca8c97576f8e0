"""The pieces of a CalculiX deck, which is written in Abaqus's language."""

from collections.abc import Iterator

from tools.sample.mesh import DENSITY_T_PER_MM3, YOUNGS_MODULUS_MPA, Mesh

COMMAND = ["ccx", "model"]
SUCCESS_TEXT = "Job finished"

_TYPES = {
    "quad4": "S4",
    "tria3": "S3",
    "quad8": "S8R",
    "hex8": "C3D8",
    "hex20": "C3D20R",
    "tet4": "C3D4",
    "tet10": "C3D10",
}
FLOOR_GAP_MM = 0.02


def geometry(mesh: Mesh) -> Iterator[str]:
    yield "*NODE, NSET=PART"
    yield from (f"{node},{x},{y},{z}" for node, (x, y, z) in enumerate(mesh.points, 1))
    yield f"*ELEMENT, TYPE={_TYPES[mesh.kind]}, ELSET=PART"
    for number, cell in enumerate(mesh.cells, 1):
        fields = [str(field) for field in (number, *cell)]
        yield ",\n".join(",".join(fields[at : at + 16]) for at in range(0, len(fields), 16))
    for name, nodes in (("CLAMPED", mesh.clamped), ("LOADED", mesh.loaded)):
        yield f"*NSET, NSET={name}"
        yield from map(str, nodes)
    yield from ("*BOUNDARY", "CLAMPED,1,3" if mesh.solid else "CLAMPED,1,6")


def steel(mesh: Mesh, *, plastic: bool) -> Iterator[str]:
    yield from ("*MATERIAL, NAME=STEEL", "*ELASTIC", f"{YOUNGS_MODULUS_MPA},0.3")
    yield from ("*DENSITY", str(DENSITY_T_PER_MM3))
    if plastic:
        yield from ("*PLASTIC", "250.,0.", "2250.,0.2")
    if mesh.solid:
        yield "*SOLID SECTION, ELSET=PART, MATERIAL=STEEL"
    else:
        yield from ("*SHELL SECTION, ELSET=PART, MATERIAL=STEEL", "4.")


def floor(mesh: Mesh) -> Iterator[str]:
    """One fixed brick just under a solid part, in contact with its underside."""
    first, element = len(mesh.points) + 1, len(mesh.cells) + 1
    outline = [(-50, -50), (450, -50), (450, 250), (-50, 250)]
    corners = [(x, y, z) for z in (-100, -FLOOR_GAP_MM) for x, y in outline]
    yield "*NODE, NSET=FLOOR"
    yield from (f"{node},{x},{y},{z}" for node, (x, y, z) in enumerate(corners, first))
    yield "*ELEMENT, TYPE=C3D8, ELSET=FLOOR"
    yield ",".join(map(str, [element, *range(first, first + 8)]))
    yield from ("*SOLID SECTION, ELSET=FLOOR, MATERIAL=STEEL", "*BOUNDARY", "FLOOR,1,3")
    yield from ("*SURFACE, NAME=TOP", f"{element},S2", "*SURFACE, NAME=UNDERSIDE, TYPE=NODE")
    yield from map(str, mesh.underside)
    yield "*SURFACE INTERACTION, NAME=HARD"
    yield from ("*SURFACE BEHAVIOR, PRESSURE-OVERCLOSURE=LINEAR", "2000.,1.")
    yield from ("*CONTACT PAIR, INTERACTION=HARD, TYPE=NODE TO SURFACE", "UNDERSIDE,TOP")


def tip_load(mesh: Mesh, newtons: float, direction: int = 3) -> Iterator[str]:
    yield from ("*CLOAD, OP=NEW", f"LOADED,{direction},{-newtons / len(mesh.loaded):.4f}")


def yielding_load(mesh: Mesh) -> float:
    """A tip load in newtons that takes the part's root to about its yield stress."""
    return {"block": 150e3, "beam": 8e3, "elbow": 12e3, "plate": 500, "arch": 5e3}.get(
        mesh.family, 400
    )
