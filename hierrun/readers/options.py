"""What a file cannot say about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from hierrun.jobs.solvers import Solvers, load_solvers
from hierrun.readers.values import find_zone


@dataclass(frozen=True)
class ReadOptions:
    # For times that name no zone. Without it they are taken as UTC, with a warning.
    timezone: str | None = None
    # Job-table column to the heading that holds it.
    columns: Mapping[str, str] = field(default_factory=dict)
    # Job-table column, or heading, to the unit of its bare numbers.
    units: Mapping[str, str] = field(default_factory=dict)
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    # The column names of a file that has no header.
    fields: tuple[str, ...] = ()
    solvers: Solvers = field(default_factory=load_solvers)
    # For scoring a queue: every row comes back, in order, a damaged one with an `error`.
    keep_bad_rows: bool = False

    def __post_init__(self) -> None:
        find_zone(self.timezone)
