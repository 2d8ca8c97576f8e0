"""Group the files of a folder into runs: the logs that share a name, and their deck."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from hierrun.decks.detect import banner_solver
from hierrun.decks.logs.abaqus import read_abaqus_logs
from hierrun.decks.logs.adams import read_adams_logs
from hierrun.decks.logs.nastran import read_nastran_logs
from hierrun.decks.logs.optistruct import read_optistruct_logs
from hierrun.decks.logs.outcome import Outcome, log_text
from hierrun.decks.logs.radioss import read_radioss_logs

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
DECK_ENDINGS = {
    "nastran": (".bdf", ".dat", ".nas", ".blk", ".bulk"),
    "abaqus": (".inp",),
    "optistruct": (".fem", ".bdf", ".dat", ".nas"),
    "radioss": ("_0000.rad", ".rad", "d00"),
    "adams": (".acf", ".adm"),
}
_MAY_BE_A_LOG = (".f04", ".f06", ".log", ".sta", ".msg", ".dat", ".out")
_BANNER_BYTES = 2**14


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
        names = [named or "", *(self.name + ending for ending in DECK_ENDINGS[self.solver])]
        return next((by_name[name.lower()] for name in names if name.lower() in by_name), None)


def find_log_sets(files: list[Path]) -> list[LogSet]:
    """One log with a solver's banner marks a run, and takes in the others of the same name."""
    runs: dict[tuple[str, str], LogSet] = {}
    candidates = [path for path in files if path.suffix.lower() in _MAY_BE_A_LOG]
    for path in candidates:
        if (solver := _writer(path)) and (split := _split(solver, path)):
            runs.setdefault((solver, split[0]), LogSet(solver, split[0]))
    for solver in {solver for solver, _ in runs}:
        for path in candidates:
            if (split := _split(solver, path)) and (run := runs.get((solver, split[0]))):
                run.logs[split[1]] = path
    return list(runs.values())


def _split(solver: str, path: Path) -> tuple[str, str] | None:
    match = re.fullmatch(f"(.+)({_LOG_ENDINGS[solver]})", path.name, re.I)
    return (match[1], match[2].lower()) if match else None


def _writer(path: Path) -> str | None:
    try:
        return banner_solver(log_text(path, _BANNER_BYTES))
    except OSError:
        return None
