"""The log of one run, and how to find it from a file or a folder."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hierrun.errors import InputError
from hierrun.progress.excerpts import Excerpts
from hierrun.progress.limits import MAX_LOGS_OF_FOLDER
from hierrun.progress.trail import Trail, ending, read_trail, writer_of
from hierrun.solvers.logs import Outcome
from hierrun.solvers.run_folder import SCHEDULER_OUTPUT, LogSet, find_log_sets
from hierrun.solvers.trail import Course, trail_formats

# What scripts call a solver's console output.
_CONSOLE = re.compile(rf"log|.+\.(?:log|out|txt)|{SCHEDULER_OUTPUT.pattern}", re.I)
# A log that fell silent so long before another of its name is from an earlier run.
_SAME_RUN_S = 600


@dataclass(frozen=True)
class RunLog:
    """A log with a trail, or one of the `log_set` of a run that leaves none."""

    solver: str
    excerpts: Excerpts
    log_set: LogSet | None = None

    @property
    def path(self) -> Path:
        return self.excerpts.path

    @property
    def run_name(self) -> str:
        """The name that the run's files share, if the solver gives them one."""
        if self.log_set:
            return self.log_set.name
        named = re.fullmatch(trail_formats()[self.solver].log_name, self.path.name, re.I)
        return named[1] if named and named.lastindex else ""

    def trail(self) -> Trail:
        if self.log_set:
            return Trail.of([])
        return read_trail(self.excerpts.passages(), trail_formats()[self.solver])

    def state(self) -> str:
        if self.log_set:
            return _outcome(self.log_set).state or "running"
        return ending(self.excerpts.passages(), trail_formats()[self.solver]) or "running"

    def course(self) -> Course:
        if self.log_set:
            return Course(started=_outcome(self.log_set).started)
        text = "".join(passage.text for passage in self.excerpts.passages())
        try:
            return trail_formats()[self.solver].course(self.path, text)
        except (InputError, OSError) as fault:
            return Course(note=f"Its deck cannot be read: {fault}")

    def deck(self) -> Path | None:
        files = files_of(self.path.parent)
        log_set = self.log_set or _log_set_with(self.path, files)
        return log_set.deck_among(files, _outcome(log_set).deck_name) if log_set else None


def open_log(path: Path) -> RunLog | None:
    """The run that wrote a file, by its trail if it leaves one. None if this is no solver's log."""
    if log := _with_trail(path):
        return log
    siblings = [each for each in files_of(path.parent) if each.stem == path.stem]
    if log_set := _log_set_with(path, siblings):
        trails = filter(None, map(_with_trail, log_set.logs.values()))
        return next(trails, None) or _without_trail(log_set)
    return None


def logs_in(folder: Path, *, since: float = 0, named: str = "") -> list[RunLog]:
    """A log for each run that has written in a folder since a time, the latest first.

    Only files whose names begin like the pattern `named` are looked at.
    """
    names = "|".join(form.log_name for form in trail_formats().values())
    files = [path for path in files_of(folder, named) if _written(path) >= since]
    files.sort(key=_written, reverse=True)
    likely = [p for p in files if re.fullmatch(names, p.name, re.I) or _CONSOLE.fullmatch(p.name)]
    runs: dict[str, dict[str, list[RunLog]]] = defaultdict(lambda: defaultdict(list))
    for path in likely[:MAX_LOGS_OF_FOLDER]:
        with suppress(FileNotFoundError):  # A running job removes files too.
            if log := _with_trail(path):
                runs[log.solver][log.run_name].append(log)
    logs = [_best(each) for of_solver in runs.values() for each in _with_consoles(of_solver)]
    logs = logs or [_without_trail(log_set) for log_set in _solves(files)]
    return sorted(logs, key=lambda log: -log.excerpts.written)


def files_of(folder: Path, named: str = "") -> list[Path]:
    """The regular files: opening a pipe would wait for ever."""
    # A study's folder has too many files to make paths of, and Path.is_file may raise.
    names = filter(re.compile(named).match, os.listdir(folder))  # noqa: PTH208
    return [folder / name for name in names if os.path.isfile(folder / name)]  # noqa: PTH113


def _with_trail(path: Path) -> RunLog | None:
    excerpts = Excerpts(path)
    solver = writer_of(excerpts.passages())
    return RunLog(solver, excerpts) if solver else None


def _without_trail(log_set: LogSet) -> RunLog:
    return RunLog(log_set.solver, Excerpts(max(log_set.logs.values(), key=_written)), log_set)


def _solves(files: list[Path]) -> list[LogSet]:
    """The sets of logs that are of a solve, and not of a mesher."""
    return [log_set for log_set in find_log_sets(files) if log_set.outcome()]


def _outcome(log_set: LogSet) -> Outcome:
    return log_set.outcome() or Outcome()


def _log_set_with(path: Path, files: list[Path]) -> LogSet | None:
    return next((each for each in _solves(files) if path in each.logs.values()), None)


def _with_consoles(by_name: dict[str, list[RunLog]]) -> list[list[RunLog]]:
    """Console output names no run, so it joins the only one, and is no use among several."""
    consoles, named = by_name.pop("", []), list(by_name.values())
    return named if len(named) > 1 else [consoles + (named[0] if named else [])]


def _best(logs: list[RunLog]) -> RunLog:
    """The log that says most of the latest run."""

    def merit(log: RunLog) -> tuple[bool, bool, bool, float]:
        trail, written = log.trail(), log.excerpts.written
        has_last_word = written == latest and log.state() != "running"
        return len(trail) > 0, has_last_word, trail.has_clock, written

    latest = max(log.excerpts.written for log in logs)
    recent = [log for log in logs if log.excerpts.written > latest - _SAME_RUN_S]
    return max(recent, key=merit) if recent[1:] else recent[0]


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return -1
