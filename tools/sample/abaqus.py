"""Abaqus decks, run by CalculiX. Its explicit dynamics also stands in for Radioss."""

from dataclasses import dataclass, replace
from random import Random

from tools.sample import calculix
from tools.sample.case import Case, Parameters, log_uniform
from tools.sample.mesh import ELEMENTS, Mesh, random_mesh

# CalculiX expands shells into solids, and second-order elements cost more per node.
_COST_PER_NODE = {"quad4": 3, "tria3": 3, "quad8": 4, "hex20": 1.3, "tet4": 1.3}


@dataclass(frozen=True)
class _Physics:
    nlgeom: bool = False
    plastic: bool = False
    contact: bool = False


def abaqus_case(rng: Random) -> Case:
    makers = [_linear_static, _nonlinear_static, _modal, _buckling, _implicit_dynamic, _explicit]
    return rng.choices(makers, weights=[3, 3, 2, 1, 1, 2])[0](rng)


def radioss_case(rng: Random) -> Case:
    case = _explicit(rng) if rng.random() < 0.9 else _implicit_dynamic(rng)
    abaqus_only = {"dofs", "steps", "nlgeom", "quadratic_share", "increments"}
    shared = {name: value for name, value in case.parameters.items() if name not in abaqus_only}
    return replace(case, parameters=shared)


def _mesh(rng: Random, nodes: float, kinds: list[str] | None = None) -> Mesh:
    kind = rng.choice(kinds or list(ELEMENTS))
    return random_mesh(rng, kind, nodes / _COST_PER_NODE.get(kind, 1))


def _linear_static(rng: Random) -> Case:
    mesh, count = _mesh(rng, log_uniform(rng, 150, 9000)), rng.choice([1, 1, 2, 4])
    steps = [["*STEP", "*STATIC", *calculix.tip_load(mesh, 100, 1 + n % 3)] for n in range(count)]
    return _case(mesh, _Physics(), steps, {"analysis": "static", "increments": count})


def _nonlinear_static(rng: Random) -> Case:
    mesh = _mesh(rng, log_uniform(rng, 80, 1000))
    physics = _Physics(True, rng.random() < 0.6, mesh.solid and rng.random() < 0.4)
    increments, count = rng.choice([2, 4, 5, 10]), rng.choice([1, 1, 2])
    procedure = ["*STEP, NLGEOM, INC=1000", "*STATIC", f"{1 / increments},1.,1e-5,{1 / increments}"]
    load = calculix.yielding_load(mesh) * rng.uniform(0.5, 1.5)
    steps = [[*procedure, *calculix.tip_load(mesh, load / (1 + 3 * n))] for n in range(count)]
    parameters: Parameters = {"analysis": "nonlinear_static", "increments": increments * count}
    return _case(mesh, physics, steps, parameters)


def _modal(rng: Random) -> Case:
    mesh, modes = _mesh(rng, log_uniform(rng, 150, 5000)), rng.choice([3, 6, 10, 20, 40])
    steps = [["*STEP", "*FREQUENCY", str(modes)]]
    return _case(mesh, _Physics(), steps, {"analysis": "modal", "modes": modes})


def _buckling(rng: Random) -> Case:
    mesh, modes = _mesh(rng, log_uniform(rng, 150, 4000)), rng.choice([1, 3, 6])
    steps = [["*STEP", "*BUCKLE", str(modes), *calculix.tip_load(mesh, 10_000, 1)]]
    return _case(mesh, _Physics(), steps, {"analysis": "buckling", "modes": modes})


def _implicit_dynamic(rng: Random) -> Case:
    mesh = _mesh(rng, log_uniform(rng, 60, 500), ["quad4", "hex8", "tet4", "hex20"])
    increments, step_s = rng.choice([5, 10, 20, 40]), 1e-4
    end_time_s = round(increments * step_s, 6)
    procedure = ["*STEP, INC=1000", "*DYNAMIC, DIRECT", f"{step_s},{end_time_s}"]
    steps = [[*procedure, *calculix.tip_load(mesh, 100)]]
    parameters: Parameters = {
        "analysis": "transient",
        "increments": increments,
        "simulated_time": end_time_s,
    }
    return _case(mesh, _Physics(), steps, parameters)


def _explicit(rng: Random) -> Case:
    element_cycles = log_uniform(rng, 2e3, 1.8e5)
    nodes = log_uniform(rng, 60, min(3000, element_cycles / 20))
    mesh = _mesh(rng, nodes, ["hex8", "hex8", "tet4", "quad4"])
    physics = _Physics(True, rng.random() < 0.5, mesh.solid and rng.random() < 0.3)
    step_s = mesh.nominal_step_s()
    # A shell's thickness limits its step in CalculiX, so shells get fewer nominal cycles.
    cycles = max(5, element_cycles / len(mesh.cells) / (1 if mesh.solid else 20))
    end_time_s = float(f"{cycles * step_s:.2g}")
    procedure = ["*STEP, NLGEOM, INC=10000000", "*DYNAMIC, EXPLICIT", f"{step_s:.3g},{end_time_s}"]
    load = calculix.yielding_load(mesh) * rng.uniform(0.5, 2)
    parameters: Parameters = {
        "analysis": "explicit",
        "simulated_time": end_time_s,
        "estimated_cycles": mesh.estimated_cycles(end_time_s),
        "mass_scaling": False,
    }
    return _case(mesh, physics, [[*procedure, *calculix.tip_load(mesh, load)]], parameters)


def _case(mesh: Mesh, physics: _Physics, steps: list[list[str]], own: Parameters) -> Case:
    lines = [
        "*HEADING",
        mesh.family,
        *calculix.geometry(mesh),
        *calculix.steel(mesh, plastic=physics.plastic),
        *(calculix.floor(mesh) if physics.contact else []),
    ]
    for step in steps:
        lines += [*step, "*NODE FILE, FREQUENCY=1000000", "U", "*END STEP"]
    parameters = mesh.parameters() | own
    parameters |= {
        "steps": len(steps),
        "nlgeom": physics.nlgeom,
        "plasticity": physics.plastic,
        "contacts": int(physics.contact),
    }
    if physics.contact:
        parameters |= _size_with_floor(mesh)
    files = {"model.inp": "\n".join(lines) + "\n"}
    return Case(mesh.family, parameters, files, calculix.COMMAND, calculix.SUCCESS_TEXT)


def _size_with_floor(mesh: Mesh) -> Parameters:
    nodes, elements = len(mesh.points) + 8, len(mesh.cells) + 1
    quadratic = len(mesh.cells) if ELEMENTS[mesh.kind].midsides else 0
    return {
        "mesh_nodes": nodes,
        "elements": elements,
        "dofs": 3 * nodes,
        "quadratic_share": round(quadratic / elements, 4),
    }
