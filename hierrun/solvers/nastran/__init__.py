"""Nastran decks, and OptiStruct's, which share their language."""

import itertools
import re

from hierrun.solvers.deck import Deck, Parameters, only
from hierrun.solvers.nastran import optimisation, solution
from hierrun.solvers.nastran.bulk import Bulk
from hierrun.solvers.nastran.cards import DIRECTIVE
from hierrun.solvers.nastran.control import Control
from hierrun.solvers.source import Source

_OPTISTRUCT_CARDS = ("DTPL", "DSIZE", "DTPG", "DSHAPE", "CONTACT", "TIE", "CMSMETH", "STACK")
_OPTISTRUCT_HEADER = re.compile(r"\n\$.{0,60}(?:Optistruct Input Deck|HyperMesh-Optistruct)", re.I)
_HEADER_BYTES = 4096


def read_nastran(source: Source, solver: str | None) -> Deck:
    stream = source.text(DIRECTIVE)
    first = next(stream, "")
    control, bulk = Control(source), Bulk(source)
    start_of_bulk = control.read(itertools.chain([first], stream))
    control_is_whole = source.complete
    bulk.read(itertools.chain([start_of_bulk], stream))
    if control.begins_bulk and source.complete and not source.reached_end_mark:
        source.warn(f"{source.main.name} has no ENDDATA. If it was cut short, the counts are low.")

    solver = solver or _dialect(source, first[:_HEADER_BYTES], control, bulk)
    if solver == "nastran" and control.restarts:
        source.lacks("A restart takes its model from an earlier run's database")
    parameters = _parameters(source, solver, control, bulk)
    if not source.complete:
        from_control = ("analysis", "load_cases", "output_requests")
        stated = ("analysis",) if control.solution else ()
        parameters = only(parameters, *(from_control if control_is_whole else stated))
    return Deck(solver, parameters, source.warnings)


def _parameters(source: Source, solver: str, control: Control, bulk: Bulk) -> Parameters:
    parameters = bulk.mesh.parameters() | solution.parameters(control, bulk)
    if solver == "optistruct":
        if parameters["analysis"] == "optimisation":
            parameters["analysis"] = solution.of_subcases(control, bulk)
        return parameters | optimisation.of_optistruct(source, control, bulk)
    design = optimisation.of_nastran(bulk)
    return parameters | (design if parameters["analysis"] == "optimisation" else only(design))


def _dialect(source: Source, header: str, control: Control, bulk: Bulk) -> str:
    """Nastran needs an executive section, and OptiStruct does without. A bare mesh suits both."""
    if _OPTISTRUCT_HEADER.search(header) or any(bulk.counts[card] for card in _OPTISTRUCT_CARDS):
        return "optistruct"
    if control.has_executive:
        return "nastran"
    has_cases = bool(control.subcases) and source.complete
    return "optistruct" if has_cases or source.main.suffix.lower() == ".fem" else "nastran"
