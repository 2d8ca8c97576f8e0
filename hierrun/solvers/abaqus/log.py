"""Abaqus's .log, .sta, .msg and .dat, of which any may have been kept."""

import math
import re
from datetime import datetime

from hierrun.solvers.abaqus import CALCULIX_BANNER, calculix
from hierrun.solvers.abaqus.logged_model import logged_parameters, printed_steps
from hierrun.solvers.dates import is_stamp, start_and_span, timestamp
from hierrun.solvers.logs import Outcome, last, last_number, seconds
from hierrun.solvers.numbers import real

_FAILED = re.compile(
    r"HAS NOT BEEN COMPLETED|exited with error|FATAL ERRORS|WITH +[1-9]\d* ERROR MESSAGES"
    r"|\n *[1-9]\d* +ERROR MESSAGES"
)
_COMPLETED = re.compile(r"COMPLETED SUCCESSFULLY|ANALYSIS HAS BEEN COMPLETED|JOB \S+ COMPLETED")
# "ELAPSED WALLCLOCK TIME" is that of one pass of the equation solver.
_WALLCLOCK = re.compile(r"\n *WALLCLOCK TIME \(SEC\) *= *(\S+)")
_BANNER_TIME = re.compile(r"DATE (\S+) +TIME (\S+)", re.I)
# The ranks are either those of each host, or all of them.
_LAYOUT = re.compile(
    r"\s(?:(\d{1,6}) HOSTS? +x +)?(\d{1,6}) MPI RANKS?(?: PER HOST)? +x +(\d{1,6}) THREAD"
)
_JOB = re.compile(r"\nAbaqus JOB \S+ *(?=\n)")
_UNREAD_TIMES = "The times in its .log are not understood, so its runtime is the solver's alone."
_DATA_CHECK = "It is only a data check, so it counts as a run that was cancelled."
_RESTART = "It is a restart, so its runtime leaves out the steps before it."


def read_logs(logs: dict[str, str]) -> Outcome:
    consoles = (logs.get(ending, "") for ending in (".log", ".out"))
    if console := next((text for text in consoles if re.search(CALCULIX_BANNER, text)), None):
        return calculix.read_console(console)
    others = "".join(logs.get(ending, "") for ending in (".dat", ".msg", ".sta"))
    banners = (timestamp(" ".join(found)) for found in _BANNER_TIME.findall(others)[:1000])
    banner_time = min(filter(None, banners), default=None)
    log = _latest_attempt(logs.get(".log") or logs.get(".out", ""), banner_time)
    everything, stamps = log + others, _stamps(log)
    failed, completed = _FAILED.search(everything), _COMPLETED.search(everything)
    started, span = start_and_span(stamps, banner_time)
    is_spanned = len(stamps) > 1 and bool(_FAILED.search(log) or _COMPLETED.search(log))
    runtime = seconds(str(span)) if is_spanned and span is not None else _summed_phases(logs)
    state = "failed" if failed else "completed" if completed else None
    is_check = state == "completed" and _is_data_check(logs)
    notes = {
        _DATA_CHECK: is_check,
        _UNREAD_TIMES: is_spanned and span is None,
        _RESTART: min(printed_steps(logs), default=1) > 1,
    }
    return Outcome(
        state="cancelled" if is_check else state,
        runtime_s=runtime if failed or completed else None,
        cpus=_cores(everything),
        # Older versions give only estimates of their memory.
        memory_bytes=last_number(r"MEMORY PEAK \(GB\) *= *(\S+)", everything, 2**30),
        started=started or banner_time,
        run_name=last(r"\nAbaqus JOB (\S+)", log) or None if len(logs) == 1 else None,
        parameters=logged_parameters(logs, is_whole=state == "completed" and not is_check),
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def _is_data_check(logs: dict[str, str]) -> bool:
    """Whether the run ended with its data check. One that goes on writes a .sta, and says so."""
    _, checked, after = logs.get(".dat", "").rpartition("ANALYSIS DATACHECK COMPLETE")
    return bool(checked) and ".sta" not in logs and not _COMPLETED.search(after)


def _latest_attempt(log: str, banner_time: datetime | None) -> str:
    """The part of the .log that tells of the run that wrote the other logs, which began anew."""
    log = log[max((job.start() for job in _JOB.finditer(log)), default=0) :]
    started, span = start_and_span(_stamps(log), banner_time)
    # A job that is run again from a terminal writes no .log, and leaves the failed one there.
    is_older = started and banner_time and (banner_time - started).total_seconds() > (span or 0) + 1
    return "" if is_older and _FAILED.search(log) else log


def _stamps(log: str) -> list[str]:
    lines = re.findall(r"\n(?=.*\d[:.时時시] ?\d\d)(.{12,60})(?=\n|$)", log)
    return list(filter(is_stamp, lines[:1000] + lines[1000:][-1000:]))


def _summed_phases(logs: dict[str, str]) -> float | None:
    """The time of input processing plus that of the analysis."""
    dat, msg, sta = (_WALLCLOCK.findall(logs.get(end, "")) for end in (".dat", ".msg", ".sta"))
    analysis = dat[1:] or msg or sta
    if not analysis and (".sta" in logs or ".msg" in logs):
        return None
    phases = dat[:1] + analysis[-1:]
    return seconds(str(sum(real(phase) or 0 for phase in phases))) if phases else None


def _cores(text: str) -> float | None:
    if layouts := _LAYOUT.findall(text):
        return math.prod(int(count or 1) for count in layouts[-1]) or None
    return last_number(r"(?i)(?:USING|WITH) +(\d+) (?:PROCESSORS|THREADS)", text)
