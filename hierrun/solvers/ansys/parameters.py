"""The parameters of an Ansys deck."""

from hierrun.solvers.ansys.commands import Script
from hierrun.solvers.ansys.elements import is_thermal, size
from hierrun.solvers.ansys.mesh import Mesh
from hierrun.solvers.ansys.solution import Solution
from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.source import Source

_KNOWN_WITHOUT_A_MESH = (
    "analysis",
    "steps",
    "increments",
    "modes",
    "max_frequency",
    "frequencies",
    "equation_solver",
)


def read_deck(source: Source) -> Parameters:
    mesh, solution = Mesh(source), Solution(source)
    for command in Script(source).commands([source.main]):
        if command.name.startswith("RESU"):
            source.lacks("The model is resumed from a binary database")
        elif command.name.startswith("/DEC"):
            source.lacks("Part of the deck is encrypted")
        mesh.read(command)
        solution.read(command)
    solved = solution.parameters(is_thermal=is_thermal(mesh.counts))
    if source.complete and not solved["analysis"]:
        source.warn(f"{source.main.name} has no SOLVE. If it was cut short, the counts are low.")
    parameters = size(mesh.nodes, mesh.counts) | solved
    return parameters if source.complete else only(parameters, *_KNOWN_WITHOUT_A_MESH)
