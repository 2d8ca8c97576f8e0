"""Optimisation runs, standing in for OptiStruct: a design loop around CalculiX."""

import json
import sys
from pathlib import Path
from random import Random

from tools.sample import calculix
from tools.sample.case import Case, log_uniform
from tools.sample.mesh import ELEMENTS, random_mesh

_DESIGN_LOOP = Path(__file__).with_name("design_loop.py")


def optistruct_case(rng: Random) -> Case:
    kind = rng.choice(list(ELEMENTS))
    optimised = rng.random() < 0.8
    nodes = log_uniform(rng, 60, 1200 if optimised else 6000) / (1 if ELEMENTS[kind].solid else 2.5)
    mesh = random_mesh(rng, kind, nodes)
    modes = rng.choice([3, 6, 10]) if rng.random() < 0.3 else None
    load_cases = 1 if modes else rng.choice([1, 1, 2, 3])
    procedures = (
        [["*FREQUENCY", str(modes)]]
        if modes
        else [["*STATIC", *calculix.tip_load(mesh, 100, 3 - n)] for n in range(load_cases)]
    )
    steps = [
        line
        for procedure in procedures
        for line in ("*STEP", *procedure, "*EL PRINT, ELSET=PART", "ELSE", "*END STEP")
    ]
    optimisation = ("topology" if mesh.solid else "size") if optimised else "none"
    patches = min(len(mesh.cells), rng.choice([4, 12, 40]))
    variables = len(mesh.cells) if mesh.solid else patches
    cap = rng.choice([5, 10, 15, 30]) if optimised else 0
    design = {
        "solid": mesh.solid,
        "elements": len(mesh.cells),
        "variables": variables,
        "max_iterations": cap,
        "volume_fraction": rng.choice([0.3, 0.4, 0.5]),
        "tolerance": rng.choice([0.005, 0.02]),
    }
    parameters = mesh.parameters() | {
        "analysis": "modal" if modes else "static",
        "load_cases": load_cases,
        "modes": modes,
        "contacts": 0,
        "optimisation": optimisation,
        "max_design_iterations": cap,
        "design_variables": variables if optimised else 0,
        "design_constraints": int(optimised),
    }
    deck = [*calculix.geometry(mesh), "*INCLUDE, INPUT=design.inp", *steps]
    files = {"model.inp": "\n".join(deck) + "\n", "design.json": json.dumps(design)}
    command = [sys.executable, "-S", str(_DESIGN_LOOP)]
    return Case(mesh.family, parameters, files, command, "Design finished")
