"""Nastran: a deck of executive control, case control and bulk data."""

import itertools

from hierrun.solvers.deck import Parameters, only
from hierrun.solvers.nastran import solution
from hierrun.solvers.nastran.bulk import Bulk
from hierrun.solvers.nastran.cards import DIRECTIVE
from hierrun.solvers.nastran.control import Control
from hierrun.solvers.nastran.log import read_logs
from hierrun.solvers.registry import Solver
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


def nastran_parameters(model: Model) -> Parameters:
    if model.control.restarts:
        model.source.lacks("A restart takes its model from an earlier run's database")
    parameters, design = model.parameters(), solution.sol_200_design(model.bulk)
    parameters |= design if parameters["analysis"] == "optimisation" else only(design)
    return model.known(parameters)


SOLVER = Solver(
    read_deck=lambda source: nastran_parameters(Model(source)),
    deck_mark=r"""SOL[ \t=]++(?:\d+|SE[A-Z]+|NL[A-Z]+)[ \t]*+(?:[$,]|$) | CEND\b | BEGIN[ \t]+BULK
        | SUBCASE[ \t]+\d | INCLUDE(?:[ \t]*+['"]|[ \t]++\S++[ \t]*+$)
        | (?:GRID|CQUAD[48]|CTRIA[36]|CHEXA|CTETRA|CPENTA|CBAR|CBEAM|CROD|MAT1|PSHELL|PSOLID)
          [*, \t]++\d""",
    deck_endings=(".bdf", ".dat", ".nas", ".blk", ".bulk"),
    sure_deck_endings=(".bdf", ".nas"),
    read_logs=read_logs,
    log_name=r"(.+)(\.f04|\.f06|\.log)",
    log_banner=r"""(?![$*\#!]).{0,120}?(?:N[ ]A[ ]S[ ]T[ ]R[ ]A[ ]N | N[ ]a[ ]s[ ]t[ ]r[ ]a[ ]n
        | E[ ]X[ ]E[ ]C[ ]U[ ]T[ ]I[ ]O[ ]N[ ]+S[ ]U[ ]M | (?i:DAY.TIME[ ]+ELAPSED)
        | (?i:NASTRAN).{0,40}PAGE[ ]+\d | MYSTRAN[ ]Version | Welcome[ ]to[ ].{0,20}Nastran
        | (?i:Nastran[ ]V?\d.*Control[ ]File: | Nastran[ ]started[ ]))
        | \*\*\*[ ](?:USER|SYSTEM)[ ](?:FATAL|WARNING|INFORMATION)[ ]MESSAGE""",
    log_closing=r" EXIT +BEGN|\* \* \* END OF JOB|NSEXIT: EXIT",
    result_suffixes=(".f04", ".f06"),
)
