"""Group the files of a folder into runs: the logs that share a name, and their deck."""

import re
from dataclasses import dataclass, field
from pathlib import Path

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

    def outcome(self) -> Outcome | None:
        texts = {ending: log_text(path) for ending, path in (self.shared | self.logs).items()}
        return solvers()[self.solver].read_logs(texts)

    def deck_among(self, files: list[Path], named: str | None = None) -> Path | None:
        """The file that the log names, or else the one that has the run's name."""
        solver = solvers()[self.solver]
        if solver.case_file and (case := files[0].parent / solver.case_file).is_file():
            return case
        by_name = {path.name.lower(): path for path in files if path not in self.logs.values()}
        names = [named or "", *(self.name + ending for ending in solver.deck_endings)]
        return next((by_name[name.lower()] for name in names if name.lower() in by_name), None)


def find_log_sets(files: list[Path]) -> list[LogSet]:
    """Find a folder's runs. A log that a solver has signed takes in the others of its name."""
    named: dict[tuple[str, str], LogSet] = {}
    runs: dict[tuple[str, str], LogSet] = {}
    for path in files:
        names = _run_names(path)
        for solver, (name, ending) in names.items():
            named.setdefault((solver, name), LogSet(solver, name)).logs[ending] = path
        if names and (writer := _writer(path)) in names:
            key = (writer, names[writer][0])
            runs[key] = named[key]
    for run in runs.values():
        is_shared = re.compile(solvers()[run.solver].shared_log_name, re.I).fullmatch
        run.shared = {path.name.lower(): path for path in files if is_shared(path.name)}
    # A script's `> run.log` repeats what the solver said of a run that is already here.
    return [
        run
        for run in runs.values()
        if len(runs) == 1 or list(run.logs) != [".log"] or run.deck_among(files)
    ]


def _run_names(path: Path) -> dict[str, tuple[str, str]]:
    """For each solver that has logs named like this, the run's name and the log's ending."""
    if SCHEDULER_OUTPUT.fullmatch(path.name):
        return {}
    names = {}
    for solver, each in solvers().items():
        if match := re.fullmatch(each.log_name, path.name, re.I):
            name, ending = (group for group in match.groups() if group is not None)
            names[solver] = (name, ending.lower())
    return names


def _writer(path: Path) -> str:
    """The solver that signed this file, or nothing."""
    try:
        text = log_text(path, _BANNER_BYTES)
    except OSError:
        return ""
    closers = (name for name, each in solvers().items() if re.search(each.log_closing, text))
    return banner_solver(text) or next(closers, "")
