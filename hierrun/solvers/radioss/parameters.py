"""The parameters of a Radioss deck."""

from hierrun.solvers.deck import Parameters, joined, only
from hierrun.solvers.radioss.cycles import estimated_cycles
from hierrun.solvers.radioss.engine import read_engines, run_files
from hierrun.solvers.radioss.materials import LINEAR_LAWS
from hierrun.solvers.radioss.starter import Starter
from hierrun.solvers.source import Source


def read_deck(source: Source) -> Parameters:
    starter_file, engine_files = run_files(source)
    starter = Starter(source, starter_file)
    # A deck in one file has its engine block at the top.
    paths = [starter.path] if starter.has_engine_block else []
    runs = read_engines(source, paths + engine_files, starter.values)
    if not runs:
        source.warn(
            f"No engine file (_0001.rad) lies beside {source.main.name}, "
            "so the analysis, end time and cycles are unknown."
        )
    explicit = [run for run in runs if run.analysis == "explicit"]
    cycles = estimated_cycles(starter, runs) if explicit and source.complete else None
    mesh = starter.mesh.parameters()
    parameters: Parameters = {
        "analysis": joined(run.analysis for run in runs),
        **{name: mesh[name] for name in ("mesh_nodes", "elements", "solid_share")},
        "simulated_time": runs[-1].end_time if runs else None,
        "estimated_cycles": cycles,
        "contacts": starter.contacts,
        "plasticity": any(each.law not in LINEAR_LAWS for each in starter.materials.values()),
        "mass_scaling": any(run.least_step for run in explicit) if explicit else None,
    }
    return parameters if source.complete else only(parameters, "analysis", "simulated_time")
