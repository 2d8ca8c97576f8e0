"""Among a script's commands, find the one that runs the solver, its deck and its cores."""

import itertools
import math
import os.path
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from hierrun.errors import InputError
from hierrun.jobs.reading.fields import Job
from hierrun.jobs.reading.source import Source
from hierrun.jobs.recognise import solver_in, solver_of_deck
from hierrun.schedulers.limits import DECK_SEARCH_DEPTH
from hierrun.schedulers.shell import Command
from hierrun.solvers import registry
from hierrun.solvers.confinement import is_file_within
from hierrun.solvers.read import language_of

_MODULES = {"module", "ml", "source", ".", "spack"}
# These may name a solver or a deck, but do not run it.
_CHORE_WORDS = (
    "echo printf cp mv rm mkdir rmdir ln ls cat tar gzip gunzip zip unzip rsync scp grep egrep sed "
    "awk tail head touch chmod chgrp which type alias mail find tee date ulimit cd exit "
    "return break continue trap sleep wait set dos2unix diff du df wc sort cut kill pkill killall "
    "lmstat lmutil sbatch qsub bsub sbcast :"
)
_CHORES = {*_MODULES, *_CHORE_WORDS.split()}
_MPI_LAUNCHERS = {"mpirun", "mpiexec", "mpiexec.hydra", "srun", "aprun", "ibrun", "blaunch"}
# These run the command that follows them.
_WRAPPER_WORDS = "! command time env exec nohup nice timeout numactl singularity apptainer"
_LAUNCHERS = {*_MPI_LAUNCHERS, *_WRAPPER_WORDS.split()}
# Calls of a solver's launcher that solve nothing. A config's `helpers` add to them.
_HELPER = (
    r"\s-{0,2}(fetch|make|python|cae|viewer|script|terminate|suspend|licensing|information|help|"
    r"version|whereami|datacheck|syntaxcheck|check|odbreport|restartjoin|upgrade)(?![^\s=])"
)
# The options that name the deck, and those that do so only if none of these does.
_INPUT_OPTIONS = ("input", "inp", "i", "jid")
_JOB_OPTIONS = ("job", "j")
_OUTPUT_FLAGS = ("-o", "-out", "-output", "-outfile", "-l", "-log")
# A variable that is not known, or a pattern for several names.
_UNKNOWN = re.compile(r"[$*?{]")
_PROCESSES = r"(?:-np|-n|--ntasks|-nspmd|dmp|dmparallel)[ =]"
_THREADS = r"(?:-{0,2}(?:n?cpus?|smp|parallel)=|-(?:n?cpus?|nt|nthreads?)[ =]|-t(?=\d+(?!\S)))"


@dataclass(frozen=True)
class _Call:
    """A command, and the solver that it names."""

    command: Command
    solver: str | None
    # Where the solver's own command line begins, if the solver is the program and no mere word.
    program: int | None
    is_helper: bool

    @property
    def doubt(self) -> tuple[bool, ...]:
        """Lowest for the call that is surest to be the run."""
        return self.command.is_passed_over, self.is_helper, self.program is None

    @property
    def words(self) -> list[str]:
        return self.command.words[self.program or 0 :][:DECK_SEARCH_DEPTH]


def solver_run(
    commands: list[Command], job: Job, start: str, source: Source
) -> tuple[Job, list[str]]:
    """The solver, command, folder and deck of a job that starts in `start`, and what to warn of.

    Where no command names the solver, it is the last that does any work.
    """
    solvers = source.options.solvers
    work = [_call(each, source) for each in commands if PurePath(each.words[0]).name not in _CHORES]
    named = sorted((call for call in work if call.solver), key=lambda call: call.doubt)
    loaded = " ".join(word for each in commands if each.words[0] in _MODULES for word in each.words)
    solver = (
        solver_in("application", job.get("application") or "", solvers)
        or (named[0].solver if named else None)
        or solver_in("licence", job.get("licence") or "", solvers)
        or solver_in("application", loaded, solvers)
        or solver_in("name", job["name"], solvers)
    )
    own = [call for call in named if call.solver == solver]
    runs = [call for call in own if call.doubt == own[0].doubt]
    others = [call for call in work[::-1] if not (call.command.is_passed_over or call.is_helper)]
    # A helper alone does not hide a wrapper that names the deck.
    candidates = runs if runs and not any(runs[0].doubt) else runs + others
    candidates = sorted(candidates, key=lambda call: call.is_helper)[:DECK_SEARCH_DEPTH]
    if not candidates:
        return {"solver": solver, "workdir": start, "command": None, "deck": None}, []
    with_decks = [
        (call, deck) for call in candidates if (deck := _deck(call, solver, start, source))
    ]
    call, deck = with_decks[0] if with_decks else ((runs or candidates)[0], None)
    if deck and not solver and not (solver := _written_for(deck, source)):
        deck = None
    warnings = list(_idle_cores(runs[:DECK_SEARCH_DEPTH], job.get("cpus") or 0, source))
    decks = {deck for each, deck in with_decks if each in runs and each.words[0] == call.words[0]}
    if deck and len(decks) > 1:
        warnings.append(f"the solver is run on several decks, and only {Path(deck).name} is read.")
    command = call.command
    run = {"solver": solver, "workdir": command.folder, "command": " ".join(command.words)}
    application = _application(call, source) or job.get("application")
    return run | {"deck": deck, "application": application}, warnings


def deck_exists(path: str, source: Source) -> bool:
    """Whether this is a file, or a solver's case folder, that may be opened."""
    cases = (each.case_file for each in registry.solvers().values() if each.case_file)
    return any(_is_file(Path(path, end), source) for end in ("", *cases))


def _call(command: Command, source: Source) -> _Call:
    solvers, words = source.options.solvers, command.words
    line = " ".join(words)
    if not (solver := solver_in("command", line, solvers)):
        return _Call(command, None, None, is_helper=False)
    is_launched = PurePath(words[0]).name in _LAUNCHERS
    programs = (
        position
        for position, word in enumerate(words[: DECK_SEARCH_DEPTH if is_launched else 1])
        if not re.search(r"^-|=|\.(py|sif)$", word)
        and solver_in("command", word, solvers) == solver
    )
    helpers = (_HELPER, *solvers[solver].recognise.helpers)
    is_helper = any(re.search(pattern, line, re.IGNORECASE) for pattern in helpers)
    return _Call(command, solver, next(programs, None), is_helper)


def _application(call: _Call, source: Source) -> str | None:
    """Another program for the solver's decks, if a named group of its rules finds one."""
    rules = source.options.solvers[call.solver].recognise.command if call.solver else ()
    names = (PurePath(word).name for word in call.words)
    matches = (re.search(rule, name, re.IGNORECASE) for name in names for rule in rules)
    return next((match.lastgroup for match in matches if match), None)


def _written_for(deck: str, source: Source) -> str | None:
    """The solver of a file that an unknown program is given. Others use the same suffixes."""
    by_suffix = solver_of_deck(deck, source.options.solvers)
    reader = registry.solvers().get(by_suffix or "")
    if by_suffix and (not reader or deck.lower().endswith(reader.binary_deck_endings)):
        return by_suffix
    try:
        language = language_of(Path(deck))
    except (InputError, OSError):
        return None
    return by_suffix if reader and reader.dialect_of == language else language


def _deck(call: _Call, solver: str | None, start: str, source: Source) -> str | None:
    """The deck that a command names: the first that exists, or else the likeliest."""
    reader = registry.solvers().get(solver or "")
    if reader and reader.case_file:
        folders = _places(next(_given(call.words, ("case",)), "."), call.command.folder, start)
        return next((at for at in folders if deck_exists(at, source)), None)
    likely, possible = _deck_names(call, solver, source)
    folder = call.command.folder
    places = (at for name in (*likely, *possible) for at in _places(name, folder, start))
    if existing := next((at for at in places if _is_file(at, source)), None):
        return existing
    if not (solver and likely) or call.command.is_passed_over or _UNKNOWN.search(likely[0]):
        return None
    return os.path.normpath(Path(folder, likely[0]))


def _is_file(path: str | Path, source: Source) -> bool:
    return is_file_within(Path(path), source.options.confined_to)


def _deck_names(call: _Call, solver: str | None, source: Source) -> tuple[list[str], list[str]]:
    """The names that are likely to be the deck's, and those that are so only if the file exists."""
    solvers, words = source.options.solvers, call.words
    anyones = tuple(end for config in solvers.values() for end in config.recognise.deck_suffixes)
    own = solvers[solver].recognise.deck_suffixes if solver else anyones
    named = list(_given(words, _INPUT_OPTIONS)) or list(_given(words, _JOB_OPTIONS))
    named += filter(None, [call.command.stdin])
    plain = [
        word
        for before, word in itertools.pairwise(words)
        if not re.search(r"^-|=", word) and before not in _OUTPUT_FLAGS
    ]
    if next(_given(words, _INPUT_OPTIONS), None):  # Then `-job name` is no more than a name.
        plain = [word for word in plain if word not in _given(words, _JOB_OPTIONS)]

    def suffixed(names: list[str]) -> list[str]:
        # Only a known solver's input may go without its suffix.
        return [name + end for name in names for end in own] if solver else []

    # A solver may be given another's kind of deck: OptiStruct runs a .bdf, and Ansys a .dat.
    bare = [name for name in named if not re.search(r"\.[A-Za-z]{1,4}$", name)]
    likely = [name for name in named if name.lower().endswith(anyones)]
    likely += suffixed([name for name in bare if name not in likely])
    likely += [name for name in plain if name.lower().endswith(own)]
    foreign = [name for name in plain if name.lower().endswith(anyones)]
    return likely, suffixed([*named, *plain]) + foreign


def _given(words: list[str], options: tuple[str, ...]) -> Iterator[str]:
    """The values of options, written `input=a`, `-input a` or `--input=a`."""
    for word, following in itertools.pairwise([*words[1:], ""]):
        name, equals, value = word.partition("=")
        if name.lstrip("-").lower() in options and (equals or name.startswith("-")):
            yield from filter(None, [value if equals else following])


def _places(name: str, folder: str, start: str) -> list[str]:
    """Where a file may be. Scripts often copy it to a scratch folder that does not exist yet."""
    places = (folder, name), (start, name), (start, Path(name).name)
    known = (os.path.normpath(Path(*place)) for place in places if not _UNKNOWN.search(place[1]))
    return list(dict.fromkeys(known))


def _idle_cores(runs: list[_Call], allocated: int, source: Source) -> Iterator[str]:
    """Warn if the solver's command line leaves some of the job's cores without work."""
    # Runs in the background may share the cores.
    if not runs or any(runs[0].doubt) or any(call.command.in_background for call in runs):
        return
    rules = source.options.solvers[str(runs[0].solver)].recognise.cores
    counts = [_cores(call, rules) for call in runs]
    if all(counts) and (used := max(counts)) < allocated:
        yield (
            f"the solver is told to use {used} of the job's {allocated} cores, so "
            f"{allocated - used} would be idle. Give it them all, or ask for {used}."
        )


def _cores(call: _Call, rules: tuple[str, ...]) -> int:
    """The cores that a command line tells the solver to use, or 0 if it does not say."""
    launcher = " ".join(call.command.words[: call.program])
    own = " ".join(call.words)
    if by_rule := next(filter(None, (re.search(rule, own, re.IGNORECASE) for rule in rules)), None):
        return _count(by_rule[1] or "")
    ranks = re.search(rf"\s{_PROCESSES}(\S+)", f"{launcher} {own}", re.IGNORECASE)
    threads = re.search(rf"\s{_THREADS}-?(\S+)", own, re.IGNORECASE)
    if not (ranks or threads) or (not ranks and _starts_ranks(call)):
        return 0
    stated = [
        ranks[1] if ranks else "1",
        threads[1] if threads else call.command.omp_threads or "1",
    ]
    return math.prod(map(_count, stated))


def _count(text: str) -> int:
    return int(text) if re.fullmatch(r"\d{1,9}", text) else 0


def _starts_ranks(call: _Call) -> bool:
    return any(PurePath(word).name in _MPI_LAUNCHERS for word in call.command.words[: call.program])
