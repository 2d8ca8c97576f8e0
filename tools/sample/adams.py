"""Multibody models, standing in for Adams: run by Exudyn."""

import json
import sys
from pathlib import Path
from random import Random

from tools.sample.case import Case, Parameters, log_uniform

_SIMULATION = Path(__file__).with_name("multibody.py")
_FAMILIES = ["chain", "pendulum_row", "sprung_train", "bouncing_masses", "flexible_booms"]


def adams_case(rng: Random) -> Case:
    family = rng.choice(_FAMILIES)
    analysis = "dynamic"
    if family in ("sprung_train", "flexible_booms"):
        analysis = rng.choice(["dynamic", "dynamic", "static", "static+dynamic"])
    part_steps = log_uniform(rng, 1e3, 2.5e5)
    parts = round(log_uniform(rng, 2, min(300, part_steps / 50)))
    step_s = rng.choice([5e-4, 1e-3, 2e-3])
    steps = max(50, int(round(part_steps / parts, -1)))
    moves = analysis != "static"
    parameters: Parameters = {
        "analysis": analysis,
        "parts": parts,
        "joints": parts,
        "forces": parts if family in ("sprung_train", "pendulum_row") else 0,
        "contacts": parts if family == "bouncing_masses" else 0,
        "flexible_bodies": parts if family == "flexible_booms" else 0,
        "integrator": rng.choice(["hht", "newmark"]) if moves else None,
        "tolerance": rng.choice([1e-4, 1e-6, 1e-8]),
        "simulated_time": round(steps * step_s, 4) if moves else None,
        "time_steps": steps if moves else None,
    }
    files = {"model.json": json.dumps(parameters | {"family": family})}
    command = [sys.executable, str(_SIMULATION)]
    return Case(family, parameters, files, command, "Simulation finished")
