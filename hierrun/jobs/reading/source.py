"""A file of jobs while it is read, with the options that say what it cannot say itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hierrun.errors import InputError
from hierrun.files import source as files
from hierrun.files.tables.headings import squeezed
from hierrun.files.values import BYTES_IN, SECONDS_IN, find_zone
from hierrun.jobs.reading.names import column_called
from hierrun.jobs.solvers import Solvers, load_solvers


@dataclass(frozen=True)
class ReadOptions(files.Locale):
    # Job-table column to the heading that holds it.
    columns: Mapping[str, str] = field(default_factory=dict)
    # Job-table column, or heading, to the unit of its bare numbers.
    units: Mapping[str, str] = field(default_factory=dict)
    # The column names of a file that has no header.
    fields: tuple[str, ...] = ()
    solvers: Solvers = field(default_factory=load_solvers)
    # For scoring a queue: every row comes back, in order, a damaged one with an `error`.
    keep_bad_rows: bool = False
    # For an upload: no file that a script names is looked for outside this folder.
    confined_to: Path | None = None

    def __post_init__(self) -> None:
        find_zone(self.timezone)
        for column, unit in self.units.items():
            if unit.lower() not in SECONDS_IN | BYTES_IN:
                raise InputError(
                    f"--unit {column}={unit}: unknown unit. Use ms, s, min, h or d for a duration, "
                    "and B, KB, MB, GB or TB for a size."
                )

    def unit_of(self, column: str, heading: str = "") -> str | None:
        """The unit given for a column, by any of its common names or by its heading."""
        for name, unit in self.units.items():
            if squeezed(name) == squeezed(heading) or column_called(name) == column:
                return unit.lower()
        return None


@dataclass
class Source(files.Source):
    options: ReadOptions = field(default_factory=ReadOptions)
