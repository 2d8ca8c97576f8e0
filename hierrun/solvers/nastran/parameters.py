"""The parameters of a Nastran deck."""

import itertools

from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.nastran import solution
from hierrun.solvers.nastran.bulk import Bulk
from hierrun.solvers.nastran.cards import DIRECTIVE
from hierrun.solvers.nastran.control import Control
from hierrun.solvers.source import Source

_HEADER_BYTES = 4096


class Model:
    """One pass over a deck in Nastran's language, which other solvers speak too."""

    def __init__(self, source: Source) -> None:
        stream = source.text(DIRECTIVE)
        first = next(stream, "")
        self.source, self.header = source, first[:_HEADER_BYTES]
        self.control, self.bulk = Control(source), Bulk(source)
        start_of_bulk = self.control.read(itertools.chain([first], stream))
        self._control_is_whole = source.complete
        self.bulk.read(itertools.chain([start_of_bulk], stream))
        if self.control.begins_bulk or (self.control.has_executive and not self.bulk.counts):
            source.expect_end_mark(source.main, "ENDDATA")

    def parameters(self) -> Parameters:
        return self.bulk.mesh.parameters() | solution.parameters(self.control, self.bulk)

    def known(self, parameters: Parameters) -> Parameters:
        """Blank what a missing part of the deck could change."""
        if self.source.complete:
            return parameters
        if self._control_is_whole:
            return only(parameters, "analysis", "load_cases", "output_requests")
        return only(parameters, "analysis") if self.control.solution else only(parameters)


def read_deck(source: Source) -> Parameters:
    return nastran_parameters(Model(source))


def nastran_parameters(model: Model) -> Parameters:
    if model.control.restarts:
        model.source.lacks("A restart takes its model from an earlier run's database")
    parameters, design = model.parameters(), solution.sol_200_design(model.bulk)
    parameters |= design if parameters["analysis"] == "optimisation" else only(design)
    return model.known(parameters)
