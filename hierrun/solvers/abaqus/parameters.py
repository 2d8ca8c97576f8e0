"""The parameters of an Abaqus or CalculiX deck."""

from hierrun.solvers.abaqus.cycles import estimated_cycles
from hierrun.solvers.abaqus.generation import count_generated, phantom_nodes
from hierrun.solvers.abaqus.keywords import blocks
from hierrun.solvers.abaqus.model import Model
from hierrun.solvers.abaqus.steps import History, step_parameters
from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.source import Source


def read_deck(source: Source) -> Parameters:
    model, history = Model(source), History(source)
    scope = ""
    for block in blocks(source):
        scope = block.scope
        model.read(block)
        history.read(block)
    if unclosed := _unclosed(scope, history):
        source.expect_end_mark(source.main, unclosed)
    if model.generates and source.complete:
        model.meshes |= count_generated(source)
    mesh = model.assembled()
    if model.enriched_sets and source.complete:
        mesh.nodes += phantom_nodes(source, model.enriched_sets, model.instances)
    parameters = mesh.parameters() | step_parameters(history.steps)
    parameters |= {
        "plasticity": model.plasticity,
        "contacts": len(model.contact_pairs),
        "estimated_cycles": estimated_cycles(source, model, history) if source.complete else None,
    }
    return parameters if source.complete else only(parameters, "analysis")


def _unclosed(scope: str, history: History) -> str | None:
    """The keyword that a whole deck would still have."""
    if scope:
        return f"last *END {scope.split()[0]}"
    if not history.steps:
        return "*STEP"
    return "last *END STEP" if history.is_open else None
