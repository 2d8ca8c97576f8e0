"""What Nastran's logs say of the model, for a run whose deck is gone."""

import re
from collections import Counter

from hierrun.solvers.deck import Parameters
from hierrun.solvers.logs import last_count
from hierrun.solvers.nastran import solution
from hierrun.solvers.nastran.cards import mesh_parameters
from hierrun.solvers.nastran.control import Control

_ECHO = re.compile(r"(?:E X E C U T I V E|C A S E) +C O N T R O L +(?:D E C K +)?E C H O")
# Whatever follows the echo has a spaced heading, or is a message.
_END_OF_SECTION = re.compile(r"[A-Z] [A-Z] [A-Z] [A-Z] |\^\^\^|\*\*\*")
_SUMMARY = re.compile(r"M O D E L +S U M M A R Y(.*)")
# As MSC Nastran lists its entries, and as Simcenter Nastran and older versions do.
_ENTRY = re.compile(
    r"\n +(?:NUMBER OF )?([A-Z]\w+) +(?:(?:POINTS|ELEMENTS) *= *)?(\d{1,12}) *(?=\n)"
)
_LONGEST_SECTION = 100_000
# For a .log without an echo: the first of these that it, or the model summary, shows.
_CLUES = {
    "optimisation": r"Nastran (?:Design )?Optimi[sz]ation|\bDRESP1\b",
    "nonlinear_transient": r"\bTSTEPNL\b",
    "nonlinear_static": r"licenses? for .{0,20}Nastran .{0,12}Nonlinear|\bNL(?:PARM|STEP)\b",
    "frequency_response": r"(?i:frequency response)|\bFREQ[1-5]?\b",
    "transient": r"(?i:transient response)|\bTSTEP\b",
    "buckling": r"(?s)for linear statics.*for normal modes",
    "modal": r"for normal modes|Normal modes analysis",
    "static": r"for linear statics|(?i:static analysis completed)",
}
_PROGRESS = re.compile(r"\n *\d\d:\d\d:\d\d +(?!.*(?:INCLUDE|JID) file)(.*)")


def echoed_control(printed: str) -> Control:
    """The executive and case control, which the .f06 repeats with its lines numbered."""
    echo = "".join(_section(printed, heading.end()) for heading in _ECHO.finditer(printed))
    control = Control()
    control.read(iter([re.sub(r"\n[01].*|(\n) +\d+ ", r"\1", echo)]))
    return control


def logged_parameters(control: Control, printed: str, log: str, modules: list[str]) -> Parameters:
    """`modules` are the subDMAPs that the .f04 lists, each with its line and module."""
    entries = _entries(printed)
    found = mesh_parameters(entries) if entries else _grid_set(log)
    if entries and not any(name.startswith("BC") for name in entries):
        found["contacts"] = 0
    if control.solution:
        return found | solution.control_parameters(control, entries)
    # The first subDMAP to run is the solution sequence itself.
    sequences = (re.match(r"([A-Z]+) *\d+ ", place) for place in modules)
    sequence = next((match[1] for match in sequences if match), "")
    evidence = "\n".join([*_PROGRESS.findall(log), *entries])
    clues = (kind for kind, clue in _CLUES.items() if re.search(clue, evidence))
    return found | {"analysis": solution.named(sequence) or next(clues, None)}


def _entries(printed: str) -> Counter[str]:
    """The model summary's count of each card. A part superelement has a summary of its own."""
    parts = {
        match[1].strip(): _section(printed, match.end()) for match in _SUMMARY.finditer(printed)
    }
    counts: Counter[str] = Counter()
    for part in parts.values():
        counts.update({name: int(count) for name, count in _ENTRY.findall(part + "\n")})
    return counts


def _grid_set(log: str) -> Parameters:
    """The .log counts six degrees of freedom for each grid point, even for those of solids."""
    dofs = last_count(r"model generated +(\d+) degrees of freedom", log)
    return {"mesh_nodes": dofs // 6 or None, "dofs": dofs} if dofs else {}


def _section(text: str, start: int) -> str:
    end = _END_OF_SECTION.search(text, start, start + _LONGEST_SECTION)
    return text[start : end.start() if end else start + _LONGEST_SECTION]
