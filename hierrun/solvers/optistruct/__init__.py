"""OptiStruct: Nastran's language, with design cards of its own and no need of an executive part."""

from hierrun.solvers import nastran
from hierrun.solvers.registry import Solver, late

SOLVER = Solver(
    read_deck=late(__name__, "parameters:read_deck"),
    deck_mark=nastran.SOLVER.deck_mark,
    deck_endings=(".fem", ".bdf", ".dat", ".nas"),
    sure_deck_endings=(".fem",),
    read_logs=late(__name__, "log:read_logs"),
    log_name=r"(.+)(\.out)",
    log_banner=r"\*\*[ ]++(?:Altair[ ])?OptiStruct\S*+[ ]++v?\d\S*+[ ]++\*\*[ ]*$",
    log_closing=r"\n *ELAPSED TIME +\d+:\d\d:\d\d",
    dialect_of="nastran",
    read_either=late(__name__, "parameters:read_either"),
)
