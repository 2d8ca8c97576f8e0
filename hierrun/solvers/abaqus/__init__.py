"""Abaqus decks, and CalculiX's, which share their language."""

from hierrun.solvers.registry import Solver, late

CALCULIX_BANNER = r"CalculiX[ ]Version[ ]"

SOLVER = Solver(
    read_deck=late(__name__, "parameters:read_deck"),
    deck_mark=r"""\*[ ]?(?:HEADING|PREPRINT|NODE|ELEMENT|INCLUDE|PART|PARAMETER|ASSEMBLY|MATERIAL
        |STEP|RESTART)[ \t]*+(?:,|$)""",
    deck_endings=(".inp",),
    sure_deck_endings=(".inp",),
    read_logs=late(__name__, "log:read_logs"),
    log_name=r"(.+)(\.log|\.sta|\.msg|\.dat|\.out)",
    log_banner=r"(?i:Abaqus.{0,90}?[ ]DATE[ ].{0,30}TIME[ ] | Abaqus[ ]JOB[ ]) |" + CALCULIX_BANNER,
    log_closing=r"\n *(?:THE ANALYSIS HAS |WALLCLOCK TIME \(SEC\))",
    result_suffixes=(".sta", ".msg"),
)
