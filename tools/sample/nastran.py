"""Nastran decks, run by MYSTRAN."""

from collections.abc import Iterator
from random import Random

from tools.sample.case import Case, log_uniform
from tools.sample.mesh import Mesh, random_mesh

_SOLUTIONS = {"static": 101, "modal": 103, "buckling": 105}
_CARDS = {
    "quad4": "CQUAD4",
    "tria3": "CTRIA3",
    "hex8": "CHEXA",
    "hex20": "CHEXA",
    "tet4": "CTETRA",
    "tet10": "CTETRA",
}
_OUTPUTS = ["DISPLACEMENT", "SPCFORCES", "STRESS", "STRAIN"]


def nastran_case(rng: Random) -> Case:
    analysis = rng.choices(list(_SOLUTIONS), weights=[5, 4, 2])[0]
    # MYSTRAN 16 stops on the buckling of shells.
    kind = rng.choice(["hex8", "hex20", "tet4"] if analysis == "buckling" else list(_CARDS))
    mesh = random_mesh(rng, kind, log_uniform(rng, 30, 1500))
    load_cases = {"static": rng.choice([1, 1, 2, 3, 6]), "modal": 1, "buckling": 2}[analysis]
    modes = {"static": None, "modal": rng.choice([3, 6, 10, 20]), "buckling": rng.choice([1, 3])}
    outputs = _OUTPUTS[: rng.randint(1, 2 if analysis == "buckling" else 4)]
    lines = [
        f"SOL {_SOLUTIONS[analysis]}",
        "CEND",
        "ECHO = NONE",
        "SPC = 1",
        *(f"{output} = ALL" for output in outputs),
        *_subcases(analysis, load_cases),
        "BEGIN BULK",
        *_model(mesh),
        *_loads(mesh, analysis, load_cases),
        *([f"EIGRL,9,,,{modes[analysis]}"] if modes[analysis] else []),
        "ENDDATA",
    ]
    parameters = mesh.parameters() | {
        "analysis": analysis,
        "load_cases": load_cases,
        "modes": modes[analysis],
        "contacts": 0,
        "output_requests": len(outputs),
    }
    files = {"model.bdf": "\n".join(lines) + "\n"}
    return Case(mesh.family, parameters, files, ["mystran", "model.bdf"], "terminated normally")


def _subcases(analysis: str, count: int) -> Iterator[str]:
    for number in range(1, count + 1):
        yield f"SUBCASE {number}"
        finds_modes = analysis != "static" and number == count
        yield "  METHOD = 9" if finds_modes else f"  LOAD = {number}"


def _model(mesh: Mesh) -> Iterator[str]:
    yield "MAT1,1,210000.,,0.3,7.85-9"
    if mesh.solid:
        integration = {"hex8": 2, "hex20": 3, "tet4": 2, "tet10": 3}[mesh.kind]
        yield f"PSOLID,1,1,,{integration},,FULL"
    else:
        yield "PSHELL,1,1,2.,1,,1"
    for node, (x, y, z) in enumerate(mesh.points, 1):
        yield f"GRID,{node},,{x:.3f},{y:.3f},{z:.3f},,{'456' if mesh.solid else ''}"
    for number, cell in enumerate(mesh.cells, 1):
        # Nastran numbers a brick's upright edges before its top edges.
        nodes = cell[:12] + cell[16:] + cell[12:16] if mesh.kind == "hex20" else cell
        yield from _continued(_CARDS[mesh.kind], [number, 1, *nodes])
    for node in mesh.clamped:
        yield f"SPC1,1,{'123' if mesh.solid else '123456'},{node}"


def _continued(card: str, fields: list[int]) -> Iterator[str]:
    rows = [fields[start : start + 8] for start in range(0, len(fields), 8)]
    for position, row in enumerate(rows):
        tail = ",+" if position < len(rows) - 1 else ""
        yield ",".join(["+" if position else card, *map(str, row)]) + tail


def _loads(mesh: Mesh, analysis: str, count: int) -> Iterator[str]:
    squeeze = "0.,1.,0." if mesh.family == "elbow" else "-1.,0.,0."
    for number in range(1, 1 + {"static": count, "modal": 0, "buckling": 1}[analysis]):
        direction = squeeze if analysis == "buckling" else f"0.,{number - 1}.,-1."
        for node in mesh.loaded:
            yield f"FORCE,{number},{node},,{100 / len(mesh.loaded):.4f},{direction}"
