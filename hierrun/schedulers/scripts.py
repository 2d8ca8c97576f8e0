"""A job script: its request, and the solver and deck that it names. It is never run."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hierrun.display import size
from hierrun.errors import InputError
from hierrun.files.text import as_utf8
from hierrun.jobs.reading.records import Job, collect
from hierrun.jobs.reading.source import ReadOptions, Source
from hierrun.jobs.recognise import solver_in, solver_of_deck
from hierrun.jobs.solvers import Solvers
from hierrun.schedulers import by_precedence, registered, shell
from hierrun.schedulers.limits import DECK_SEARCH_DEPTH, MAX_SCRIPT_BYTES
from hierrun.schedulers.scheduler import Options, Scheduler, ScriptDialect
from hierrun.solvers.confinement import is_file_within

_MODULES = {"module", "ml", "source", ".", "spack"}
# These may name a solver or a deck, but do not run it.
_CHORE_WORDS = (
    "echo printf cp mv rm mkdir ln ls cat tar gzip zip unzip rsync scp grep sed awk tail head "
    "touch chmod which type test [ [[ for case unset mail find tee date ulimit cd exit trap "
    "sleep wait set fi done esac } function"
)
_CHORES = {*_MODULES, *_CHORE_WORDS.split()}
_DECK_KEYS = ("input=", "inp=", "jid=", "job=", "j=")
_DECK_FLAGS = ("-i", "-input", "-inp", "-job", "-j")
_SNIFFED_BYTES = 2**16


@dataclass(frozen=True)
class Script:
    # Its name in the registry. None for a script without directives.
    scheduler: str | None
    # Job-table columns. Unknown ones are left out.
    fields: Job
    warnings: tuple[str, ...] = ()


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
) -> Script:
    """Read a script as submitted with `extra_arguments`, which override its directives.

    `scheduler` is by default the one that the directives address. `submit_folder` is by default
    the script's own, or the current one if the deck is only there.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    source = Source(str(path), as_utf8(data), ReadOptions(solvers=solvers, confined_to=confined_to))
    return _read(source, extra_arguments, scheduler, submit_folder)


def fits(head: str) -> bool:
    """Whether a text starts as a script and has directives, which a table's cell may quote."""
    starts_as_script = re.match(r"\s*(#|:\s|[\w.]+=|(set|cd|module|export|source) )", head)
    return bool(starts_as_script) and _addressed(head) is not None


def read(source: Source) -> pd.DataFrame:
    """The script as one row of a job table."""
    return collect([(1, _read(source, (), None, None).fields)], dict)


def _read(
    source: Source, arguments: Sequence[str], scheduler: str | None, submit_folder: Path | None
) -> Script:
    if len(source.data) > MAX_SCRIPT_BYTES:
        raise source.refusal(f"a job script may be at most {size(MAX_SCRIPT_BYTES)}.")
    text, path = source.data.decode().replace("\0", ""), Path(source.name)
    scheduler = scheduler or _addressed(text)
    job = _request(text, registered()[scheduler], arguments, source) if scheduler else {}
    job.setdefault("name", path.name)
    folders = [submit_folder] if submit_folder else [path.parent, Path.cwd()]
    runs = [_run(text, job, folder.absolute(), source) for folder in dict.fromkeys(folders)]
    job |= next((run for run in runs if _is_file(run["deck"] or "", source)), runs[0])
    job.pop("variables", None)
    known = {name: value for name, value in job.items() if value and value == value}
    warnings = tuple(f"{source.name}: {what}" for what in source.report.assumed)
    return Script(scheduler, known, warnings)


def _addressed(text: str) -> str | None:
    return next((each.name for each in by_precedence() if each.directives_in(text)), None)


def _request(text: str, scheduler: Scheduler, arguments: Sequence[str], source: Source) -> Job:
    """What the directives and the arguments ask for. A refusal names the line at fault."""
    dialect = scheduler.readers().script
    given = dict(_directives(text, scheduler, source))
    given["the command line"] = list(dialect.options(arguments))
    options = [option for line in given.values() for option in line]
    try:
        job = dialect.request(options, source)
    except ValueError as error:
        place = next((at for at, line in given.items() if _is_refused(line, dialect, source)), "")
        raise source.refusal(f"{place}: {error}. Correct it there.") from None
    if scheduler.obey_no_others not in dict(options):
        for other in scheduler.also_obeys:
            theirs = _request(text, registered()[other], (), source)
            job = theirs | {column: value for column, value in job.items() if value}
    return job


def _is_refused(options: Options, dialect: ScriptDialect, source: Source) -> bool:
    try:
        dialect.request(options, source)
    except ValueError:
        return True
    return False


def _directives(text: str, scheduler: Scheduler, source: Source) -> Iterator[tuple[str, Options]]:
    """The place and the options of each directive that the scheduler would obey."""
    dialect, prefix = scheduler.readers().script, scheduler.directive
    ignored = ""
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.strip() if dialect.may_be_indented else line.rstrip()
        if line.startswith(prefix):
            if ignored:
                source.assume(f"{prefix} lines from line {number} on are ignored, {ignored}.")
                return
            words = shell.directive_words(line.removeprefix(prefix))
            if words and words[0] in dialect.part_separators:
                ignored = "as only the first part of a heterogeneous job is read"
            yield f"line {number}", list(dialect.options(words))
        elif dialect.stops_at_first_command and line and line.lstrip()[0] not in "#:":
            ignored = "as the scheduler stops at the first command"


def _run(text: str, job: Job, submit_folder: Path, source: Source) -> Job:
    """The command that runs the solver, or else the last that does any work."""
    solvers = source.options.solvers
    dialects = [each.readers().script for each in registered().values()]
    variables = {each.submit_folder_variable: str(submit_folder) for each in dialects}
    variables |= {each.job_name_variable: str(job["name"]) for each in dialects}
    variables["HOME"] = os.environ.get("HOME", "~")
    variables |= dict(re.findall(r"(\w+)=([^,]*)", job.get("variables", "")))
    start = os.path.normpath(submit_folder / job.get("workdir", ""))
    commands, is_whole = shell.commands(text, variables, start)
    if not is_whole:
        source.assume("the script is too long to follow to its end, so check its solver and deck.")
    work = [command for command in commands if command.words[0] not in _CHORES]
    runs = [(solver_in("command", " ".join(run.words), solvers), run) for run in work]
    loaded = " ".join(word for run in commands if run.words[0] in _MODULES for word in run.words)
    solver = (
        solver_in("application", job.get("application") or "", solvers)
        or next((name for name, _ in runs if name), None)
        or solver_in("application", loaded, solvers)
        or solver_in("name", job["name"], solvers)
    )
    candidates = [run for name, run in runs if name and name == solver] or work[::-1]
    decks = ((run, _deck(run, solver, start, source)) for run in candidates[:DECK_SEARCH_DEPTH])
    fallback = (candidates[0] if candidates else shell.Command([], start), None)
    command, deck = next((pair for pair in decks if pair[1]), fallback)
    return {
        "solver": solver or solver_of_deck(deck or "", solvers),
        "workdir": command.folder,
        "command": " ".join(command.words),
        "deck": deck,
    }


def _deck(command: shell.Command, solver: str | None, start: str, source: Source) -> str | None:
    """The deck that a command names: the first that exists, or else the likeliest."""
    solvers = source.options.solvers
    configs = [solvers[solver]] if solver else solvers.values()
    suffixes = tuple(suffix for config in configs for suffix in config.recognise.deck_suffixes)
    words = command.words[:DECK_SEARCH_DEPTH]
    named = [w[len(key) :] for key in _DECK_KEYS for w in words if w.lower().startswith(key)]
    named += [after for word, after in itertools.pairwise(words) if word in _DECK_FLAGS]
    plain = [word for word in words[1:] if not re.search(r"^-|[=<>]", word)]

    def places(name: str) -> list[str]:
        # Scripts often copy the deck to a scratch folder that does not exist yet.
        paths = Path(command.folder, name), Path(start, name), Path(start, Path(name).name)
        return [os.path.normpath(path) for path in paths if "$" not in str(path)]

    def spellings(name: str) -> list[str]:
        return [name] if name.lower().endswith(suffixes) else [name + end for end in suffixes]

    # Only a known solver's input may go without its suffix.
    whole = [name for name in (*named, *plain) if name.lower().endswith(suffixes)]
    likely = [each for name in named for each in spellings(name)] + whole if solver else whole
    possible = [each for name in plain for each in spellings(name)] if solver else []
    # A solver may be given another's deck: OptiStruct runs a Nastran .bdf.
    others = tuple(end for config in solvers.values() for end in config.recognise.deck_suffixes)
    possible += [name for name in (*named, *plain) if name.lower().endswith(others)]
    existing = (at for name in (*likely, *possible) for at in places(name) if _is_file(at, source))
    missing = (at for name in likely if solver for at in places(name))
    return next(existing, None) or next(missing, None)


def _is_file(path: str, source: Source) -> bool:
    return is_file_within(Path(path), source.options.confined_to)
