"""Abaqus decks, and CalculiX's, which share their language."""

from hierrun.solvers.abaqus.cycles import estimated_cycles
from hierrun.solvers.abaqus.enrichment import phantom_nodes
from hierrun.solvers.abaqus.generation import count_generated
from hierrun.solvers.abaqus.keywords import blocks
from hierrun.solvers.abaqus.model import Model
from hierrun.solvers.abaqus.steps import History
from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.source import Source


def read_abaqus(source: Source) -> Parameters:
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
        "contacts": model.contacts,
        "estimated_cycles": estimated_cycles(source, model, history) if source.complete else None,
    }
    return parameters if source.complete else only(parameters, "analysis")
