"""The history data of an Abaqus deck: its steps, and what each solves."""

from dataclasses import dataclass, field

from hierrun.solvers.abaqus.keywords import Block
from hierrun.solvers.deck import Parameters, joined
from hierrun.solvers.numbers import at, integer, positive, real, steps_in, total
from hierrun.solvers.source import Source

PROCEDURES = {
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
# Abaqus prints 1e18 where the deck sets no highest frequency.
_NO_BOUND_HZ = 1e12
_QUASI_STATIC = ("static", "nonlinear_static", "geostatic")


@dataclass
class Step:
    nlgeom: bool | None
    analysis: str | None = None
    modes: int | None = None
    max_frequency: float | None = None
    eigensolver: str | None = None
    period: float | None = None
    increment: float | None = None
    # Whether the period is real time, not just a scale for the load.
    is_timed: bool = False
    has_fixed_increment: bool = False
    # The largest FACTOR and DT of any mass scaling so far.
    scaling: dict[str, float] = field(default_factory=dict)

    def set_procedure(self, keyword: str, options: dict[str, str], row: list[str]) -> None:
        """Take in a keyword such as *STATIC, with its first data line."""
        self.analysis = PROCEDURES[keyword]
        if keyword == "DYNAMIC" and "EXPLICIT" in options:
            self.analysis = "explicit"
        if self.analysis == "explicit" and self.nlgeom is None:
            self.nlgeom = True
        if self.analysis == "static" and self.nlgeom:
            self.analysis = "nonlinear_static"
        if self.analysis == "modal":
            self.eigensolver = options.get("EIGENSOLVER", "LANCZOS").lower()[:16]
            highest = positive(real(at(row, 1 if self.eigensolver == "subspace" else 2)))
            self.max_frequency = highest if highest and highest < _NO_BOUND_HZ else None
        if self.analysis in _EIGENVALUES:
            self.modes = positive(integer(at(row, 0)))
        elif self.analysis not in _WITHOUT_TIME:
            # Left out or zero, the period is 1 and the first increment is all of it.
            self.period = positive(real(at(row, 1))) if at(row, 1).strip("0.") else 1.0
            self.increment = real(at(row, 0)) or self.period or 0.0
            self.is_timed = self.analysis not in _QUASI_STATIC and "STEADYSTATE" not in options
            self.has_fixed_increment = "DIRECTUSERCONTROL" in options


@dataclass
class History:
    source: Source
    steps: list[Step] = field(default_factory=list)
    is_open: bool = False

    def read(self, block: Block) -> None:
        if block.name == "STEP":
            self._begin(block)
        elif block.name == "ENDSTEP":
            self.is_open = False
        elif self.steps and block.name in PROCEDURES and self.steps[-1].analysis is None:
            self.steps[-1].set_procedure(block.name, block.options, block.first_row())
        elif self.steps and block.name in ("FIXEDMASSSCALING", "VARIABLEMASSSCALING"):
            scaling = self.steps[-1].scaling
            for name in block.options.keys() & {"FACTOR", "DT"}:
                scaling[name] = max(real(block.options[name]) or 0, scaling.get(name, 0))

    @property
    def explicit(self) -> list[Step]:
        return [step for step in self.steps if step.analysis == "explicit"]

    def _begin(self, block: Block) -> None:
        """Open a step. NLGEOM and mass scaling carry over from the one before."""
        before = self.steps[-1] if self.steps else Step(None)
        stated = block.options.get("NLGEOM")
        nlgeom = before.nlgeom if stated is None else stated != "NO"
        self.steps.append(Step(nlgeom, scaling=dict(before.scaling)))
        self.is_open = True
        self.source.check_room(self.steps, "steps")


def step_parameters(steps: list[Step]) -> Parameters:
    explicit = [step for step in steps if step.analysis == "explicit"]
    by_increments = (s for s in steps if s.increment is not None and s.analysis != "explicit")
    return {
        "analysis": joined(step.analysis for step in steps),
        "steps": len(steps) or None,
        "increments": total(steps_in(s.period, s.increment) for s in by_increments),
        "modes": total(step.modes for step in steps if step.analysis in _EIGENVALUES),
        "max_frequency": max(filter(None, (step.max_frequency for step in steps)), default=None),
        "eigensolver": joined(step.eigensolver for step in steps),
        "nlgeom": any(step.nlgeom for step in steps) if steps else None,
        "simulated_time": total(step.period for step in steps if step.is_timed),
        "mass_scaling": any(step.scaling for step in explicit) if explicit else None,
    }
