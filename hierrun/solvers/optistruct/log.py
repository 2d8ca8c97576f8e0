"""OptiStruct's .out file."""

import re
from collections import Counter

from hierrun.solvers.dates import timestamp
from hierrun.solvers.deck import Parameters, joined
from hierrun.solvers.logs import Outcome, last, last_count, last_number, seconds
from hierrun.solvers.nastran.cards import mesh_parameters

# By how the heading of a summary of subcases begins.
_ANALYSES = {
    "Static": "static",
    "Frequency": "modal",
    "Buckling": "buckling",
    "Nonlinear Static": "nonlinear_static",
    "Nonlinear Quasi-Static": "nonlinear_static",
    "Direct Frequency Response": "frequency_response",
    "Modal Frequency Response": "frequency_response",
    "Direct Transient": "transient",
    "Modal Transient": "transient",
}


def read_logs(logs: dict[str, str]) -> Outcome:
    text = logs.get(".out", "")
    elapsed = seconds(last(r"\n *ELAPSED TIME +([\d:]+)", text))
    failed = "PROGRAM STOPPED" in text or "A fatal error has" in text
    threads = last_number(r"Number of (?:CPU processors|[Tt]hreads[ \w]{0,20}) *: *(\d+)", text)
    processes = last_number(r"Number of MPI [Pp]rocesses *: *(\d+)", text)
    return Outcome(
        state="failed" if failed else None if elapsed is None else "completed",
        runtime_s=elapsed,
        cpus=threads and threads * (processes or 1),
        memory_bytes=last_number(r"MAXIMUM MEMORY USED +(\d+) MB", text, 2**20),
        disk_bytes=last_number(r"MAXIMUM DISK SPACE USED +(\d+) MB", text, 2**20),
        started=timestamp(last(r"EXECUTION STARTED +(.*)", text)),
        parameters=_parameters(text),
    )


def _parameters(text: str) -> Parameters:
    listed = re.findall(r"\n +([A-Z]\w+) +Elements *: *(\d{1,12})", text)
    entries = Counter({name: int(count) for name, count in listed})
    entries["GRID"] = last_count(r"Total # of Grids(?! \(Fl)[^:\n]*: *(\d+)", text) or 0
    mesh = mesh_parameters(entries)
    headings = re.findall(r"\n +([A-Z][\w -]{0,40}?) Subcase Summary", text)
    kinds = [_ANALYSES.get(heading) for heading in headings]
    # The static subcase of a buckling run is part of it.
    kinds = [kind for kind in kinds if kind != "static" or "buckling" not in kinds]
    is_plain = re.search(r"Run Type *: *Analysis Only", text)
    return mesh | {
        "elements": mesh["elements"] or last_count(r"Total # of Elements[^:\n]*: *(\d+)", text),
        "analysis": joined(kinds) if all(kinds) else None,
        "optimisation": "none" if is_plain else None,
    }
