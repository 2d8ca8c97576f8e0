"""Nastran's execution summary (.f04), with its printed output (.f06) and .log if they are there."""

import re

from hierrun.solvers.logs import Outcome, last, last_number, seconds, timestamp

# The time of day, the elapsed time, four numbers, then the subDMAP, its line and the module.
_MODULE = re.compile(r"\n ?(\d\d:\d\d:\d\d) +(\d+:\d\d(?::\d\d)?) +(?:[-\d.]++ ++){4}(.*)")
# A run that goes well leaves through its solution sequence, not through one of these.
_EARLY_EXITS = ("IFP", "ERR", "PHASE", "PREFACE")


def read_logs(logs: dict[str, str]) -> Outcome:
    summary, everything = logs.get(".f04", ""), "".join(logs.values())
    modules = _MODULE.findall(summary)
    exits = [place for *_, place in modules if re.search(r"\bEXIT\b", place)]
    fatal = re.search(r"\*\*\* (?:USER|SYSTEM) FATAL|NSEXIT: EXIT\([1-9]", everything)
    finished = exits or "END OF JOB" in everything or "NSEXIT" in everything
    failed = fatal or (exits and exits[-1].startswith(_EARLY_EXITS))
    elapsed = modules[-1][1] if modules else last(r"Real: +([\d.]+) seconds", everything)
    dates = re.findall(r"[A-Z]{3} +\d\d?, \d{4}", summary[: summary.find("S U M M A R Y")])
    return Outcome(
        state="failed" if failed else "completed" if finished else None,
        runtime_s=seconds(elapsed) if finished or failed else None,
        cpus=_cores(everything),
        memory_bytes=_memory(summary),
        started=timestamp(f"{dates[-1]} {modules[0][0]}") if dates and modules else None,
    )


def _cores(text: str) -> float | None:
    threads = last_number(r"\b(?:SMP|PARALLEL|smp|parallel) ?= ?(\d+)", text)
    processes = last_number(r"\b(?:DMP|dmp)(?:ARALLEL|arallel)? ?= ?(\d+)", text)
    return (threads or 1) * (processes or 1) if threads or processes else None


def _memory(summary: str) -> float | None:
    """The high-water mark of the sparse solvers. A word is 8 bytes in a 64-bit-integer build."""
    table = summary.partition("TOTAL MEMORY AND DISK USAGE")[2][:1000]
    word = 8 if re.search(r"\bi8\b|ILP64", summary) else 4
    unit = word if "(WORDS)" in table else 2**20
    return last_number(r"DAY_TIME.*\n\s*+([\d.]+) +\d\d:", table, unit)
