"""The messag or mes0000 file, d3hsp, and copies of the console. Only d3hsp gives the size."""

import itertools
import re
from datetime import datetime

from hierrun.solvers.dates import timestamp
from hierrun.solvers.deck import Parameters
from hierrun.solvers.limits import LOG_END_BYTES
from hierrun.solvers.logs import Outcome, last, last_file, last_number, seconds
from hierrun.solvers.lsdyna import ERROR_END, NORMAL_END
from hierrun.solvers.numbers import integer, positive, real, steps_in

STOPPED_BY_A_LIMIT = r"\*\*\* termination due to .*(?:mass|energy|time ?step|out-of-range)"

_START = re.compile(r"\n *Date: (\d\d)/(\d\d)/(\d{4}) +Time: ([\d:]{8})")
# A cycle's number and its step.
_CYCLE = re.compile(r"\n *+(\d{1,12}) t +\S+ dt +(\S+) ")
_REACHED_END = "*** termination time reached ***"
_WORDS = {"": 1, "K": 1e3, "M": 1e6, "G": 1e9}
_IMPLICIT = {
    "BEGIN implicit statics": "nonlinear_static",
    "BEGIN implicit dynamics": "transient",
    "BEGIN buckling": "buckling",
    "will perform a thermal only": "heat_transfer",
}


def read_logs(logs: dict[str, str]) -> Outcome:
    # Where logs tell of one thing, the last is believed, so the long and gappy d3hsp goes first.
    texts = [logs[ending] for ending in sorted(logs, key=lambda ending: "d3hsp" not in ending)]
    runs = [run for text in texts for run in _runs(text)]
    own = (run for ending, text in logs.items() if _is_own(ending, logs) for run in _runs(text))
    started = max(filter(None, (start for start, _ in own)), default=None)
    text = "".join(part for start, part in runs if _is_same_start(start, started))
    notes = []
    if any(not _is_same_start(start, started) for start, _ in runs):
        notes.append("Logs of another run lie in the same files or folder, and were left out.")
    if is_restart := _is_restart(text):
        notes.append("It is a restart, so its runtime covers only a part of the analysis.")
    state = _state(text)
    processes = last_number(r"(?:using|execution with) +(\d+) (?:MPP )?proc", text) or 1
    threads = last_number(r" (\d+) SMP thread", text) or last_number(r"CPU's +(\d+)", text)
    return Outcome(
        state=state,
        runtime_s=seconds(last(r"\n *Elapsed time +(\d+) second", text)) if state else None,
        cpus=processes * (threads or 1) if threads or processes > 1 else None,
        memory_bytes=_memory(text, processes) if state else None,
        started=started,
        cycles=last_number(r"Problem cycle += +(\d+)", text),
        deck_name=deck_name(text),
        parameters=_size(text) | ({} if is_restart else _solution(text)),
        notes=tuple(notes),
    )


def _is_own(ending: str, logs: dict[str, str]) -> bool:
    """A console's copy is handed the folder's d3hsp too, which may be that of a later run."""
    return "d3hsp" not in ending or not any(
        each.endswith((".out", ".log", ".txt")) for each in logs
    )


def _runs(text: str) -> list[tuple[datetime | None, str]]:
    """The start and the text of each run in a file, since a script may append to its log."""
    starts = list(_START.finditer(text))
    edges = itertools.pairwise([0, *(start.start() for start in starts[1:]), len(text)])
    times = [timestamp(start.expand(r"\3-\1-\2 \4")) for start in starts] or [None]
    return [(time, text[begin:end]) for time, (begin, end) in zip(times, edges, strict=True)]


def _is_same_start(one: datetime | None, other: datetime | None) -> bool:
    # A run's files are not all opened within the same second.
    return one is None or other is None or abs((one - other).total_seconds()) <= 5


def _state(text: str) -> str | None:
    """A run that is stopped by hand, or by a limit on its errors, also ends "normally"."""
    if re.search(ERROR_END, text):
        return "failed"
    if not re.search(NORMAL_END, text):
        return None
    cause = last(r"(\*\*\* termination due to .*)", text)
    if re.match(STOPPED_BY_A_LIMIT, cause):
        return "failed"
    return "cancelled" if re.search(r"switch|sw1", cause) else "completed"


def _is_restart(text: str) -> bool:
    first = _CYCLE.search(text, 0, LOG_END_BYTES // 2)
    is_asked_for = re.search(r"(?i)\sr=\S*(?:d3dump|d3full|runrsf)", text[: LOG_END_BYTES // 100])
    return bool(is_asked_for or (first and int(first[1]) > 1 and "initial kinetic" not in text))


def _memory(text: str, processes: float) -> float | None:
    """The closing report counts words: in all for SMP, and for the average process for MPP."""
    shared = re.findall(r"complete solution.{0,80}\n.{0,80}\n *Total: *(\d+) ?([KMG]?)", text)
    spread = re.findall(r"Total allocated memory *\n.*\n.*\n *Average +(\d+) ?([KMG]?)", text)
    if not (reports := spread or shared):
        return None
    count, prefix = reports[-1]
    word_bytes = 4 if "Single precision" in text else 8
    return positive(
        (integer(count) or 0) * _WORDS[prefix] * word_bytes * (processes if spread else 1)
    )


def deck_name(text: str) -> str | None:
    """From the command line if it is there, since the line `Input file` cuts a long path."""
    typed = last_file(r"Command line options:.*?\b[iI]=(.+)", text)
    return typed or last_file(r"\n *Input file: (.+)", text)


def _size(text: str) -> Parameters:
    def count(label: str) -> int | None:
        return integer(last(rf"{label}[ .]*+(\d+)", text))

    nodes = count(r"number of nodal(?:\+scalar)? points")
    if not nodes:
        return {}
    solids, thick_shells, shells, beams = (
        count(f"number of {kind} elements") or 0
        for kind in ("solid", "thick shell", "shell", "beam")
    )
    others = (
        count(rf"total # of \*ELEMENT_{kind}") or 0 for kind in ("DISCRETE", "SEATBELT", "SPH")
    )
    elements = solids + thick_shells + shells + beams + sum(others)
    return {
        "mesh_nodes": nodes,
        "elements": elements,
        "solid_share": round((solids + thick_shells) / elements, 4) if elements else None,
        "contacts": count(r"total # of \*CONTACT_option"),
    }


def _solution(text: str) -> Parameters:
    """What was asked for. The time at which a run ended tells that only if it got to its end."""
    end_time = last_number(r"\n *termination time\.\.[ .]*+(\S+)", text)
    if end_time is None and _REACHED_END in text:
        end_time = last_number(r"Problem time += +(\S+)", text)
    implicit = next((kind for sign, kind in _IMPLICIT.items() if sign in text), None)
    if implicit or not (step := _first_step(text)):
        return {"analysis": implicit, "simulated_time": end_time}
    scaled_step = real(last(r"mass scaled solution[^\n.]{0,20}+[ .]*+(\S+)", text))
    return {
        "analysis": "explicit",
        "simulated_time": end_time,
        "estimated_cycles": steps_in(end_time, step),
        "mass_scaling": None if scaled_step is None else scaled_step != 0,
    }


def _first_step(text: str) -> float | None:
    """The step of the undeformed mesh. A deck may start far below it, and work up within a line."""
    rows = itertools.islice(_CYCLE.finditer(text), 10)
    steps = {row[1]: real(row[2]) or 0 for row in rows}
    return max(list(steps.values())[:2], default=None)
