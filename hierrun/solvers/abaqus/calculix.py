"""What CalculiX prints as it runs, which a script has saved as a .log or an .out."""

import re

from hierrun.solvers.abaqus.steps import Step, step_parameters
from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.logs import Outcome, last, last_count, seconds

# By how the line that names a step's procedure begins.
_PROCEDURES = {
    "Static": "STATIC",
    "Frequency": "FREQUENCY",
    "Buckling": "BUCKLE",
    "Dynamic": "DYNAMIC",
    "Modal dynamic": "MODALDYNAMIC",
    "Heat transfer": "HEATTRANSFER",
    "Visco": "VISCO",
}


def read_console(text: str) -> Outcome:
    finished = "Job finished" in text
    # It gives up on a step with an error too, and may still say that the job is finished.
    failed = re.search(r"\n *\*ERROR", text)
    threads = map(int, re.findall(r"Using up to (\d{1,6}) cpu", text))
    return Outcome(
        state="failed" if failed else "completed" if finished else None,
        runtime_s=seconds(last(r"Total CalculiX Time: *([\d.]+)", text)),
        cpus=max(threads, default=None),
        parameters=_mesh(text) | _plan(text),
        application="calculix",
    )


def _mesh(text: str) -> Parameters:
    """The counts, unless there are shells or beams: CalculiX counts those as solids."""
    if last_count(r"-dimensional elements: +([1-9]\d*)", text):
        return {}
    nodes = last_count(r"\n +nodes: +(\d+)", text)
    return {"mesh_nodes": nodes, "elements": last_count(r"\n +elements: +(\d+)", text)}


def _plan(text: str) -> Parameters:
    steps = []
    for printed in re.split(r"\n +STEP +\d+ *(?=\n)", text)[1:]:
        steps.append(Step(nlgeom="Nonlinear geometric effects are taken" in printed))
        if keyword := _PROCEDURES.get(last(r"\n +([\w ]{1,40}) analysis was selected", printed)):
            steps[-1].set_procedure(keyword, {"EXPLICIT": ""} if "Explicit" in printed else {}, [])
    return only(step_parameters(steps), "analysis")
