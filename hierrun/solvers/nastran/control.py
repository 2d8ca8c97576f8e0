"""The executive and case control sections: all that comes before the bulk data."""

import re
from collections.abc import Iterator

from hierrun.solvers.nastran.cards import ELEMENTS
from hierrun.solvers.source import Source

Case = dict[str, str]

# Substructuring eigensolvers, which DOMAINSOLVER or a PARAM puts in the place of the card's method.
EIGENSOLVERS = ("ACMS", "AMLS", "AMSES")

# An include file of bare cards has no BEGIN BULK.
_BULK = re.compile(
    rf"\n[ \t]*+(?:(?P<begin>BEGIN[ \t]+(?:BULK|SUPER))|(?:GRID|{'|'.join(ELEMENTS)})[*, \t]++\d)",
    re.I,
)
# A name, its describers, and two values.
_COMMAND = re.compile(
    r"\n[ \t]*+([A-Z][A-Z0-9]*+)[ \t]*+(\([^)\n]*+\)|)[ \t=,]*+([\w.]*)[ \t=,]*+(\w*)", re.I
)
# Commands may be cut to four letters, and some results go by two names.
_SELECTIONS = ("ANAL", "METH", "CMET", "CMSM", "FREQ", "TSTE", "NLPA", "NLST", "LOAD", "DLOA")
_SETTINGS = (*_SELECTIONS, "STAT", "TEMP", "SPC", "DESO", "MINM", "MAXM")
_SYNONYMS = {"VECT": "DISP", "PRES": "DISP", "ELST": "STRE", "ELFO": "FORC"}
_RESULTS = re.compile(
    "DISP|VELO|ACCE|STRE|STRA|FORC|SPCF|MPCF|OLOA|GPFO|GPST|GPKE|ESE|EKE|EDE|ERP|NLST|THER|FLUX"
    "|SDIS|SVEC|SVEL|SACC|BCRE|BGRE|BOUT|CSTR|CFAI|CONTF|MEFF|PFMO|PFPA|PFGR"
)


class Control:
    """The solution and the subcases, from a deck's `source` or from their echo in a log."""

    def __init__(self, source: Source | None = None) -> None:
        self.solution = ""
        # SOL 600, 601 and 700 name the sequence that they stand for: SOL 601,129.
        self.subtype = ""
        self.eigensolvers: set[str] = set()
        self.has_executive = False
        self.begins_bulk = False
        self.restarts = False
        self.analysis_only = False
        self.subcases: list[Case] = []
        self.results: set[str] = set()
        self._above_subcases: Case = {}
        self._source = source

    def read(self, stream: Iterator[str]) -> str:
        """Read up to the bulk data, and return the part of it that was taken from the stream."""
        for text in stream:
            bulk = _BULK.search(text)
            for command in _COMMAND.finditer(text, 0, bulk.start() if bulk else len(text)):
                self._read_command(*map(str.upper, command.groups()))
            if bulk:
                self.begins_bulk = bool(bulk["begin"])
                return text[bulk.start() :]
        return ""

    @property
    def cases(self) -> list[Case]:
        """Each subcase with what it inherits. A deck without subcases is one case."""
        return [self._above_subcases | subcase for subcase in self.subcases or [{}]]

    def _read_command(self, name: str, describers: str, value: str, second: str) -> None:
        short = name[:4]
        if name in ("SOL", "CEND"):
            self.has_executive = True
            if name == "SOL":
                self.solution, self.subtype = value, second
        elif name == "DOMAINSOLVER" or (name == "PARAM" and second == "YES"):
            self.eigensolvers |= {value} & set(EIGENSOLVERS)
        elif describers.startswith("(FLU"):  # The cavity's modes are few, whatever their range.
            pass
        elif name == "RESTART":
            self.restarts = True
        elif name == "ANALYSIS" and not value:  # OptiStruct's switch to leave the design as it is.
            self.analysis_only = True
        elif len(name) >= 4 and "SUBCASE".startswith(name):
            self.subcases.append({})
            if self._source:
                self._source.check_room(self.subcases, "subcases")
        elif short in _SETTINGS and not name.startswith("NLSTR"):
            (self.subcases[-1] if self.subcases else self._above_subcases)[short] = value
        elif value not in ("NONE", "NO") and (kind := _RESULTS.match(_SYNONYMS.get(short, name))):
            self.results.add(kind[0])
