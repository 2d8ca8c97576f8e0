"""What an APDL file solves: a load step for each SOLVE, with the settings in force by then."""

from dataclasses import dataclass, replace

from hierrun.solvers.ansys.commands import Command
from hierrun.solvers.deck import Parameters, joined
from hierrun.solvers.numbers import positive, steps_in, total
from hierrun.solvers.source import Source

# By ANTYPE's number, and by the first letters of its name.
ANALYSES = {
    **dict.fromkeys(("", "0", "STAT"), "static"),
    **dict.fromkeys(("1", "BUCK"), "buckling"),
    **dict.fromkeys(("2", "MODA"), "modal"),
    **dict.fromkeys(("3", "HARM"), "frequency_response"),
    **dict.fromkeys(("4", "TRAN"), "transient"),
    **dict.fromkeys(("7", "SUBS"), "component_mode_synthesis"),
    **dict.fromkeys(("8", "SPEC"), "response_spectrum"),
}
_NONLINEAR_MATERIALS = (
    "PLAS",
    "BISO",
    "BKIN",
    "MISO",
    "MKIN",
    "KINH",
    "NLIS",
    "CHAB",
    "HYPE",
    "CREE",
)


@dataclass
class _Step:
    analysis: str | None = "static"
    nlgeom: bool = False
    modes: int | None = None
    max_frequency: float | None = None
    # A step is divided by a count or by a length of time, whichever was given last.
    substeps: int | None = None
    time_step: float | None = None
    start_time: float = 0
    end_time: float | None = None

    @property
    def increments(self) -> int | None:
        span = self.end_time - self.start_time if self.end_time else 1
        return steps_in(span, self.time_step) if self.time_step else self.substeps or 1


class Solution:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._steps: list[_Step] = []
        self._next = _Step()
        self._has_left_solver = False
        self._is_counted = True
        self._has_plasticity = False
        self._equation_solver: str | None = None

    def read(self, command: Command) -> None:
        step = self._next
        # APDL needs only the first four letters of a command.
        match command.name[:4]:
            case "ANTY":
                self._read_analysis(command)
            case "NLGE":
                step.nlgeom = command.word(0) in ("ON", "1")
            case "MODO":
                step.modes, step.max_frequency = command.count(1), positive(command.number(3))
            case "BUCO":
                step.modes = command.count(1)
            case "NSUB":
                step.substeps, step.time_step = command.count(0), None
            case "DELT":
                step.substeps, step.time_step = None, positive(command.number(0))
            case "TIME":
                step.end_time = positive(command.number(0))
            case "EQSL":
                self._equation_solver = equation_solver(command.word(0))
            case "TB":
                self._has_plasticity |= command.word(0).startswith(_NONLINEAR_MATERIALS)
            case "/SOL" | "FINI":
                self._has_left_solver = command.name.startswith("FINI")
            case "SOLV" | "LSSO" if not self._has_left_solver:
                self._solve(command)

    def parameters(self, *, is_thermal: bool) -> Parameters:
        steps = self._steps
        counted = steps if self._is_counted else []

        def of(*analyses: str) -> list[_Step]:
            return [step for step in counted if step.analysis in analyses]

        return {
            "analysis": joined(
                analysis_name(step.analysis, nlgeom=step.nlgeom, is_thermal=is_thermal)
                for step in steps
            ),
            "steps": len(counted) or None,
            "increments": total(step.increments for step in of("static", "transient")),
            "modes": total(step.modes for step in of("modal", "buckling")),
            "max_frequency": max(
                filter(None, (s.max_frequency for s in of("modal"))), default=None
            ),
            "frequencies": total(step.substeps for step in of("frequency_response")),
            "nlgeom": any(step.nlgeom for step in steps) if steps else None,
            "plasticity": self._has_plasticity,
            "equation_solver": self._equation_solver,
        }

    def _read_analysis(self, command: Command) -> None:
        if command.word(1).startswith("REST"):
            self._source.lacks("This is a restart")
            self._next.analysis = ANALYSES.get(command.word(0)[:4]) if command.word(0) else None
        else:
            self._next.analysis = ANALYSES.get(command.word(0)[:4])

    def _solve(self, command: Command) -> None:
        step = self._next
        self._is_counted &= command.name.startswith("SOLV") and not command.is_repeated
        self._steps.append(step)
        self._source.check_room(self._steps, "load steps")
        # Without a TIME of its own, a step ends 1 after the one before.
        self._next = replace(step, start_time=step.end_time or step.start_time + 1, end_time=None)


def analysis_name(analysis: str | None, *, nlgeom: bool, is_thermal: bool) -> str | None:
    if is_thermal and analysis in ("static", "transient"):
        return "heat_transfer"
    return "nonlinear_static" if analysis == "static" and nlgeom else analysis


def equation_solver(word: str) -> str | None:
    known = ("sparse", "pcg", "jcg", "iccg", "qmr", "mixed")
    return next((name for name in known if word.lower().startswith(name[:4])), None)
