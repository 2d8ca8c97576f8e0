"""Adams Solver decks: a model (.adm), and the commands (.acf) that simulate it."""

from hierrun.solvers.registry import Solver, late

SOLVER = Solver(
    read_deck=late(__name__, "parameters:read_deck"),
    deck_mark=r"""(?:PART|MARKER|JOINT|FLEX_BODY|POINT_MASS)[ ]*/[ ]*\d | UNITS[ ]*/
        | SIM[A-Z]*[ ]*/[ ]*[DSKTI] | FILE[ ]*/[ ]*(?:MOD|COM) | ADAMS[ /]VIEW[ ]MODEL""",
    deck_endings=(".acf", ".adm"),
    sure_deck_endings=(".adm",),
    read_logs=late(__name__, "log:read_logs"),
    log_name=r"(.+)(\.msg)",
    log_banner=r"[|*].{0,60}?(?:A[ ]d[ ]a[ ]m[ ]s|A[ ]D[ ]A[ ]M[ ]S)[ ] | command:[ ]",
    log_closing=r"\nElapsed time = [\d.]+s,",
    result_suffixes=(".msg",),
)
