"""OptiStruct: Nastran's language, with design cards of its own and no need of an executive part."""

import re

from hierrun.solvers import nastran
from hierrun.solvers.deck import Deck, Parameters
from hierrun.solvers.nastran.solution import of_subcases
from hierrun.solvers.optistruct.design import design_parameters
from hierrun.solvers.optistruct.log import read_logs
from hierrun.solvers.registry import Solver
from hierrun.solvers.source import Source

_OWN_CARDS = ("DTPL", "DSIZE", "DTPG", "DSHAPE", "CONTACT", "TIE", "CMSMETH", "STACK")
_OWN_HEADER = re.compile(r"\n\$.{0,60}(?:Optistruct Input Deck|HyperMesh-Optistruct)", re.I)


def _parameters(model: nastran.Model) -> Parameters:
    parameters = model.parameters()
    if parameters["analysis"] == "optimisation":
        parameters["analysis"] = of_subcases(model.control, model.bulk.counts)
    return model.known(parameters | design_parameters(model.source, model.control, model.bulk))


def _read_either(source: Source) -> Deck:
    model = nastran.Model(source)
    if _is_optistruct(model):
        return Deck("optistruct", _parameters(model), source.warnings)
    return Deck("nastran", nastran.nastran_parameters(model), source.warnings)


def _is_optistruct(model: nastran.Model) -> bool:
    """Tell by its own header or cards, or else by the lack of Nastran's executive section."""
    if _OWN_HEADER.search(model.header) or any(model.bulk.counts[card] for card in _OWN_CARDS):
        return True
    has_cases = bool(model.control.subcases) and model.source.complete
    is_fem = model.source.main.suffix.lower() == ".fem"
    return not model.control.has_executive and (has_cases or is_fem)


SOLVER = Solver(
    read_deck=lambda source: _parameters(nastran.Model(source)),
    deck_mark=nastran.SOLVER.deck_mark,
    deck_endings=(".fem", ".bdf", ".dat", ".nas"),
    sure_deck_endings=(".fem",),
    read_logs=read_logs,
    log_name=r"(.+)(\.out)",
    log_banner=r"\*\*[ ]++(?:Altair[ ])?OptiStruct\S*+[ ]++v?\d\S*+[ ]++\*\*[ ]*$",
    log_closing=r"\n *ELAPSED TIME +\d+:\d\d:\d\d",
    dialect_of="nastran",
    read_either=_read_either,
)
