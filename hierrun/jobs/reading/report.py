"""What was read, and what was not."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from hierrun.display import counted

_SHOWN = 8
_SHOWN_IN_FOLDER = 20


@dataclass
class Report:
    formats: Counter[str] = field(default_factory=Counter)
    # Records that are sound but are no jobs, such as steps, by their plural name.
    left_out: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)
    # What was assumed, and of which files.
    assumed: dict[str, list[str]] = field(default_factory=dict)

    def assume(self, file: str, what: str) -> None:
        files = self.assumed.setdefault(what, [])
        if file not in files[-1:]:
            files.append(file)

    def skip(self, folder: str, notes: list[str]) -> None:
        """Notes on the files of a folder, which may hold thousands."""
        self.skipped += notes[:_SHOWN_IN_FOLDER]
        if len(notes) > _SHOWN_IN_FOLDER:
            self.skipped.append(f"{folder}: and {len(notes) - _SHOWN_IN_FOLDER:,} more like these.")

    def add(self, other: "Report") -> None:
        self.formats += other.formats
        self.left_out += other.left_out
        self.skipped += other.skipped
        for what, files in other.assumed.items():
            self.assumed.setdefault(what, []).extend(files)


@dataclass(frozen=True)
class Reading:
    jobs: pd.DataFrame
    report: Report

    def summary(self) -> list[str]:
        """What was read, by solver and state, then the warnings."""
        return [*self.contents(), *self.warnings()]

    def counts(self, column: str) -> dict[str, int]:
        """Jobs for each value of a column, the most common first."""
        counts: Counter[str] = Counter()
        for name, count in self.jobs[column].value_counts(dropna=False).items():
            counts[name if isinstance(name, str) else "unknown"] += int(count)
        return dict(counts)

    def contents(self) -> list[str]:
        formats = self.report.formats
        files = f"{counted(formats.total(), 'file')} ({', '.join(formats)})"
        lines = [f"Read {counted(len(self.jobs), 'job')} from {files}."]
        for column in ("solver", "state"):
            if counts := self.counts(column):
                shares = (f"{name} {count:,}" for name, count in counts.items())
                lines.append(f"  By {column}: {listed(shares, 12)}")
        if left_out := +self.report.left_out:
            kinds = ", ".join(f"{kind} {count:,}" for kind, count in left_out.items())
            lines.append(f"  Not counted as jobs: {kinds}")
        return [_printable(line) for line in lines]

    def warnings(self) -> list[str]:
        """What was skipped and why, and what was assumed."""
        assumed = [f"{listed(files, 2)}: {what}" for what, files in self.report.assumed.items()]
        return [_printable(line) for line in (*self.report.skipped, *assumed)]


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


def _printable(line: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
