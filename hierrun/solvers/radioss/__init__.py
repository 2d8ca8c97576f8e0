"""Radioss decks: a starter file with the model, and engine files that say how long to run."""

from hierrun.solvers.deck import Parameters, joined, only
from hierrun.solvers.radioss.cycles import estimated_cycles
from hierrun.solvers.radioss.engine import read_engines, root_and_number, run_files
from hierrun.solvers.radioss.log import read_logs
from hierrun.solvers.radioss.materials import LINEAR_LAWS
from hierrun.solvers.radioss.starter import Starter
from hierrun.solvers.registry import Solver
from hierrun.solvers.source import Source


def _read(source: Source) -> Parameters:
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


SOLVER = Solver(
    read_deck=_read,
    deck_mark=r"\#RADIOSS | \#include[ \t] | /(?:BEGIN|NODE|RUN|PART|MAT|PROP|SHELL|BRICK)\b",
    deck_endings=("_0000.rad", ".rad", "d00"),
    sure_deck_endings=("_0000.rad",),
    read_logs=read_logs,
    log_name=r"(.+)(_\d{4}\.out)|(.+)(\.log|\.out)",
    log_banner=r"\*\*[ ]++.{0,30}(?i:Radioss.{0,12}(?:Starter|Engine))[ \d.]*+\*\*[ ]*$",
    log_closing=r"\n *(?:NORMAL|ERROR) TERMINATION",
    rank=lambda path: root_and_number(path)[1],
)
