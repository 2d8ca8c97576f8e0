"""What a solver's own logs say of a run: its time, cores, memory and ending."""

from hierrun.decks.logs.find import LogSet, find_log_sets
from hierrun.decks.logs.outcome import Outcome

__all__ = ["LogSet", "Outcome", "find_log_sets"]
