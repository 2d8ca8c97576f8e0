"""The parameters of an OpenFOAM case."""

import math

from hierrun.solvers.deck import Parameters
from hierrun.solvers.openfoam.case import Case
from hierrun.solvers.openfoam.log import Printout, logged_parameters, solves
from hierrun.solvers.openfoam.mesh import cells_to_solve
from hierrun.solvers.source import Source

# Logs print times to six figures.
_TIME_TOLERANCE = 1e-4


def read_deck(source: Source) -> Parameters:
    case = Case(source)
    start = case.start_time()
    return case.parameters(start) | {"elements": cells_to_solve(case, start, has_run=False)}


def read_past_deck(source: Source, logs: dict[str, str]) -> Parameters:
    """The case as it was when this run began. Running adds time folders, and people edit cases."""
    case, run = Case(source), solves(logs[""])[-1]
    start = run.start_time or 0
    parameters, logged = case.parameters(start), logged_parameters(run)
    if _was_edited(case, run, parameters, logged):
        source.warn("Its controlDict was edited after the run, so the log's settings are used.")
        parameters = dict.fromkeys(parameters) | logged
    # Not the steps: where the run stopped was not known before it.
    for name in ("analysis", "transient", "turbulence"):
        if parameters[name] is None:
            parameters[name] = logged[name]
    if logged["subdomains"] != 1:
        parameters["subdomains"] = logged["subdomains"]
    return parameters | {"elements": cells_to_solve(case, start, has_run=True)}


def _was_edited(case: Case, run: Printout, parameters: Parameters, logged: Parameters) -> bool:
    """Whether the controlDict cannot be the one that this run was started with."""
    # Recent versions of openfoam.org turn the old solvers' names into calls of foamRun.
    if run.program != "foamRun" and parameters["analysis"] not in (None, run.program):
        return True
    control = case.control
    end, step = control.number("endTime"), control.number("deltaT") or 0
    if end is None or run.last_time is None:
        return False
    if math.isclose(run.last_time, end, rel_tol=_TIME_TOLERANCE, abs_tol=abs(step)):
        planned, taken = parameters["time_steps"], logged["time_steps"]
        if isinstance(planned, int) and isinstance(taken, int):
            return not math.isclose(planned, taken, rel_tol=0.1, abs_tol=1)
        return False
    # A run that ends short of endTime may have stopped itself, unless the case is set to go on.
    is_set_to_go_on = control.word("startFrom") == "latestTime" or (
        control.number("startTime") not in (None, run.start_time or 0)
    )
    return run.last_time > end or (run.end_time is not None and is_set_to_go_on)
