"""A job script: its request, and the solver and deck that it names. It is never run."""

import functools
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hierrun.display import size
from hierrun.errors import InputError
from hierrun.files.text import as_utf8
from hierrun.jobs.reading.fields import Job
from hierrun.jobs.reading.source import ReadOptions, Source
from hierrun.jobs.solvers import Solvers
from hierrun.schedulers import by_precedence, registered, shell
from hierrun.schedulers.arrays import Array
from hierrun.schedulers.editing import Directives
from hierrun.schedulers.limits import MAX_SCRIPT_BYTES
from hierrun.schedulers.scheduler import Options, Scheduler, ScriptDialect
from hierrun.schedulers.solver_runs import deck_exists, solver_run
from hierrun.solvers.confinement import is_file_within

_SNIFFED_BYTES = 2**16


@dataclass(frozen=True)
class Script:
    # Its name in the registry. None for a script without directives.
    scheduler: str | None
    # Job-table columns. Unknown ones are left out.
    fields: Job
    warnings: tuple[str, ...] = ()
    array: Array | None = None


def is_script(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = as_utf8(file.read(_SNIFFED_BYTES)).decode()
    except OSError:
        return False
    return head.lstrip().startswith("#!") or fits(head)


def read_script(
    path: Path,
    solvers: Solvers,
    extra_arguments: Sequence[str] = (),
    *,
    scheduler: str | None = None,
    submit_folder: Path | None = None,
    confined_to: Path | None = None,
    content: bytes | None = None,
    script_arguments: Sequence[str] = (),
    task: int | None = None,
) -> Script:
    """Read a script as submitted with `extra_arguments`, which override its directives.

    `scheduler` is by default the one that the directives address. `submit_folder` is by default
    the script's own, or the current one if the deck is only there. With `content`, the `path` is
    only its name. `script_arguments` are its `$1` and so on, and `task` is its index in an array.
    """
    if content is None:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_SCRIPT_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    options = ReadOptions(solvers=solvers, confined_to=confined_to)
    source = Source(str(path), as_utf8(content[: MAX_SCRIPT_BYTES + 1]), options)
    return _read(source, scheduler, submit_folder, extra_arguments, script_arguments, task)


def fits(head: str) -> bool:
    """Whether a text starts as a script and has directives, which a table's cell may quote."""
    starts_as_script = re.match(r"\s*(#|:\s|[\w.]+=|(set|cd|module|export|source) )", head)
    return bool(starts_as_script) and addressed(head) is not None


def job_in(source: Source) -> Job:
    """The fields of a script that has been opened."""
    return _read(source).fields


def text_of(source: Source) -> str:
    """A script's text, unless it is too long."""
    if len(source.data) > MAX_SCRIPT_BYTES:
        raise source.refusal(f"a job script may be at most {size(MAX_SCRIPT_BYTES)}.")
    return source.data.decode().replace("\0", "")


def addressed(text: str) -> str | None:
    """The scheduler that a script's directives are for."""
    return next((each.name for each in by_precedence() if each.directives_in(text)), None)


def request_in(text: str, scheduler: Scheduler, arguments: Sequence[str], source: Source) -> Job:
    """What the directives and the arguments ask for. A refusal names the line at fault."""
    dialect, lines = scheduler.dialect(), Directives(text, scheduler, source).by_line()
    given = {f"line {number}": options for number, options in lines.items()}
    given["the command line"] = list(dialect.options(arguments))
    options = [option for line in given.values() for option in line]
    try:
        job = dialect.request(options, source)
    except InputError:
        raise
    except ValueError as error:
        place = next((at for at, line in given.items() if _is_refused(line, dialect, source)), "")
        raise source.refusal(f"{place}: {error}. Correct it there.") from None
    if scheduler.obey_no_others not in dict(options):
        for other in scheduler.also_obeys:
            theirs = request_in(text, registered()[other], (), source)
            job = theirs | {column: value for column, value in job.items() if value}
    return job


def _is_refused(options: Options, dialect: ScriptDialect, source: Source) -> bool:
    try:
        dialect.request(options, source)
    except ValueError:
        return True
    return False


def _read(
    source: Source,
    scheduler: str | None = None,
    submit_folder: Path | None = None,
    options: Sequence[str] = (),
    arguments: Sequence[str] = (),
    task: int | None = None,
) -> Script:
    text, path = text_of(source), Path(source.name)
    scheduler = scheduler or addressed(text)
    job = request_in(text, registered()[scheduler], options, source) if scheduler else {}
    job.setdefault("name", path.name)
    # Only a task's list is worth opening. Other files that a script prints may hold secrets.
    lines_of = None if task is None else functools.cache(lambda at: _lines(Path(at), source))

    def run_from(folder: Path) -> tuple[Job, list[str]]:
        start = os.path.normpath(folder / job.get("workdir", ""))
        variables = _variables(job, folder, task)
        commands, is_whole = shell.commands(text, variables, start, arguments, lines_of)
        if not is_whole:
            source.assume(
                "the script is too long to follow to its end, so check its solver and deck."
            )
        return solver_run(commands, job, start, source)

    folders = [submit_folder] if submit_folder else [path.parent, Path.cwd()]
    runs = [run_from(folder) for folder in dict.fromkeys(each.absolute() for each in folders)]
    found = (each for each in runs if each[0]["deck"] and deck_exists(each[0]["deck"], source))
    run, doubts = next(found, runs[0])
    for doubt in doubts:
        source.assume(doubt)
    array = job.pop("array", None)
    job.pop("variables", None)
    known = {name: value for name, value in (job | run).items() if value and value == value}
    warnings = tuple(f"{source.name}: {what}" for what in source.report.assumed)
    return Script(scheduler, known, warnings, array)


def _lines(path: Path, source: Source) -> list[str] | None:
    """The lines of a file that a script names, if it may be read and is no larger than a script."""
    with suppress(OSError):
        is_file = is_file_within(path, source.options.confined_to)
        if is_file and path.stat().st_size <= MAX_SCRIPT_BYTES:
            return as_utf8(path.read_bytes()).decode().replace("\0", "").splitlines()
    return None


def _variables(job: Job, submit_folder: Path, task: int | None) -> dict[str, str]:
    """What the script finds set when it starts."""
    variables = {"HOME": os.environ.get("HOME", "~")}
    for dialect in (each.dialect() for each in registered().values()):
        # Set, so that `${NSLOTS:-1}` is not taken for 1, but to a value that is unknown.
        variables |= {name: f"${name}" for name in dialect.run_variables}
        if task is not None:
            variables |= dict.fromkeys(dialect.task_variables, str(task))
        elif "array" in job:
            variables |= {name: f"${name}" for name in dialect.task_variables}
        variables[dialect.submit_folder_variable] = str(submit_folder)
        variables[dialect.job_name_variable] = str(job["name"])
    return variables | dict(re.findall(r"(\w+)=([^,]*)", job.get("variables", "")))
