"""Abaqus's .log, .sta, .msg and .dat, of which any may have been kept."""

import re
from datetime import datetime

from hierrun.solvers.logs import Outcome, last, last_number, seconds, timestamp
from hierrun.solvers.numbers import real

_FAILED = re.compile(
    r"HAS NOT BEEN COMPLETED|exited with error|FATAL ERRORS|WITH +[1-9]\d* ERROR MESSAGES"
    r"|\n *[1-9]\d* +ERROR MESSAGES"
)
_COMPLETED = re.compile(r"COMPLETED SUCCESSFULLY|ANALYSIS HAS BEEN COMPLETED|JOB \S+ COMPLETED")
# "ELAPSED WALLCLOCK TIME" is that of one pass of the equation solver.
_WALLCLOCK = re.compile(r"\n *WALLCLOCK TIME \(SEC\) *= *(\S+)")
_BANNER_TIME = re.compile(r"DATE (\S+) +TIME (\S+)", re.I)


def read_logs(logs: dict[str, str]) -> Outcome:
    everything = "".join(logs.values())
    failed, completed = _FAILED.search(everything), _COMPLETED.search(everything)
    stamps = _time_stamps(logs.get(".log", ""))
    banners = (timestamp(" ".join(found)) for found in _BANNER_TIME.findall(everything)[:1000])
    return Outcome(
        state="failed" if failed else "completed" if completed else None,
        runtime_s=_runtime(logs, stamps) if failed or completed else None,
        cpus=_cores(everything),
        # Older versions give only estimates of their memory.
        memory_bytes=last_number(r"MEMORY PEAK \(GB\) *= *(\S+)", everything, 2**30),
        started=stamps[0] if stamps else min(filter(None, banners), default=None),
        run_name=last(r"\nAbaqus JOB (\S+)", logs.get(".log", "")) or None,
    )


def _time_stamps(log: str) -> list[datetime]:
    lines = re.findall(r"\n(.{0,30}\d:\d\d:\d\d.{0,12})(?=\n|$)", log)
    return list(filter(None, map(timestamp, lines[:1000])))


def _runtime(logs: dict[str, str], stamps: list[datetime]) -> float | None:
    """The whole job's time: the span of the .log, or else input processing plus analysis."""
    log = logs.get(".log", "")
    if len(stamps) > 1 and (_FAILED.search(log) or _COMPLETED.search(log)):
        return seconds(str((stamps[-1] - stamps[0]).total_seconds()))
    dat, msg, sta = (_WALLCLOCK.findall(logs.get(end, "")) for end in (".dat", ".msg", ".sta"))
    analysis = dat[1:] or msg or sta
    if not analysis and (".sta" in logs or ".msg" in logs):
        return None
    phases = dat[:1] + analysis[-1:]
    return seconds(str(sum(real(phase) or 0 for phase in phases))) if phases else None


def _cores(text: str) -> float | None:
    ranks = last_number(r" (\d+) MPI RANKS? +x", text)
    threads = last_number(r"MPI RANKS? +x +(\d+) THREAD", text)
    if ranks and threads:
        return ranks * threads
    return last_number(r"(?i)(?:USING|WITH) +(\d+) (?:PROCESSORS|THREADS)", text)
