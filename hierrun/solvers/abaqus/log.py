"""Abaqus's .log, .sta, .msg and .dat, of which any may have been kept."""

import re

from hierrun.solvers.abaqus import calculix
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
_JOB = re.compile(r"\nAbaqus JOB \S+ *(?=\n)")
_UNREAD_TIMES = "The times in its .log are not understood, so its runtime is the solver's alone."
_RESTART = "It is a restart, so its runtime leaves out the steps before it."


def read_logs(logs: dict[str, str]) -> Outcome:
    consoles = (logs.get(ending, "") for ending in (".log", ".out"))
    if console := next((text for text in consoles if re.search(calculix.BANNER, text)), None):
        return calculix.read_console(console)
    # A job that is run again may add to its .log, while its other logs begin anew.
    log = logs.get(".log") or logs.get(".out", "")
    log = log[max((job.start() for job in _JOB.finditer(log)), default=0) :]
    everything = log + "".join(logs.get(ending, "") for ending in (".dat", ".msg", ".sta"))
    failed, completed = _FAILED.search(everything), _COMPLETED.search(everything)
    banners = (timestamp(" ".join(found)) for found in _BANNER_TIME.findall(everything)[:1000])
    banner_time = min(filter(None, banners), default=None)
    stamps = [line for line in re.findall(r"\n(.{12,60})(?=\n|$)", log)[:5000] if is_stamp(line)]
    started, span = start_and_span(stamps, banner_time)
    is_spanned = len(stamps) > 1 and bool(_FAILED.search(log) or _COMPLETED.search(log))
    runtime = seconds(str(span)) if is_spanned and span is not None else _summed_phases(logs)
    notes = {
        _UNREAD_TIMES: is_spanned and span is None,
        _RESTART: min(printed_steps(logs), default=1) > 1,
    }
    return Outcome(
        state="failed" if failed else "completed" if completed else None,
        runtime_s=runtime if failed or completed else None,
        cpus=_cores(everything),
        # Older versions give only estimates of their memory.
        memory_bytes=last_number(r"MEMORY PEAK \(GB\) *= *(\S+)", everything, 2**30),
        started=started or banner_time,
        run_name=last(r"\nAbaqus JOB (\S+)", log) or None if len(logs) == 1 else None,
        parameters=logged_parameters(logs, is_whole=bool(completed and not failed)),
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def _summed_phases(logs: dict[str, str]) -> float | None:
    """The time of input processing plus that of the analysis."""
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
