"""What OpenFOAM's programs print: a solver's log tells of a run, and a mesher's of the cells."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from hierrun.solvers.dates import timestamp
from hierrun.solvers.deck import Parameters
from hierrun.solvers.logs import Outcome, last, last_count, last_number, seconds
from hierrun.solvers.numbers import integer, positive, real, total
from hierrun.solvers.openfoam.case import turbulence_kind

_SOLVER = re.compile(r"\w+(?<!To)Foam|foam(?:Multi)?Run")
# These take steps or solve equations, but only to prepare a run or to look at its results.
_NO_RUN = re.compile(r"^\S*(?:[pP]otentialFoam|Mesh|[pP]ostProcess)| -(?:postProcess|dry-run)")
FAILED = re.compile(r"FOAM FATAL|Foam::error::printStack|Foam::sig\w+::sigHandler|\[stack trace\]")
_STOPPED_EARLY = re.compile(r"solution converged in |Stopping calculation|USER REQUESTED ABORT")
_NUMBER = r"(-?\d[\d.]*+(?:e[-+]?\d+)?)"
_TIME = re.compile(rf"\n(?:Time|Iteration) ?[=:] {_NUMBER}")
_CLOCKS = re.compile(r"\nExecutionTime = ([\d.:e+-]+)(?: s)? +ClockTime = ([\d.:e+-]+)(?= s|\n)")


@dataclass(frozen=True)
class Printout:
    """What one start of one program printed, from the command on its `Exec` line onwards."""

    text: str

    @property
    def command(self) -> str:
        return self.text.partition("\n")[0].strip()

    @property
    def program(self) -> str:
        return last(r"^(?:\S*[/\\])?([\w.+-]{1,100})", self.command).removesuffix(".exe")

    @property
    def is_solve(self) -> bool:
        """Whether this is a solver. One that a site has built may have any name."""
        if _NO_RUN.search(self.command.replace(self.command.partition(" ")[0], self.program, 1)):
            return False
        takes_steps = _TIME.search(self.text) and _CLOCKS.search(self.text)
        return bool(_SOLVER.fullmatch(self.program) or takes_steps)

    @property
    def has_ended(self) -> bool:
        after_last_step = self.text[max(self.text.rfind("\nTime = "), 0) :]
        return bool(re.search(r"\nEnd\.?[ \t]*(?:\n|$)", after_last_step))

    @property
    def started(self) -> datetime | None:
        stated = re.search(r"\nDate +: (\w+ +\d+) (\d+) *\nTime +: (\S+)", self.text)
        return timestamp(f"{stated[1]}, {stated[2]} {stated[3]}") if stated else None

    @property
    def start_time(self) -> float | None:
        """The simulated time that it started from."""
        stated = re.search(rf"\nCreate .{{0,100}}for time = {_NUMBER}", self.text)
        return real(stated[1]) if stated else None

    @property
    def last_time(self) -> float | None:
        return real(last(_TIME.pattern, self.text))

    @property
    def end_time(self) -> float | None:
        """The time that it was set to end at, which shows only if it got there."""
        return self.last_time if self.has_ended and not _STOPPED_EARLY.search(self.text) else None


@dataclass(frozen=True)
class LoggedMesh:
    """The cells last stated, and those before and after the last snappyHexMesh."""

    cells: int | None = None
    background: int | None = None
    refined: int | None = None


def printouts(text: str) -> list[Printout]:
    """A log's parts. A script may send several programs' output, or a restart's, to one file."""
    return [Printout(part) for part in re.split(r"\nExec +: ", text)[1:]]


def solves(text: str) -> list[Printout]:
    return [each for each in printouts(text) if each.is_solve]


def read_logs(logs: dict[str, str]) -> Outcome | None:
    if not (runs := solves(logs[""])):
        return None
    run = runs[-1]
    state = "completed" if run.has_ended else "failed" if FAILED.search(run.text) else None
    notes = [f"Its log holds {len(runs)} runs, and only the last is read."] if runs[1:] else []
    if run.start_time:
        notes.append(f"It starts at time {run.start_time:g}, and only the steps from there count.")
    mesh = logged_mesh(logs.values())
    cells = mesh.refined if mesh.refined and mesh.cells == mesh.background else mesh.cells
    return Outcome(
        state=state,
        runtime_s=_runtime(run.text) if state else None,
        cpus=last_number(r"\nnProcs *: *(\d+)", run.text),
        started=run.started,
        deck_name="controlDict",
        parameters=logged_parameters(run) | {"elements": cells},
        notes=tuple(notes),
    )


def logged_parameters(run: Printout) -> Parameters:
    """What the log shows of the case's settings, as the case's reader gives them."""
    text, start, end = run.text, run.start_time or 0, run.end_time
    span = positive(end - start) if end is not None else None
    first = _TIME.search(text)
    step = positive((real(first[1]) or 0) - start) if first else None
    is_fixed = "\ndeltaT = " not in text
    transient = None
    if re.search(r"\nSIMPLE\b|steady-state mode|\nUsing LTS", text):
        transient = False
    elif "Courant Number" in text or not is_fixed:
        transient = True
    module = last(r"\nSelecting solver (\w+)", text) if run.program == "foamRun" else ""
    return {
        "analysis": module or run.program or None,
        "time_steps": positive(integer(f"{span / step:.0f}"))
        if span and step and is_fixed
        else None,
        "simulated_time": span if transient else None,
        "transient": transient,
        "turbulence": turbulence_kind(last(r"\nSelecting turbulence model type (\w+)", text)),
        "subdomains": last_count(r"\nnProcs *: *(\d+)", text),
    }


def logged_mesh(texts: Iterable[str]) -> LoggedMesh:
    """What the meshers and checkers that ran to their end say of the cells."""
    parts = [each for text in texts for each in printouts(text)]
    cells = background = refined = None
    for part in sorted(parts, key=lambda each: each.started or datetime.min):
        if not part.has_ended or " -region" in part.command:
            continue
        if stages := re.findall(r" : cells: ?(\d+) +faces:", part.text):
            background, refined = (positive(integer(stages[place])) for place in (0, -1))
            cells = refined
        elif part.program == "decomposePar":
            shares = re.findall(r"\n +Number of cells = (\d+)", part.text)
            cells = total(map(integer, shares)) or cells
        else:
            cells = last_count(r"\n +(?:nCells|cells): *(\d+)", part.text) or cells
    return LoggedMesh(cells, background, refined)


def _runtime(text: str) -> float | None:
    """The wall clock. It ticks in whole seconds, so the CPU time refines it where they agree."""
    cpu, wall = map(_duration, (_CLOCKS.findall(text) or [("", "")])[-1])
    return cpu if cpu and wall is not None and abs(cpu - wall) < 1 else wall


def _duration(text: str) -> float | None:
    """Seconds, from `41.95` or from `1-02:03:04`, which begins with the days."""
    days, clock = text.split("-", 1) if re.match(r"\d{1,3}-", text) else ("0", text)
    rest = seconds(clock)
    return None if rest is None else int(days) * 86_400 + rest
