"""The starter's _0000.out, and an _0001.out, _0002.out ... for each engine run."""

import re

from hierrun.solvers.logs import Outcome, last, last_number, seconds, timestamp
from hierrun.solvers.numbers import total

_FAILED = re.compile(r"ERROR TERMINATION|ABNORMAL TERMINATION|\n *[1-9]\d* ERROR\(S\)")
_ELAPSED = r"ELAPSED TIME[ .]*= *([\d.]+) s"


def read_logs(logs: dict[str, str]) -> Outcome:
    texts = [logs[ending] for ending in sorted(logs)]
    engines = [text for ending, text in sorted(logs.items()) if ending != "_0000.out"]
    state = _state(texts, engines)
    cores = (last_number(r"NUMBER OF HMPP PROCESSES +(\d+)", text) for text in engines)
    memory = (last_number(r"TOTAL MEMORY USED[ .]*: *(\d+) MB", t, 2**20) for t in engines)
    return Outcome(
        state=state,
        runtime_s=_runtime(texts) if state else None,
        cpus=max(filter(None, cores), default=None),
        memory_bytes=max(filter(None, memory), default=None),
        started=timestamp(last(r"EXECUTION STARTED[ .]*: *(.*)", texts[0])),
        cycles=total(last_number(r"TOTAL NUMBER OF CYCLES *: *(\d+)", text) for text in engines),
    )


def _state(texts: list[str], engines: list[str]) -> str | None:
    if any(map(_FAILED.search, texts)):
        return "failed"
    if engines and "USER BREAK" in engines[-1]:
        return "cancelled"
    return "completed" if engines and "NORMAL TERMINATION" in engines[-1] else None


def _runtime(texts: list[str]) -> float | None:
    """Starter and engine runs together, which recent versions add up themselves."""
    whole = seconds(last(r"STARTER\+ENGINE RUNTIME *= *([\d.]+)s", texts[-1]))
    summed = total(seconds(last(_ELAPSED, text)) for text in texts)
    return whole or (summed and round(summed, 2))
