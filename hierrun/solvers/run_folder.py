"""Group the files of a folder into runs: the logs that share a name, and their deck."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hierrun.solvers.logs import Outcome, log_text
from hierrun.solvers.registry import banner_solver, solvers

_BANNER_BYTES = 2**14
# What Slurm, PBS, Grid Engine and LSF call a job's output. The group is the job's id.
SCHEDULER_OUTPUT = re.compile(
    r"slurm-(\d+(?:_\d+)?)\.out|.+\.[oe](\d{3,})|(\d+)\.[\w.-]+\.(?:OU|ER)|lsf[-._](\d+)\.out"
)


@dataclass
class LogSet:
    """The logs of one run, by the ending that follows the run's name."""

    solver: str
    name: str
    logs: dict[str, Path] = field(default_factory=dict)
    shared: dict[str, Path] = field(default_factory=dict)

    def texts(self) -> dict[str, str]:
        return {ending: log_text(path) for ending, path in (self.shared | self.logs).items()}

    def outcome(self) -> Outcome | None:
        return solvers()[self.solver].read_logs(self.texts())

    def deck_among(self, files: list[Path], named: str | None = None) -> Path | None:
        """The file that the log names, or else the one that has the run's name."""
        solver = solvers()[self.solver]
        if solver.case_file and (case := files[0].parent / solver.case_file).is_file():
            return case
        by_name = {path.name.lower(): path for path in files if path not in self.logs.values()}
        names = [named or "", *(self.name + ending for ending in solver.deck_endings)]
        for name in map(str.lower, names):
            if name in by_name:
                return by_name[name]
        # A log may cut the name short.
        begun = [path for name, path in by_name.items() if named and name.startswith(named.lower())]
        decks = [path for path in begun if path.name.lower().endswith(solver.deck_endings)]
        return decks[0] if len(decks) == 1 else None


class Run(NamedTuple):
    logs: LogSet
    outcome: Outcome


def find_log_sets(files: list[Path]) -> list[LogSet]:
    """Find a folder's runs. A scheduler's output is a log only where the solver left no other."""
    outputs = {path: _output_names(path) for path in files if SCHEDULER_OUTPUT.fullmatch(path.name)}
    own = {path: _run_names(path.name) for path in files if path not in outputs}
    runs = _signed_sets(own) or _signed_sets(outputs)
    for run in runs:
        is_shared = re.compile(solvers()[run.solver].shared_log_name, re.I).fullmatch
        run.shared = {path.name.lower(): path for path in files if is_shared(path.name)}
    return runs


def without_copies(runs: list[Run]) -> list[Run]:
    """Leave out each log that repeats another run of the folder, as a script's `> run.log` does."""

    def fullest_first(run: Run) -> tuple[int, ...]:
        logs, outcome = run
        is_renamed = outcome.run_name not in (None, logs.name)
        return outcome.state is None, is_renamed, bool(logs.name), -len(logs.logs)

    kept: list[Run] = []
    for run in sorted(runs, key=fullest_first):
        if not any(_repeats(run, other) for other in kept):
            kept.append(run)
    return sorted(kept, key=lambda run: min(run.logs.logs.values()))


def _repeats(copy: Run, run: Run) -> bool:
    said, known = copy.outcome, run.outcome
    if copy.logs.solver != run.logs.solver:
        return False
    if said.run_name is not None:
        return said.run_name == run.logs.name
    if said.started is None or said.started != known.started:
        return False
    # A study's runs may start together, unless their logs have one fixed name, and so no run name.
    if not (copy.logs.name and run.logs.name):
        return True
    return bool(said.deck_name) and (said.deck_name, said.state) == (known.deck_name, known.state)


def _signed_sets(candidates: dict[Path, dict[str, tuple[str, str]]]) -> list[LogSet]:
    """Group logs by name. One that a solver has signed takes in the others of its name."""
    named: dict[tuple[str, str], LogSet] = {}
    runs: dict[tuple[str, str], LogSet] = {}
    for path, names in candidates.items():
        for solver, (name, ending) in names.items():
            named.setdefault((solver, name), LogSet(solver, name)).logs[ending] = path
        if names and (writer := _writer(path)) in names:
            key = (writer, names[writer][0])
            runs[key] = named[key]
    return list(runs.values())


def _run_names(file_name: str) -> dict[str, tuple[str, str]]:
    """For each solver that has logs named like this, the run's name and the log's ending."""
    names = {}
    for solver, each in solvers().items():
        if match := re.fullmatch(each.log_name, file_name, re.I):
            name, ending = (group for group in match.groups() if group is not None)
            names[solver] = (name, ending.lower())
    return names


def _output_names(path: Path) -> dict[str, tuple[str, str]]:
    """A scheduler's output holds what the solver would have written to a .log or an .out."""
    name = path.name.removesuffix(".out")
    return _run_names(f"{name}.out") | _run_names(f"{name}.log")


def _writer(path: Path) -> str:
    """The solver that signed this file, or nothing."""
    try:
        text = log_text(path, _BANNER_BYTES)
    except OSError:
        return ""
    closers = (name for name, each in solvers().items() if re.search(each.log_closing, text))
    return banner_solver(text) or next(closers, "")
