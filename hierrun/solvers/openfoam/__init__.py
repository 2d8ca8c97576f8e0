"""OpenFOAM cases, of both openfoam.com and openfoam.org. The deck is the case's folder."""

from hierrun.solvers.registry import Solver, late

CONTROL_FILE = "system/controlDict"
# A log is whatever the output was sent to, so its whole name is the run's, and its ending is empty.
LOG_NAME = r"(log(?:[._-].*|\d*)|.+[._-](?:log|out|txt))()"
MESH_LOG_NAME = r"(?=.*(?:mesh|snappy|decompos))(?:log[._-].*|.+[._-](?:log|out))"

SOLVER = Solver(
    read_deck=late(__name__, "parameters:read_deck"),
    read_past_deck=late(__name__, "parameters:read_past_deck"),
    deck_mark=r"FoamFile\b | (?:application|startFrom|stopAt)[ \t]++[\w$]++[ \t]*+;",
    case_file=CONTROL_FILE,
    read_logs=late(__name__, "log:read_logs"),
    log_name=LOG_NAME,
    shared_log_name=MESH_LOG_NAME,
    log_banner=r"Exec[ ]++:[ ].*+\nDate[ ]++:",
)
