"""Radioss decks: a starter file with the model, and engine files that say how long to run."""

from hierrun.solvers.registry import Solver, late

SOLVER = Solver(
    read_deck=late(__name__, "parameters:read_deck"),
    deck_mark=r"\#RADIOSS | \#include[ \t] | /(?:BEGIN|NODE|RUN|PART|MAT|PROP|SHELL|BRICK)\b",
    deck_endings=("_0000.rad", ".rad", "d00"),
    sure_deck_endings=("_0000.rad",),
    read_logs=late(__name__, "log:read_logs"),
    log_name=r"(.+)(_\d{4}\.out)|(.+)(\.log|\.out)",
    log_banner=r"\*\*[ ]++.{0,30}(?i:Radioss.{0,12}(?:Starter|Engine))[ \d.]*+\*\*[ ]*$",
    log_closing=r"\n *(?:NORMAL|ERROR) TERMINATION",
    rank=late(__name__, "engine:run_number"),
)
