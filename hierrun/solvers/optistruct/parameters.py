"""The parameters of an OptiStruct deck."""

import re

from hierrun.solvers.deck import Deck, Parameters
from hierrun.solvers.nastran.parameters import Model, nastran_parameters
from hierrun.solvers.nastran.solution import of_subcases
from hierrun.solvers.optistruct.design import design_parameters
from hierrun.solvers.source import Source

_OWN_CARDS = ("DTPL", "DSIZE", "DTPG", "DSHAPE", "CONTACT", "TIE", "CMSMETH", "STACK")
_OWN_HEADER = re.compile(r"\n\$.{0,60}(?:Optistruct Input Deck|HyperMesh-Optistruct)", re.I)


def read_deck(source: Source) -> Parameters:
    return _parameters(Model(source))


def _parameters(model: Model) -> Parameters:
    parameters = model.parameters()
    if parameters["analysis"] == "optimisation":
        parameters["analysis"] = of_subcases(model.control, model.bulk.counts)
    return model.known(parameters | design_parameters(model.source, model.control, model.bulk))


def read_either(source: Source) -> Deck:
    model = Model(source)
    if _is_optistruct(model):
        return Deck("optistruct", _parameters(model), source.warnings)
    return Deck("nastran", nastran_parameters(model), source.warnings)


def _is_optistruct(model: Model) -> bool:
    """Tell by its own header or cards, or else by the lack of Nastran's executive section."""
    if _OWN_HEADER.search(model.header) or any(model.bulk.counts[card] for card in _OWN_CARDS):
        return True
    has_cases = bool(model.control.subcases) and model.source.complete
    is_fem = model.source.main.suffix.lower() == ".fem"
    return not model.control.has_executive and (has_cases or is_fem)
