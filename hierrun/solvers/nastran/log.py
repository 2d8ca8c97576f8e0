"""Nastran's execution summary (.f04), printed output (.f06) and .log, of which any may be left."""

import re
from datetime import datetime

from hierrun.solvers.dates import start_and_span, timestamp
from hierrun.solvers.logs import Outcome, last_file, last_number, seconds
from hierrun.solvers.nastran.logged_model import echoed_control, logged_parameters

# The time of day, the elapsed time, four numbers, then the subDMAP, its line and the module.
_MODULE = re.compile(r"\n ?(\d\d:\d\d:\d\d) +(\d+:\d\d(?::\d\d)?) +(?:[-\d.]++ ++){4}(.*)")
# A run that goes well leaves through its solution sequence, not through one of these.
_EARLY_EXITS = ("IFP", "ERR", "PHASE", "PREFACE")
_FATAL = re.compile(r"(?:\*\*\* |\n +)(?:USER|SYSTEM) FATAL|NSEXIT: EXIT\([1-9]")
# The launcher times the job: by itself, with the shell's `time`, or with GNU time.
_TIMED = r"\nReal: +([\d.]+) seconds|\nreal\s+(?:(\d+)m)?([\d.:]+)|system ([\d:.]+)elapsed"
# The command line, a NASTRAN statement, or a setting alone. Advice and release notes are neither.
_SETTING = r"(?i)\n *(?:(?:Cmd Line:|\S*nast\S* ).*?[ ,]|nastran +)?(?:{}) ?= ?'?(\d+)"
_RESTART = "It is a restart, so its runtime leaves out what an earlier run had solved."


def read_logs(logs: dict[str, str]) -> Outcome:
    summary, printed, log = (logs.get(ending, "") for ending in (".f04", ".f06", ".log"))
    log = log[max(log.rfind("Control File:"), 0) :]  # A script may add each run to one .log.
    everything = summary + printed + log
    modules = _MODULE.findall(summary)
    exits = [place for *_, place in modules if re.search(r"\bEXIT\b", place)]
    finished = exits or "END OF JOB" in everything or "NSEXIT" in everything
    failed = _FATAL.search(everything) or (exits and exits[-1].startswith(_EARLY_EXITS))
    stamps = re.findall(r"(?i)\n.{0,20}Nastran (?:started|finished) +(.*)", log)
    launched, span = start_and_span(stamps[:2])
    times = (_timed(log), seconds(modules[-1][1]) if modules else None, span or None)
    runtime = next((time for time in times if time is not None), None)
    control = echoed_control(printed)
    return Outcome(
        state="failed" if failed else "completed" if finished else None,
        runtime_s=runtime if finished or failed else None,
        cpus=_cores(log + summary + printed.partition("E C H O")[2][:5000]),
        memory_bytes=_memory(summary),
        disk_bytes=_disk(summary),
        started=_first_module_time(summary, modules[0][0] if modules else "") or launched,
        deck_name=last_file(r"\nJID='(.*)'", log),
        parameters=logged_parameters(control, printed, log, [place for *_, place in modules]),
        notes=(_RESTART,) if control.restarts else (),
    )


def _timed(log: str) -> float | None:
    found = re.findall(_TIMED, log)
    return seconds(":".join(filter(None, found[-1]))) if found else None


def _first_module_time(summary: str, clock: str) -> datetime | None:
    dates = re.findall(r"[A-Z]{3} +\d\d?, \d{4}", summary[: summary.find("S U M M A R Y")])
    return timestamp(f"{dates[-1]} {clock}") if dates else None


def _cores(text: str) -> float | None:
    threads = last_number(_SETTING.format(r"SMP|PARALLEL|SYSTEM\(107\)"), text)
    processes = last_number(_SETTING.format("DMP(?:ARALLEL)?"), text)
    if threads or processes:
        return (threads or 1) * (processes or 1)
    return last_number(r"Acquired (\d+) licenses for .{0,20}Nastran Parallel", text)


def _memory(summary: str) -> float | None:
    """The high-water mark of the sparse solvers. A word is 8 bytes in a 64-bit-integer build.

    Nastran fills a share of whatever `mem=` allows with its buffer pool. So the process's peak in
    the .log tells the allowance and not the need, as does a mark that is mostly that pool.
    """
    table = summary.partition("TOTAL MEMORY AND DISK USAGE")[2][:1000]
    word = 8 if re.search(r"\bi8\b|ILP64", summary) else 4
    unit = word if "(WORDS)" in table else 2**20
    mark = last_number(r"DAY_TIME.*\n\s*+([\d.]+) +\d\d:", table, unit)
    pool = last_number(r"BUFFER POOL AREA.{0,20}= +(\d+) +MB", summary, 2**20) or 0
    return mark if mark and mark > 2 * pool else None


def _disk(summary: str) -> float | None:
    """The high-water mark of the scratch files, which is the last amount in its table's row."""
    table = summary.partition("MAXIMUM DISK USAGE")[2].partition("***")[0][:1000]
    return last_number(r" ([\d.]+) +\d\d:\d\d:\d\d", table, 2**30 if "(GB)" in table else 2**20)
