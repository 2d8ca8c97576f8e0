"""The history data of an Abaqus deck: its steps, and what each solves."""

from dataclasses import dataclass, field

from hierrun.solvers.abaqus.keywords import Block
from hierrun.solvers.deck import Parameters, joined
from hierrun.solvers.numbers import at, integer, positive, real, steps_in, total
from hierrun.solvers.source import Source

_PROCEDURES = {
    "STATIC": "static",
    "FREQUENCY": "modal",
    "COMPLEXFREQUENCY": "complex_modal",
    "BUCKLE": "buckling",
    "DYNAMIC": "transient",
    "DYNAMICTEMPERATURE-DISPLACEMENT": "explicit",
    "MODALDYNAMIC": "transient",
    "STEADYSTATEDYNAMICS": "frequency_response",
    "RANDOMRESPONSE": "frequency_response",
    "RESPONSESPECTRUM": "response_spectrum",
    "HEATTRANSFER": "heat_transfer",
    "COUPLEDTEMPERATURE-DISPLACEMENT": "thermal_stress",
    "COUPLEDTHERMAL-ELECTRICAL": "thermal_electrical",
    "MASSDIFFUSION": "mass_diffusion",
    "GEOSTATIC": "geostatic",
    "SOILS": "soils",
    "VISCO": "visco",
    "DIRECTCYCLIC": "direct_cyclic",
    "STEADYSTATETRANSPORT": "steady_state_transport",
    "SUBSTRUCTUREGENERATE": "component_mode_synthesis",
}
_EIGENVALUES = ("modal", "complex_modal", "buckling")
_WITHOUT_TIME = ("frequency_response", "response_spectrum", "component_mode_synthesis")
_QUASI_STATIC = ("static", "nonlinear_static", "geostatic")


@dataclass
class Step:
    nlgeom: bool | None
    analysis: str | None = None
    modes: int | None = None
    period: float | None = None
    increment: float | None = None
    # Whether the period is real time, not just a scale for the load.
    is_timed: bool = False
    has_fixed_increment: bool = False
    # The largest FACTOR and DT of any mass scaling so far.
    scaling: dict[str, float] = field(default_factory=dict)


@dataclass
class History:
    source: Source
    steps: list[Step] = field(default_factory=list)

    def read(self, block: Block) -> None:
        if block.name == "STEP":
            self._begin(block)
        elif self.steps and block.name in _PROCEDURES and self.steps[-1].analysis is None:
            _read_procedure(block, self.steps[-1])
        elif self.steps and block.name in ("FIXEDMASSSCALING", "VARIABLEMASSSCALING"):
            scaling = self.steps[-1].scaling
            for name in block.options.keys() & {"FACTOR", "DT"}:
                scaling[name] = max(real(block.options[name]) or 0, scaling.get(name, 0))

    @property
    def explicit(self) -> list[Step]:
        return [step for step in self.steps if step.analysis == "explicit"]

    def parameters(self) -> Parameters:
        steps = self.steps
        by_increments = (s for s in steps if s.increment is not None and s.analysis != "explicit")
        return {
            "analysis": joined(step.analysis for step in steps),
            "steps": len(steps) or None,
            "increments": total(steps_in(s.period, s.increment) for s in by_increments),
            "modes": total(step.modes for step in steps if step.analysis in _EIGENVALUES),
            "nlgeom": any(step.nlgeom for step in steps) if steps else None,
            "simulated_time": total(step.period for step in steps if step.is_timed),
            "mass_scaling": any(s.scaling for s in self.explicit) if self.explicit else None,
        }

    def _begin(self, block: Block) -> None:
        """Open a step. NLGEOM and mass scaling carry over from the one before."""
        before = self.steps[-1] if self.steps else Step(None)
        stated = block.options.get("NLGEOM")
        nlgeom = before.nlgeom if stated is None else stated != "NO"
        self.steps.append(Step(nlgeom, scaling=dict(before.scaling)))
        self.source.check_room(self.steps, "steps")


def _read_procedure(block: Block, step: Step) -> None:
    row = block.first_row()
    step.analysis = _PROCEDURES[block.name]
    if block.name == "DYNAMIC" and "EXPLICIT" in block.options:
        step.analysis = "explicit"
    if step.analysis == "explicit" and step.nlgeom is None:
        step.nlgeom = True
    if step.analysis == "static" and step.nlgeom:
        step.analysis = "nonlinear_static"
    if step.analysis in _EIGENVALUES:
        step.modes = positive(integer(at(row, 0)))
    elif step.analysis not in _WITHOUT_TIME:
        # Left out or zero, the period is 1 and the first increment is all of it.
        step.period = positive(real(at(row, 1))) if at(row, 1).strip("0.") else 1.0
        step.increment = real(at(row, 0)) or step.period or 0.0
        step.is_timed = step.analysis not in _QUASI_STATIC and "STEADYSTATE" not in block.options
        step.has_fixed_increment = "DIRECTUSERCONTROL" in block.options
