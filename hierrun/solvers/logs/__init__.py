"""What a solver's own logs say of a run: its time, cores, memory and ending."""

from hierrun.solvers.logs.find import SCHEDULER_OUTPUT, LogSet, find_log_sets
from hierrun.solvers.logs.outcome import Outcome

__all__ = ["SCHEDULER_OUTPUT", "LogSet", "Outcome", "find_log_sets"]
