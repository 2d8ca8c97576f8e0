"""What a scheduler's folder tells the rest of hierrun. Only its `readers` may import pandas."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd

    from hierrun.files.tables.grid import Block, Grid
    from hierrun.jobs.reading.fields import Job
    from hierrun.jobs.reading.source import Source
    from hierrun.schedulers.editing import Directives
    from hierrun.schedulers.request_lines import Request

# Options by their long or only name, in the order given. Later ones override earlier ones.
Options = list[tuple[str, str]]
Layout = Literal["json", "records", "columns"]


@dataclass(frozen=True)
class Scheduler:
    name: str
    title: str
    directive: str
    submit: SubmitCommand
    dialect: Callable[[], ScriptDialect]
    readers: Callable[[], Readers]
    # A request as the options of directives, one for each line. Empty ones are left out.
    request_lines: Callable[[Request], list[str]] | None = None
    # The schedulers whose directives it obeys too, unless given the option that follows.
    also_obeys: tuple[str, ...] = ()
    obey_no_others: str = ""
    rank: int = 100  # The formats of a lower rank are tried first.
    # Sets a running job's limit, with {job} and {hours}:{minutes} to fill in. Empty if none can.
    extend: str = ""

    def extend_command(self, job_id: str, limit_s: float) -> str:
        """The command, as text, that gives a running job this limit in all. It may be empty."""
        hours, minutes = divmod(math.ceil(limit_s / 60), 60)
        return self.extend.format(job=shlex.quote(job_id), hours=hours, minutes=f"{minutes:02}")

    def directives_in(self, script: str) -> list[str]:
        """The options on each line that addresses this scheduler."""
        return re.findall(rf"^[ \t]*{re.escape(self.directive)}[ \t]*(-.*)", script, re.M)


@dataclass(frozen=True)
class SubmitCommand:
    program: str
    # Finds the id in a whole line of the program's output.
    id_pattern: str
    # Finds any option about the time limit, even one that asks for none.
    limit_pattern: str
    limit_option: tuple[str, str]  # With {minutes} or {clock} to fill in.
    # Environment variables that stand for options.
    variables: Mapping[str, str] = field(default_factory=dict)
    # An environment variable that tells its program from another scheduler's of the same name.
    site_variable: str = ""
    reads_stdin: bool = False
    takes_script_arguments: bool = True
    most_values_of_option: int = 1
    # How it takes a command in place of a script: as this option's value, or after these words.
    wrap_option: str = ""
    before_command: tuple[str, ...] = ()
    # The options that give a job this estimate, in minutes, beside the options that it has.
    estimate_options: Callable[[int, str], list[str]] | None = None


@dataclass(frozen=True)
class Readers:
    formats: Sequence[Format]
    table: TableDialect | None = None


@dataclass(frozen=True)
class ScriptDialect:
    """How a job script asks for resources, and what the scheduler tells it when it runs."""

    options: Callable[[Sequence[str]], Iterable[tuple[str, str]]]
    # Job-table columns, and also an `array` and the `variables` that it exports.
    request: Callable[[Options, Source], Job]
    submit_folder_variable: str
    job_name_variable: str
    stops_at_first_command: bool = False
    may_be_indented: bool = True
    # Directives that begin the next part of a heterogeneous job.
    part_separators: tuple[str, ...] = ()
    # The variables that hold an array task's index, and the others that only a running job has.
    task_variables: tuple[str, ...] = ()
    run_variables: tuple[str, ...] = ()
    # Edit a script to ask for whole minutes, given in seconds, and for the job's total bytes.
    set_time: Callable[[Directives, int], None] | None = None
    set_memory: Callable[[Directives, float, Source], None] | None = None


@dataclass(frozen=True)
class Format:
    """An accounting log or a queue listing. `fits` is shown the start of the file."""

    name: str
    fits: Callable[[str], object]
    read: Callable[[Source], pd.DataFrame | Grid]
    layout: Layout = "records"


@dataclass(frozen=True)
class TableDialect:
    """A scheduler's own headings and habits, in delimited text, workbooks and JSON alike."""

    title: str
    fits: Callable[[Sequence[str], str | None], bool]
    read: Callable[[Grid, Source], pd.DataFrame]
    state: Callable[[str], str | None]
    # Finds an unusual delimiter in the start of a file.
    delimiters: Callable[[str], list[str]]
    unquoted_delimiters: tuple[str, ...]
    # Rejoins the cells that were split at a delimiter in their text.
    mend: Callable[[Block, Sequence[str], str], Block]
    # Whether a JSON object is one of its jobs, and that job under its headings.
    is_job: Callable[[Mapping[str, Any]], bool]
    fields: Callable[[Mapping[str, Any]], dict[str, object]]
