"""LS-DYNA keyword decks, explicit and implicit."""

from hierrun.solvers.registry import Solver, late

NORMAL_END = r"N o r m a l +t e r m i n a t i o n"
ERROR_END = r"E r r o r +t e r m i n a t i o n"

SOLVER = Solver(
    read_deck=late(__name__, "parameters:read_deck"),
    deck_mark=r"\*(?:KEYWORD|CONTROL_|MAT_|ELEMENT_|SECTION_|DEFINE_)",
    deck_endings=(".k", ".key", ".dyn"),
    read_logs=late(__name__, "log:read_logs"),
    # A job's id, if it has one, stands before the solver's own names.
    log_name=r"(|.+?)\.?(messag|mes0000|d3hsp)|(.+)(\.out|\.log|\.txt)",
    shared_log_name="d3hsp",
    log_banner=r"\|[ ]++LS-DYNA,[ ]A[ ]Program",
    log_closing=f"{NORMAL_END}|{ERROR_END}",
)
