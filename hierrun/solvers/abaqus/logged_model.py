"""What Abaqus's logs say of the model, for a run whose deck is gone."""

import re

from hierrun.solvers.abaqus.elements import element_type
from hierrun.solvers.abaqus.model import NONLINEAR_MATERIALS
from hierrun.solvers.abaqus.steps import PROCEDURES, Step, step_parameters
from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.logs import last, last_count, last_number
from hierrun.solvers.numbers import real, steps_in

# A step's number, its procedure in spaced capitals, and the settings that are printed below.
_STEP = re.compile(r"\n +S T E P +(\d{1,9}) +(.*)(?=((?:\n(?! +S T E P ).*){0,60}))")
_ECHOED = re.compile(r"\n +\*([A-Za-z][^,\n]*)")


def logged_parameters(logs: dict[str, str], *, is_whole: bool) -> Parameters:
    """Steps are printed as they begin, so only the logs of a whole run tell the whole plan."""
    dat, sta = logs.get(".dat", ""), logs.get(".sta", "")
    if "Abaqus/Explicit" in sta:
        plan = _explicit_plan(sta)
    else:
        steps = printed_steps(logs)
        plan = step_parameters(list(steps.values()))
        is_whole &= list(steps) == list(range(1, len(steps) + 1))
    return _mesh(dat) | (plan if is_whole else only(plan, "analysis"))


def printed_steps(logs: dict[str, str]) -> dict[int, Step]:
    """The steps of Abaqus/Standard that have begun, by number."""
    found = _STEP.findall(logs.get(".msg", "") + logs.get(".dat", ""))
    return dict(sorted({int(number): _step(name, below) for number, name, below in found}.items()))


def _mesh(dat: str) -> Parameters:
    def count(what: str) -> int | None:
        # The plain count takes in what the solver adds for contact and beams.
        by_user = last_count(rf"NUMBER OF {what} DEFINED BY THE USER\D*(\d+)", dat)
        return by_user or last_count(rf"NUMBER OF {what} IS +(\d+)", dat)

    keywords = {name.replace(" ", "").upper() for name in _ECHOED.findall(dat)}
    types = re.findall(r"(?i)\n +\*element *, *type=(\w+)", dat)
    kinds = [element_type(name.upper()).kind for name in set(types)]
    is_nonlinear = any(name.startswith(NONLINEAR_MATERIALS) for name in keywords)
    # The solver's own count takes in its internal variables, so it is the second choice.
    nodes, at_a_node = count("NODES"), {kind.dofs for kind in kinds}
    variables = last_count(r"TOTAL NUMBER OF VARIABLES IN THE MODEL +(\d+)", dat)
    return {
        "mesh_nodes": nodes,
        "elements": count("ELEMENTS"),
        "dofs": nodes * at_a_node.pop() if nodes and len(at_a_node) == 1 else variables,
        "solid_share": _all_or_none({kind.shape.is_solid for kind in kinds}),
        "quadratic_share": _all_or_none({kind.quadratic for kind in kinds}),
        "plasticity": is_nonlinear if "MATERIAL" in keywords else None,
        "contacts": 0 if keywords and not keywords & {"CONTACT", "CONTACTPAIR"} else None,
    }


def _all_or_none(answers: set[bool]) -> float | None:
    """The echo names the types of element without counting them, so a mixed mesh has no share."""
    return float(answers.pop()) if len(answers) == 1 else None


def _step(heading: str, below: str) -> Step:
    name = heading.replace(" ", "").replace("-", "")
    if name.startswith("CALCULATIONOF"):
        name = "BUCKLE" if "B U C K L" in heading + below else "FREQUENCY"
    elif name.endswith("HEATTRANSFER"):
        name = "HEATTRANSFER"
    fits = [keyword for keyword in PROCEDURES if name.startswith(keyword.replace("-", ""))]
    step = Step(nlgeom="LARGE DISPLACEMENT THEORY" in below)
    if fits:
        settings = (
            last(r"(?:TIME INCREMENT (?:OF|IS)|NUMBER OF EIGENVALUES) +(\S+)", below),
            last(r"TIME PERIOD (?:OF|IS) +(\S+)", below),
            last(r"HIGHEST FREQUENCY OF INTEREST +(\S+)", below),
        )
        options = {"STEADYSTATE": ""} if "S T E A D Y" in heading else {}
        if solver := last(r"THE (AMS|LANCZOS) EIGENSOLVER", below):
            options["EIGENSOLVER"] = solver
        step.set_procedure(max(fits, key=len), options, list(settings))
    return step


def _explicit_plan(sta: str) -> Parameters:
    """A whole run ends at the time that was planned. Its first increment gives the cycles."""
    end_time = last_number(r"\n *\d+ +\S+ +(\S+) +\d+:\d\d:\d\d ", sta)
    first = re.search(r"\n +0 +\S+ +\S+ +\d+:\d\d:\d\d +(\S+)", sta)
    return {
        "analysis": "explicit",
        "steps": last_count(r"STEP +(\d+) +ORIGIN", sta),
        "simulated_time": end_time,
        "estimated_cycles": steps_in(end_time, real(first[1])) if first else None,
    }
