"""How fast sound travels in each material that states its stiffness on its first card."""

from dataclasses import dataclass

from hierrun.solvers.deck import Shape
from hierrun.solvers.lsdyna.cards import Card
from hierrun.solvers.lsdyna.keywords import Transform
from hierrun.solvers.time_step import sound_speed

# Each law by its number and by its name, grouped by the fields that follow the density.
_YOUNG_AND_POISSON = {
    1: "ELASTIC",
    3: "PLASTIC_KINEMATIC",
    18: "POWER_LAW_PLASTICITY",
    19: "STRAIN_RATE_DEPENDENT_PLASTICITY",
    24: "PIECEWISE_LINEAR_PLASTICITY",
    26: "HONEYCOMB",
    32: "LAMINATED_GLASS",
    36: "3-PARAMETER_BARLAT",
    37: "TRANSVERSELY_ANISOTROPIC_ELASTIC_PLASTIC",
    63: "CRUSHABLE_FOAM",
    81: "PLASTICITY_WITH_DAMAGE",
    89: "PLASTICITY_POLYMER",
    98: "SIMPLIFIED_JOHNSON_COOK",
    100: "SPOTWELD",
    107: "MODIFIED_JOHNSON_COOK",
    120: "GURSON",
    123: "MODIFIED_PIECEWISE_LINEAR_PLASTICITY",
    124: "PLASTICITY_COMPRESSION_TENSION",
    126: "MODIFIED_HONEYCOMB",
    133: "BARLAT_YLD2000",
    224: "TABULATED_JOHNSON_COOK",
}
_YOUNG = {57: "LOW_DENSITY_FOAM", 83: "FU_CHANG_FOAM"}
_TWO_DIRECTIONS = {
    2: "ORTHOTROPIC_ELASTIC",
    22: "COMPOSITE_DAMAGE",
    34: "FABRIC",
    54: "ENHANCED_COMPOSITE_DAMAGE",
    58: "LAMINATED_COMPOSITE_FABRIC",
}
_SHEAR = {
    10: "ELASTIC_PLASTIC_HYDRO",
    11: "STEINBERG",
    12: "ISOTROPIC_ELASTIC_PLASTIC",
    15: "JOHNSON_COOK",
    110: "JOHNSON_HOLMQUIST_CERAMICS",
    111: "JOHNSON_HOLMQUIST_CONCRETE",
}
_BULK = {6: "VISCOELASTIC", 76: "GENERAL_VISCOELASTIC", 181: "SIMPLIFIED_RUBBER"}
_NULL, _RIGID = 9, 20
_NAMED = {_NULL: "NULL", _RIGID: "RIGID"} | _YOUNG_AND_POISSON | _YOUNG | _TWO_DIRECTIONS
_NUMBERS = {name: number for number, name in (_NAMED | _SHEAR | _BULK).items()}
# Options that leave the first card as it is.
_OPTIONS = ("_TITLE", "_LOG_INTERPOLATION", "_STOCHASTIC", "_RTCL", "_DAMAGE-FAILURE", "_FLUID")
# A metal's, for the laws that state only a shear modulus.
_USUAL_POISSON = 0.3


@dataclass(frozen=True)
class EquationOfState:
    # Its keyword, without EOS_.
    name: str
    first: Card
    second: Card

    def bulk_modulus(self, density: float) -> float | None:
        if self.name.startswith(("GRUNEISEN", "004")):
            speed = self.first.number(1) or 0
            return density * speed * speed
        if self.name.startswith(("LINEAR_POLYNOMIAL", "001")):
            c1, c4, c5 = (self.first.number(position) or 0 for position in (2, 5, 6))
            # A gas has no C1, and is as stiff as its initial energy makes it.
            return c1 + (c5 + c4 * c4) * (self.second.number(0) or 0)
        return None


@dataclass(frozen=True)
class Material:
    # Its keyword, without MAT_.
    name: str
    card: Card
    transform: Transform
    state: EquationOfState | None = None

    @property
    def law(self) -> int | None:
        name = self.name
        for option in _OPTIONS:
            name = name.removesuffix(option)
        return int(name[:3]) if name[:3].isdecimal() else _NUMBERS.get(name)

    def sets_step(self, shape: Shape) -> bool:
        """Rigid parts do not, nor do the null shells and beams that are there for contact."""
        return self.law != _RIGID and (self.law != _NULL or shape.is_solid)

    def sound_speed(self, shape: Shape) -> float | None:
        speed = sound_speed(self._stiffness(shape), self.card.number(1))
        return speed and speed * self.transform.length / self.transform.time

    def _stiffness(self, shape: Shape) -> float | None:
        first, second = (self.card.number(position) or 0 for position in (2, 3))
        if self.law == _NULL and self.state:
            return self.state.bulk_modulus(self.card.number(1) or 0)
        if self.law in _YOUNG_AND_POISSON:
            return _confined(first, second, shape)
        if self.law in _SHEAR:
            return _confined(2 * first * (1 + _USUAL_POISSON), _USUAL_POISSON, shape)
        if self.law in _TWO_DIRECTIONS:
            return max(first, second)
        return first if self.law in _YOUNG or self.law in _BULK else None


def _confined(young: float, poisson: float, shape: Shape) -> float:
    """The stiffness that a wave meets, which is greater where it cannot bulge sideways."""
    if shape is Shape.LINE or not 0 < poisson < 0.5:
        return young
    if shape.is_solid:
        return young * (1 - poisson) / ((1 + poisson) * (1 - 2 * poisson))
    return young / (1 - poisson**2)
