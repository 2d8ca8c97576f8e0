"""How a run went, and the tools with which each solver's logs are searched."""

import os
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path, PureWindowsPath

from hierrun.files.text import encoding_of
from hierrun.solvers.chunks import HEAD_BYTES
from hierrun.solvers.deck import Parameters
from hierrun.solvers.limits import LOG_END_BYTES
from hierrun.solvers.numbers import real

_LONGEST_RUN_S = 10 * 366 * 86_400


@dataclass(frozen=True)
class Outcome:
    """What the logs say of a run. An unfinished one has no state and no runtime."""

    state: str | None = None
    runtime_s: float | None = None
    cpus: float | None = None
    # The peaks, for the whole job.
    memory_bytes: float | None = None
    disk_bytes: float | None = None
    # On the clock of the machine that ran it. Logs name no time zone.
    started: datetime | None = None
    cycles: float | None = None
    # The deck's file name, where a log gives it.
    deck_name: str | None = None
    # The run's name, where a log that may have been saved under any name gives it.
    run_name: str | None = None
    # What the deck reader would have found, by its names and on its scale. These become features,
    # so nothing belongs here that was learnt by running, such as the increments that were needed.
    parameters: Parameters = field(default_factory=dict)
    # The program, where several share a solver's language.
    application: str | None = None
    # Sentences for the user, such as that the run was a restart.
    notes: tuple[str, ...] = ()

    @property
    def ended(self) -> datetime | None:
        if self.started is None or self.runtime_s is None:
            return None
        return self.started + timedelta(seconds=self.runtime_s)


def log_text(path: Path, end_bytes: int = LOG_END_BYTES) -> str:
    """The start and the end of a log, where the facts are. Its middle may run to gigabytes."""
    with path.open("rb") as file:
        data = file.read(end_bytes)
        size = os.fstat(file.fileno()).st_size
        file.seek(max(len(data), (size - end_bytes) // 4 * 4))
        data += file.read(end_bytes)
    text = data.decode(encoding_of(data[:HEAD_BYTES]), "replace").removeprefix("\ufeff")
    return "\n" + text.replace("\r\n", "\n").replace("\r", "\n")


def last(pattern: str, text: str) -> str:
    """The one group of the last match, or nothing."""
    found: list[str] = re.findall(pattern, text)
    return found[-1] if found else ""


def last_number(pattern: str, text: str, unit: float = 1) -> float | None:
    value = real(last(pattern, text))
    return value * unit if value and 0 < value < 1e12 else None


def last_file(pattern: str, text: str) -> str | None:
    """The name of the file at the last path that is stated, on whatever system."""
    return PureWindowsPath(last(pattern, text).strip()).name or None


def seconds(text: str) -> float | None:
    """A duration written as `41.95`, `0:06` or `01:02:03`, in seconds."""
    parts = [real(part) for part in reversed(text.split(":"))]
    if None in parts or len(parts) > 3:
        return None
    value = sum((part or 0) * 60**place for place, part in enumerate(parts))
    return float(value) if 0 <= value < _LONGEST_RUN_S else None


def last_count(pattern: str, text: str) -> int | None:
    value = last_number(pattern, text)
    return round(value) if value else None
