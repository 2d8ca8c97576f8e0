"""The starter's _0000.out and each engine run's _0001.out ..., or else the engine's console."""

import re

from hierrun.solvers.dates import timestamp
from hierrun.solvers.deck import Parameters
from hierrun.solvers.logs import Outcome, last, last_number, seconds
from hierrun.solvers.numbers import real, steps_in, total

# The engine prints NORMAL TERMINATION after any controlled stop, so its messages have to tell.
FAILED = re.compile(
    r"ERROR TERMINATION|ABNORMAL TERMINATION|\n *[1-9]\d* ERROR\(S\)|\n *\*\*+ *ERROR\b"
    r"|RUN KILLED|RUN STOPPED.*(?:ERROR|LIMIT|TIME STEP)"
)
_PLANNED_STOP = re.compile(r"RUN STOPPED.*SENSOR")
_ELAPSED = r"ELAPSED TIME[ .]*= *([\d.]+) s"
_COUNT = re.compile(r"\n +(NUMNOD|NUMEL\w+|NUMSPH|NINTER) *:.*[ .](\d{1,12}) *(?=\n)")
_STARTER = "_0000.out"


def read_logs(logs: dict[str, str]) -> Outcome | None:
    own = {ending: logs[ending] for ending in sorted(logs) if ending.startswith("_")}
    consoles = [text for text in logs.values() if " RESTART: " in text or "CYCLES" in text]
    engines = [text for ending, text in own.items() if ending != _STARTER] or consoles[:1]
    texts = [own[_STARTER], *engines] if _STARTER in own else engines
    if not texts:
        return None
    state = _state(texts, engines)
    numbers = [int(ending[1:5]) for ending in own if ending != _STARTER]
    is_partial = bool(numbers) and numbers[-1] > len(numbers)
    return Outcome(
        state=state,
        runtime_s=_runtime(texts) if state else None,
        cpus=_most(r"NUMBER OF HMPP PROCESSES +(\d+)", engines),
        memory_bytes=_most(r"TOTAL MEMORY USED[ .]*: *(\d+) MB", engines, 2**20),
        disk_bytes=_most(r"TOTAL DISK SPACE USED[ .]*: *(\d+) MB", engines, 2**20),
        started=timestamp(last(r"EXECUTION STARTED[ .]*: *(.*)", texts[0])),
        cycles=total(last_number(r"TOTAL NUMBER OF CYCLES *: *(\d+)", text) for text in engines),
        run_name=None if own else last(r"\n ROOT: *(\S+) +RESTART", texts[0]) or None,
        parameters=_mesh(own.get(_STARTER, "")) | _plan(engines),
        notes=("An earlier engine run's log is gone, so the runtime may be low.",) * is_partial,
    )


def _state(texts: list[str], engines: list[str]) -> str | None:
    if any(map(FAILED.search, texts)):
        return "failed"
    ending = engines[-1] if engines else ""
    if "USER BREAK" in ending and not _PLANNED_STOP.search(ending):
        return "cancelled"
    return "completed" if "NORMAL TERMINATION" in ending else None


def _runtime(texts: list[str]) -> float | None:
    """Starter and engine runs together, which recent versions add up themselves."""
    whole = seconds(last(r"STARTER\+ENGINE RUNTIME *= *([\d.]+)s", texts[-1]))
    summed = total(seconds(last(_ELAPSED, text)) for text in texts)
    return whole or (summed and round(summed, 2))


def _most(pattern: str, texts: list[str], unit: float = 1) -> float | None:
    return max(filter(None, (last_number(pattern, text, unit) for text in texts)), default=None)


def _mesh(starter: str) -> Parameters:
    counts = {name: int(count) for name, count in _COUNT.findall(starter)}
    nodes, contacts = counts.pop("NUMNOD", None), counts.pop("NINTER", None)
    # NUMELS8, NUMELS10 and their like are a part of NUMELS.
    elements = sum(count for name, count in counts.items() if not re.match(r"NUMELS\d", name))
    return {
        "mesh_nodes": nodes or None,
        "elements": elements or None,
        "solid_share": round(counts.get("NUMELS", 0) / elements, 4) if elements else None,
        "contacts": contacts,
    }


def _plan(engines: list[str]) -> Parameters:
    """The end time, and the cycles that it would take at the step of cycle 0."""
    if not engines:
        return {}
    end_time = last_number(r"\n +FINAL TIME[ .]* (\S+)", engines[-1])
    if "IMPLICIT" in engines[-1] or end_time is None:
        return {"simulated_time": end_time}
    first_step = real(last(r"MAS\.ERR.*\n +0 +\S+ +(\S+)", engines[0]))
    return {
        "analysis": "explicit",
        "simulated_time": end_time,
        "estimated_cycles": steps_in(end_time, first_step),
    }
