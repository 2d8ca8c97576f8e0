"""What a Nastran or OptiStruct deck solves for, and in how many steps."""

import re
from collections import Counter
from collections.abc import Callable

from hierrun.solvers.deck import Parameters, joined
from hierrun.solvers.nastran.bulk import Bulk
from hierrun.solvers.nastran.control import Case, Control
from hierrun.solvers.numbers import at, integer, positive, total

# Matched at the start of a SOL number or name, or of a subcase's ANALYSIS.
_ANALYSES = {
    "static": r"(?:1|24|101|114)$|SESTAT|STAT|CYCSTAT",
    "modal": r"(?:3|103|115)$|SEMODE|MODE|MODAL|CYCMODE",
    "buckling": r"(?:5|105|116)$|SEBUCK|BUCK|CYCBUCK",
    "nonlinear_static": r"(?:66|106|401|402|600|601)$|NLSTAT|NLGEOM",
    "complex_modal": r"(?:107|110)$|(?:SE)?[DM]CEIG",
    "frequency_response": r"(?:108|111|118)$|(?:SE)?[DM]FREQ|CYCFREQ|RANDOM",
    "transient": r"(?:109|112)$|(?:SE)?[DM]TRAN",
    "nonlinear_transient": r"(?:99|129)$|NLTRAN|IMPDYN",
    "static_aeroelastic": r"144$|AESTAT|SAERO",
    "flutter": r"145$|SEFLUT|FLUT",
    "dynamic_aeroelastic": r"146$|SEAERO",
    "heat_transfer": r"(?:153|159)$|NL[ST]CSH|(?:NL)?HEAT|HSTAT|HTRAN",
    "optimisation": r"200$|DESOPT",
    "explicit": r"70[01]$|EXPDYN|NLEXPL",
    "fatigue": r"FAT",
}
_WITHOUT_MODES = ("static", "nonlinear_static", "heat_transfer")
# The field that holds the number of modes, counting from the card's id.
_MODE_FIELDS = {"EIGRL": 3, "EIGRA": 3, "EIGR": 5, "EIGB": 5, "EIGC": 6, "CMSMETH": 3}
_DEFAULT_INCREMENTS = {"NLPARM": 10, "NLSTEP": 50}

# A card's name and fields, and how many cases select it.
_Selection = tuple[str, list[str], int]


def parameters(control: Control, bulk: Bulk) -> Parameters:
    analysis = _analysis(control, bulk)
    cases = control.cases
    nonlinear = _selected(cases, bulk, "NLPA", "NLPARM") + _selected(cases, bulk, "NLST", "NLSTEP")
    return {
        "analysis": analysis,
        "load_cases": len(control.subcases) or (1 if analysis else None),
        "modes": None if analysis in _WITHOUT_MODES else _modes(cases, bulk),
        "frequencies": _total(_frequencies, _selected(cases, bulk, "FREQ", "FREQ[1-5]?")),
        "time_steps": _total(_time_steps, _selected(cases, bulk, "TSTE", "TSTEP.*")),
        "increments": _total(_increments, nonlinear),
        "contacts": _contacts(bulk),
        "output_requests": len(control.results) if analysis or control.results else None,
    }


def of_subcases(control: Control, bulk: Bulk) -> str | None:
    kinds = [_of_case(case, bulk) for case in control.cases]
    # The static subcase of a buckling run is part of it, as in SOL 105.
    return joined(kind for kind in kinds if kind != "static" or "buckling" not in kinds)


def sol_200_design(bulk: Bulk) -> Parameters:
    by_element = any(bulk.counts[card] for card in ("TOPVAR", "TOMVAR", "BEADVAR", "DVTREL1"))
    return {
        "max_design_iterations": iteration_cap(bulk),
        "design_variables": None if by_element else bulk.counts["DESVAR"],
    }


def iteration_cap(bulk: Bulk) -> int | None:
    caps = [at(c, c.index("DESMAX") + 1) for c in bulk.cards["DOPTPRM"] if "DESMAX" in c]
    cap = integer(caps[-1]) if caps else None
    return cap if cap == 0 else positive(cap)


def _analysis(control: Control, bulk: Bulk) -> str | None:
    if control.solution in ("400", "NONLIN"):
        return of_subcases(control, bulk) or "nonlinear_static"
    if control.solution:
        return _named(control.solution) or f"sol_{control.solution.lower()[:16]}"
    return None if control.has_executive else of_subcases(control, bulk)


def _named(word: str) -> str | None:
    return next((kind for kind, names in _ANALYSES.items() if re.match(names, word)), None)


def _of_case(case: Case, bulk: Bulk) -> str | None:
    """The kind of a subcase, which without a SOL is worked out from what it selects."""
    nonlinear = "NLPA" in case or "NLST" in case
    if "CMSM" in case:
        return "component_mode_synthesis"
    if stated := _named(case.get("ANAL", "")):
        return "nonlinear_transient" if stated == "transient" and nonlinear else stated
    clues = {
        "frequency_response": "FREQ" in case,
        "nonlinear_transient": "TSTE" in case and (nonlinear or bulk.counts["TSTEPNL"] > 0),
        "transient": "TSTE" in case,
        "complex_modal": "CMET" in case,
        "buckling": "METH" in case and "STAT" in case,
        "modal": "METH" in case,
        "nonlinear_static": nonlinear,
        "static": "LOAD" in case or "TEMP" in case or "SPC" in case,
    }
    return next((kind for kind, found in clues.items() if found), None)


def _selected(cases: list[Case], bulk: Bulk, command: str, names: str) -> list[_Selection]:
    """The cards whose name fits `names`, and whose id a case gives to `command`."""
    uses = Counter(integer(case[command]) for case in cases if command in case)
    return [
        (name, card, times)
        for name in filter(re.compile(names).fullmatch, bulk.cards)
        for card in bulk.cards[name]
        if (times := uses[integer(at(card, 0))])
    ]


def _total(count_in: Callable[[str, list[str]], int | None], cards: list[_Selection]) -> int | None:
    counts = ((count_in(name, card), times) for name, card, times in cards)
    return total(None if count is None or count < 0 else count * times for count, times in counts)


def _modes(cases: list[Case], bulk: Bulk) -> int | None:
    """The most eigenvalues asked for. A card that gives only a frequency range has no number."""
    commands = {"METH": "EIG(?:R.?|B)", "CMET": "EIGC", "CMSM": "CMSMETH"}
    counts = (
        positive(integer(at(card, _MODE_FIELDS[name])))
        for command, names in commands.items()
        for name, card, _ in _selected(cases, bulk, command, names)
    )
    return max(filter(None, counts), default=None)


def _frequencies(name: str, card: list[str]) -> int | None:
    if name == "FREQ":
        return sum(map(bool, card[1:]))
    # FREQ3 to FREQ5 place their frequencies around modes that are yet to be found.
    return (integer(at(card, 3)) or 1) + 1 if name in ("FREQ1", "FREQ2") else None


def _time_steps(name: str, card: list[str]) -> int | None:
    counts = {"TSTEP": card[1::8], "TSTEP1": card[2::8], "TSTEPNL": card[1:2]}[name]
    return total(integer(count) for count in counts if count)


def _increments(name: str, card: list[str]) -> int | None:
    if name == "NLSTEP" and "FIXED" not in card:
        return None  # The solver adapts its steps as it goes.
    count = at(card, card.index("FIXED") + 1 if name == "NLSTEP" else 1)
    return integer(count) if count else _DEFAULT_INCREMENTS[name]


def _contacts(bulk: Bulk) -> int:
    pairs = bulk.counts["CONTACT"] + bulk.counts["BCONECT"] + bulk.counts["BCONP"]
    pairs += sum(sum(map(bool, card[1::8])) for card in bulk.cards["BCTSET"])
    tables = (card.count("SLAVE") + card.count("SECNDRY") for card in bulk.cards["BCTABLE"])
    pairs += max(tables, default=0)
    # Bodies without a table may all touch each other.
    return pairs or int(bulk.counts["BCBODY"] + bulk.counts["BCBODY1"] > 0)
