"""Ansys Mechanical: the APDL of a ds.dat, of a .cdb archive or of a script that reads one."""

from hierrun.solvers.ansys.commands import Script
from hierrun.solvers.ansys.elements import is_thermal, size
from hierrun.solvers.ansys.log import BANNER, CLOSING, read_logs
from hierrun.solvers.ansys.mesh import Mesh
from hierrun.solvers.ansys.solution import Solution
from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.registry import Solver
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


def _read(source: Source) -> Parameters:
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


SOLVER = Solver(
    read_deck=_read,
    deck_mark=r"""/(?:BATCH|PREP7|SOLU(?:TION)?|FILNAME?|CLEAR|INPUT|DECRYPT)[ \t]*+(?:[,!$]|$)
        | (?:[NE]BLOCK|CDREAD|ANTYPE)[ \t]*+,""",
    deck_endings=(".dat", ".inp", ".ans", ".mac", ".cdb"),
    binary_deck_endings=(".mechdb", ".mechdat", ".wbpz"),
    read_logs=read_logs,
    # The workers of a distributed run write file1.out, file2.out and so on.
    log_name=r"(?!file[1-9]\d*\.out)(.+)(\.out|\.log|\.txt)",
    log_banner=BANNER,
    log_closing=CLOSING,
)
