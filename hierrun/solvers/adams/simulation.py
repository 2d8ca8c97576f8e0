"""Follow a run's commands, to see what it simulates and for how long."""

from dataclasses import dataclass, field

from hierrun.solvers.adams.statements import Statement
from hierrun.solvers.deck import Parameters, joined
from hierrun.solvers.numbers import positive, steps_in, total

_ANALYSES = {
    "DYNAMICS": "dynamic",
    "TRANSIENT": "dynamic",
    "STATICS": "static",
    "KINEMATICS": "kinematic",
}
_INTEGRATORS = ("GSTIFF", "WSTIFF", "HHT", "NEWMARK", "CONSTANT_BDF", "HASTIFF", "ABAM", "RKF45")


@dataclass
class Simulation:
    analyses: dict[str, None] = field(default_factory=dict)
    integrator: str | None = None
    tolerance: float | None = None
    greatest_step: float | None = None
    # The length of each stretch of time that is simulated, and its steps.
    spans: list[float | None] = field(default_factory=list)
    steps: list[int | None] = field(default_factory=list)
    clock: float = 0.0

    def read(self, statement: Statement) -> None:
        if statement.is_a("SIMULATE"):
            self._simulate(statement)
        elif statement.is_a("LINEAR"):
            self.analyses["modal"] = None
        elif statement.is_a("INTEGRATOR"):
            named = (name.lower() for name in _INTEGRATORS if statement.has_flag(name))
            self.integrator = next(named, self.integrator)
            self.tolerance = positive(statement.number("ERROR")) or self.tolerance
            self.greatest_step = positive(statement.number("HMAX")) or self.greatest_step

    def parameters(self) -> Parameters:
        time = total(self.spans)
        return {
            "analysis": joined(self.analyses),
            "integrator": self.integrator,
            "tolerance": self.tolerance,
            "simulated_time": time and float(f"{time:.12g}"),
            "time_steps": total(self.steps),
        }

    def _simulate(self, command: Statement) -> None:
        analysis = next((kind for name, kind in _ANALYSES.items() if command.has_flag(name)), None)
        if analysis is None:
            return
        self.analyses[analysis] = None
        if not command.text("END") and not command.text("DURATION"):
            return
        end = command.number("END")
        span = command.number("DURATION") if end is None else end - self.clock
        if span is not None and span <= 0:  # It resumes a run that a sensor may have stopped.
            return
        self.clock += span or 0
        self.spans.append(span)
        counts = [steps_in(command.number("STEPS"), 1), steps_in(span, command.number("DTOUT"))]
        if analysis == "dynamic":
            counts.append(steps_in(span, self.greatest_step))
        self.steps.append(max(filter(None, counts), default=None))
