"""What was read, and what was not."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


_SHOWN = 8
_SHOWN_IN_FOLDER = 20


@dataclass(frozen=True)
class Heading:
    """A table's heading, what it was read as, and its first few distinct values."""

    file: str
    heading: str
    # None if it played no part.
    column: str | None
    unit: str | None
    samples: tuple[str, ...]


@dataclass
class Report:
    formats: Counter[str] = field(default_factory=Counter)
    # Records that are sound but are no jobs, such as steps, by their plural name.
    left_out: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)
    # What was assumed, and of which files.
    assumed: dict[str, list[str]] = field(default_factory=dict)
    headings: list[Heading] = field(default_factory=list)

    def assume(self, file: str, what: str) -> None:
        files = self.assumed.setdefault(what, [])
        if file not in files[-1:]:
            files.append(file)

    def skip(self, folder: str, notes: list[str]) -> None:
        """Notes on the files of a folder, which may hold thousands."""
        self.skipped += notes[:_SHOWN_IN_FOLDER]
        if len(notes) > _SHOWN_IN_FOLDER:
            self.skipped.append(f"{folder}: and {len(notes) - _SHOWN_IN_FOLDER:,} more like these.")

    def add(self, other: Report) -> None:
        self.formats += other.formats
        self.left_out += other.left_out
        self.skipped += other.skipped
        self.headings += other.headings
        for what, files in other.assumed.items():
            self.assumed.setdefault(what, []).extend(files)


def describe_faults(faults: pd.Series, place: str = "line") -> list[str]:
    """One phrase for each kind of fault. A fault reads `kind: detail`, and is indexed by line."""
    lines: dict[str, list[object]] = defaultdict(list)
    first: dict[str, str] = {}
    for line, fault in faults.items():
        kind = fault.partition(": ")[0]
        lines[kind].append(line)
        first.setdefault(kind, fault)
    return [
        f"{place}{'s' if len(numbers) > 1 else ''} {listed(numbers)}: {first[kind]}"
        for kind, numbers in lines.items()
    ]


def listed(items: Iterable[object], most: int = _SHOWN) -> str:
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")
