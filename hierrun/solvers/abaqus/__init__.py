"""Abaqus decks, and CalculiX's, which share their language."""

from hierrun.solvers.abaqus.cycles import estimated_cycles
from hierrun.solvers.abaqus.generation import count_generated, phantom_nodes
from hierrun.solvers.abaqus.keywords import blocks
from hierrun.solvers.abaqus.log import read_logs
from hierrun.solvers.abaqus.model import Model
from hierrun.solvers.abaqus.steps import History
from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.registry import Solver
from hierrun.solvers.source import Source


def _read(source: Source) -> Parameters:
    model, history = Model(source), History(source)
    for block in blocks(source):
        model.read(block)
        history.read(block)
    if model.generates and source.complete:
        model.meshes |= count_generated(source)
    mesh = model.assembled()
    if model.enriched_sets and source.complete:
        mesh.nodes += phantom_nodes(source, model.enriched_sets, model.instances)
    parameters = mesh.parameters() | history.parameters()
    parameters |= {
        "plasticity": model.plasticity,
        "contacts": len(model.contact_pairs),
        "estimated_cycles": estimated_cycles(source, model, history) if source.complete else None,
    }
    return parameters if source.complete else only(parameters, "analysis")


SOLVER = Solver(
    read_deck=_read,
    deck_mark=r"""\*[ ]?(?:HEADING|PREPRINT|NODE|ELEMENT|INCLUDE|PART|PARAMETER|ASSEMBLY|MATERIAL
        |STEP|RESTART)[ \t]*+(?:,|$)""",
    deck_endings=(".inp",),
    sure_deck_endings=(".inp",),
    read_logs=read_logs,
    log_name=r"(.+)(\.log|\.sta|\.msg|\.dat)",
    log_banner=r"(?i:Abaqus.{0,90}?[ ]DATE[ ].{0,30}TIME[ ] | Abaqus[ ]JOB[ ])",
    log_closing=r"\n *(?:THE ANALYSIS HAS |WALLCLOCK TIME \(SEC\))",
    result_suffixes=(".sta", ".msg"),
)
