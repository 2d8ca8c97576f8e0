"""Group the files of a folder into runs: the logs that share a name, and their deck."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from hierrun.solvers.detect import banner_solver
from hierrun.solvers.logs.abaqus import read_abaqus_logs
from hierrun.solvers.logs.adams import read_adams_logs
from hierrun.solvers.logs.nastran import read_nastran_logs
from hierrun.solvers.logs.optistruct import read_optistruct_logs
from hierrun.solvers.logs.outcome import Outcome, log_text
from hierrun.solvers.logs.radioss import read_radioss_logs

_READERS = {
    "nastran": read_nastran_logs,
    "abaqus": read_abaqus_logs,
    "optistruct": read_optistruct_logs,
    "radioss": read_radioss_logs,
    "adams": read_adams_logs,
}
_LOG_ENDINGS = {
    "nastran": r"\.f04|\.f06|\.log",
    "abaqus": r"\.log|\.sta|\.msg|\.dat",
    "optistruct": r"\.out",
    "radioss": r"_\d{4}\.out",
    "adams": r"\.msg",
}
_DECK_ENDINGS = {
    "nastran": (".bdf", ".dat", ".nas", ".blk", ".bulk"),
    "abaqus": (".inp",),
    "optistruct": (".fem", ".bdf", ".dat", ".nas"),
    "radioss": ("_0000.rad", ".rad", "d00"),
    "adams": (".acf", ".adm"),
}
_MAY_BE_A_LOG = (".f04", ".f06", ".log", ".sta", ".msg", ".dat", ".out")
_BANNER_BYTES = 2**14
# For a log whose banner is gone, or is that of a version not seen here.
_CLOSING_WORDS = {
    "nastran": r" EXIT +BEGN|\* \* \* END OF JOB",
    "abaqus": r"\n *(?:THE ANALYSIS HAS |WALLCLOCK TIME \(SEC\))",
    "optistruct": r"\n *ELAPSED TIME +\d+:\d\d:\d\d",
    "radioss": r"\n *(?:NORMAL|ERROR) TERMINATION",
    "adams": r"\nElapsed time = [\d.]+s,",
}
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

    def outcome(self) -> Outcome:
        return _READERS[self.solver]({end: log_text(path) for end, path in self.logs.items()})

    def deck_among(self, files: Iterable[Path], named: str | None = None) -> Path | None:
        """The file that the log names, or else the one that has the run's name."""
        by_name = {path.name.lower(): path for path in files if path not in self.logs.values()}
        names = [named or "", *(self.name + ending for ending in _DECK_ENDINGS[self.solver])]
        return next((by_name[name.lower()] for name in names if name.lower() in by_name), None)


def find_log_sets(files: list[Path]) -> list[LogSet]:
    """One log that a solver has signed marks a run, and takes in the others of the same name."""
    runs: dict[tuple[str, str], LogSet] = {}
    candidates = [
        path
        for path in files
        if path.suffix.lower() in _MAY_BE_A_LOG and not SCHEDULER_OUTPUT.fullmatch(path.name)
    ]
    for path in candidates:
        if (solver := _writer(path)) and (split := _split(solver, path)):
            runs.setdefault((solver, split[0]), LogSet(solver, split[0]))
    for solver in {solver for solver, _ in runs}:
        for path in candidates:
            if (split := _split(solver, path)) and (run := runs.get((solver, split[0]))):
                run.logs[split[1]] = path
    # A script's `> run.log` repeats what the solver said of a run that is already here.
    return [
        run
        for run in runs.values()
        if len(runs) == 1 or list(run.logs) != [".log"] or run.deck_among(files)
    ]


def _split(solver: str, path: Path) -> tuple[str, str] | None:
    match = re.fullmatch(f"(.+)({_LOG_ENDINGS[solver]})", path.name, re.I)
    return (match[1], match[2].lower()) if match else None


def _writer(path: Path) -> str | None:
    try:
        text = log_text(path, _BANNER_BYTES)
    except OSError:
        return None
    closers = (solver for solver, words in _CLOSING_WORDS.items() if re.search(words, text))
    return banner_solver(text) or next(closers, None)
