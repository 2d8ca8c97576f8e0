"""What a Nastran or OptiStruct deck solves for, and in how many steps."""

import re
from collections import Counter
from collections.abc import Callable

from hierrun.solvers.deck import Parameters, joined
from hierrun.solvers.nastran.bulk import Bulk
from hierrun.solvers.nastran.control import EIGENSOLVERS, Case, Control
from hierrun.solvers.numbers import at, integer, positive, real, total

# Matched at the start of a SOL number or name, or of a subcase's ANALYSIS.
_ANALYSES = {
    "static": r"(?:1|24|101|114)$|SESTAT|STAT|CYCSTAT",
    "modal": r"(?:3|103|115)$|SEMODE|MODE|MODAL|CYCMODE",
    "buckling": r"(?:5|105|116)$|SEBUCK|BUCK|CYCBUCK",
    "nonlinear_static": r"(?:66|106|401|402|600|601)$|NLSTAT|NLGEOM",
    "complex_modal": r"(?:107|110)$|(?:SE)?[DM]CEIG",
    "frequency_response": r"(?:108|111|118)$|(?:SE)?[DM]FREQ|CYCFREQ|RANDOM",
    "transient": r"(?:109|112)$|(?:SE)?[DM]TRAN|TRANS|DYNAM",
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
# The field that holds the top of the range, in Hz.
_FREQUENCY_FIELDS = {"EIGRL": 2, "EIGRA": 2, "EIGR": 3, "CMSMETH": 2}
_DEFAULT_INCREMENTS = {"NLPARM": 10, "NLSTEP": 50}

# A card's name and fields, and how many cases select it.
_Selection = tuple[str, list[str], int]


def parameters(control: Control, bulk: Bulk) -> Parameters:
    found, cases = control_parameters(control, bulk.counts), control.cases
    nonlinear = _selected(cases, bulk, "NLPA", "NLPARM") + _selected(cases, bulk, "NLST", "NLSTEP")
    extractions = [] if found["analysis"] in _WITHOUT_MODES else _extractions(cases, bulk)
    # A buckling run's range is one of load factors.
    dynamic = [case for case in cases if _of_case(case, bulk.counts) != "buckling"]
    vibrations = _extractions(dynamic, bulk) if extractions else []
    vibrations = [] if found["analysis"] == "buckling" else vibrations
    return found | {
        "modes": _most(integer, _MODE_FIELDS, extractions),
        "max_frequency": _most(real, _FREQUENCY_FIELDS, vibrations),
        "eigensolver": _eigensolver(control, bulk, vibrations),
        "frequencies": _total(_frequencies, _selected(cases, bulk, "FREQ", "FREQ[1-5]?")),
        "time_steps": _total(_time_steps, _selected(cases, bulk, "TSTE", "TSTEP.*")),
        "increments": _total(_increments, nonlinear),
        "contacts": _contacts(bulk),
    }


def control_parameters(control: Control, counts: Counter[str]) -> Parameters:
    """What the executive and case control say, given the count of each bulk card."""
    analysis = _analysis(control, counts)
    return {
        "analysis": analysis,
        "load_cases": len(control.subcases) or (1 if analysis else None),
        "output_requests": len(control.results) if analysis or control.results else None,
    }


def of_subcases(control: Control, counts: Counter[str]) -> str | None:
    kinds = [_of_case(case, counts) for case in control.cases]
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


def named(word: str) -> str | None:
    """The kind of analysis that a SOL's number or name, or a subcase's ANALYSIS, stands for."""
    return next((kind for kind, names in _ANALYSES.items() if re.match(names, word)), None)


def _analysis(control: Control, counts: Counter[str]) -> str | None:
    if control.solution in ("400", "NONLIN"):
        return of_subcases(control, counts) or "nonlinear_static"
    if control.solution in ("401", "402"):
        kinds = (named(case.get("ANAL", "")) or "static" for case in control.cases)
        return joined(f"nonlinear_{k}" if k in ("static", "transient") else k for k in kinds)
    if control.solution in ("600", "601") and (stood_for := named(control.subtype)):
        return stood_for
    if control.solution:
        return named(control.solution) or f"sol_{control.solution.lower()[:16]}"
    return None if control.has_executive else of_subcases(control, counts)


def _of_case(case: Case, counts: Counter[str]) -> str | None:
    """The kind of a subcase, which without a SOL is worked out from what it selects."""
    nonlinear = "NLPA" in case or "NLST" in case
    if "CMSM" in case:
        return "component_mode_synthesis"
    if stated := named(case.get("ANAL", "")):
        return "nonlinear_transient" if stated == "transient" and nonlinear else stated
    clues = {
        "frequency_response": "FREQ" in case,
        "nonlinear_transient": "TSTE" in case and (nonlinear or counts["TSTEPNL"] > 0),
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


def _extractions(cases: list[Case], bulk: Bulk) -> list[_Selection]:
    """The cards that ask for eigenvalues."""
    commands = {"METH": "EIG(?:R.?|B)", "CMET": "EIGC", "CMSM": "CMSMETH"}
    return [card for each in commands.items() for card in _selected(cases, bulk, *each)]


def _most(
    number: Callable[[str], float | None], positions: dict[str, int], cards: list[_Selection]
) -> float | None:
    """The largest value of a field, which each kind of card has in its own position."""
    given = (at(card, positions[name]) for name, card, _ in cards if name in positions)
    return max(filter(None, map(positive, map(number, given))), default=None)


def _eigensolver(control: Control, bulk: Bulk, cards: list[_Selection]) -> str | None:
    switched = {at(card, 0) for card in bulk.cards["PARAM"] if at(card, 1) == "YES"}
    chosen = [name for name in EIGENSOLVERS if name in switched | control.eigensolvers]
    methods = (
        {"EIGRL": "LAN", "EIGRA": "AMSES", "EIGR": at(card, 1), "CMSMETH": at(card, 5)}.get(name)
        for name, card, _ in cards
    )
    names = filter(None, (chosen[:1] or methods) if cards else ())
    return joined("lanczos" if name.startswith("LAN") else name.lower()[:8] for name in names)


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
