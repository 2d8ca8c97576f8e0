"""The design problem of an OptiStruct deck."""

import itertools
import re
from collections import Counter

from hierrun.solvers.deck import Parameters, joined, only
from hierrun.solvers.nastran.bulk import Bulk
from hierrun.solvers.nastran.cards import DIRECTIVE, ELEMENTS, fields
from hierrun.solvers.nastran.control import Control
from hierrun.solvers.nastran.solution import iteration_cap
from hierrun.solvers.numbers import at, integer
from hierrun.solvers.source import Source

_KINDS = {
    "topology": ("DTPL",),
    "topography": ("DTPG",),
    "size": ("DVPREL1", "DVPREL2", "DVCREL1", "DVCREL2", "DVMREL1", "DVMREL2"),
    "free_size": ("DSIZE",),
    "shape": ("DVGRID",),
    "free_shape": ("DSHAPE",),
}
_OBJECTIVES = {"DESO", "MINM", "MAXM"}
_ELEMENT = re.compile(rf"\n(?:{'|'.join(ELEMENTS)})(?![A-Z0-9]).*", re.I)


def design_parameters(source: Source, control: Control, bulk: Bulk) -> Parameters:
    kind = joined(kind for kind, cards in _KINDS.items() if any(bulk.counts[c] for c in cards))
    kind = kind or ("size" if bulk.counts["DESVAR"] else None)
    if kind is None or control.analysis_only:
        counts = ("max_design_iterations", "design_variables", "design_constraints")
        plain: Parameters = {"optimisation": "none", **dict.fromkeys(counts, 0)}
        # An objective without known variables is an optimisation of some other kind.
        has_objective = any(_OBJECTIVES & set(case) for case in control.cases)
        return only(plain) if has_objective and not control.analysis_only else plain
    return {
        "optimisation": kind,
        "max_design_iterations": iteration_cap(bulk),
        "design_variables": _variables(source, bulk),
        "design_constraints": bulk.counts["DCONSTR"],
    }


def _variables(source: Source, bulk: Bulk) -> int | None:
    """DESVAR cards, and the elements of the design space. The solver makes up the other kinds."""
    spaces = bulk.cards["DTPL"] + bulk.cards["DSIZE"]
    if bulk.counts["DTPG"] or bulk.counts["DSHAPE"]:
        return None
    if not spaces:
        return bulk.counts["DESVAR"]
    listed = [_properties(card) for card in spaces]
    if not all(listed):
        return None
    by_property = _elements_by_property(source)
    elements = sum(by_property[number] for number in set().union(*listed))
    return elements + bulk.counts["DESVAR"] if elements else None


def _properties(card: list[str]) -> set[int | None]:
    """The property ids, which run up to the first keyword. Sets and stacks are not followed."""
    if not at(card, 1).startswith("P") or "THRU" in card:
        return set()
    return set(map(integer, itertools.takewhile(str.isdigit, filter(None, card[2:]))))


def _elements_by_property(source: Source) -> Counter[int | None]:
    """Count each property's elements, in a second pass that only a design space costs."""
    counts: Counter[int | None] = Counter()
    for text in source.text(DIRECTIVE):
        counts.update(integer(at(fields(line), 1)) for line in _ELEMENT.findall(text))
        source.check_room(counts, "properties")
    return counts
