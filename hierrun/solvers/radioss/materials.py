"""Density and stiffness of Radioss material laws, and the units that they are given in."""

from dataclasses import dataclass

from hierrun.solvers.numbers import at, positive, real
from hierrun.solvers.radioss.blocks import Block, Values, columns, number

# Laws whose line after the density starts with Young's modulus, by number and by name.
_MODULUS_FIRST = (
    "LAW1 ELAST LAW2 PLAS_JOHNS PLAS_ZERIL LAW3 HYDPLA LAW4 HYD_JCOOK LAW10 DPRAG1 LAW12 3D_COMP "
    "LAW14 COMPSO LAW15 CHANG LAW19 FABRI LAW21 DPRAG LAW22 DAMA LAW23 PLAS_DAMA LAW24 CONC "
    "LAW25 COMPSH LAW27 PLAS_BRIT LAW28 HONEYCOMB LAW32 HILL LAW33 FOAM_PLAS LAW35 FOAM_VISC "
    "LAW36 PLAS_TAB LAW38 VISC_TAB LAW43 HILL_TAB LAW44 COWPER LAW48 ZHAO LAW49 STEINB LAW52 "
    "GURSON LAW57 BARLAT3 LAW58 FABR_A LAW60 PLAS_T3 LAW66 LAW70 FOAM_TAB LAW76 SAMP LAW78 LAW87"
)
LINEAR_LAWS = ("LAW0", "VOID", "LAW1", "ELAST", "LAW13", "RIGID", "LAW19", "FABRI", "GAS")
LAWS_WITHOUT_STEP = ("LAW0", "VOID", "LAW13", "RIGID")
_PREFIXES = {"": 1.0, "k": 1e3, "d": 0.1, "c": 0.01, "m": 1e-3, "mu": 1e-6, "u": 1e-6, "n": 1e-9}
_OTHER_UNITS = {"in": 0.0254, "ft": 0.3048, "min": 60.0, "h": 3600.0}


@dataclass(frozen=True)
class Units:
    """A system of units, in metres and seconds. Mass cancels out of a time step."""

    length: float = 1.0
    time: float = 1.0


@dataclass(frozen=True)
class Material:
    law: str
    # As written, since a parameter may be defined further down.
    density: str
    modulus: str
    units: int | None


def read_material(block: Block) -> Material:
    law, lines = at(block.words, 1), block.first_lines()
    density, modulus = (columns(at(lines, row), 20)[0] for row in (1, 2))
    return Material(law, density, modulus if law in _MODULUS_FIRST.split() else "", block.ids[1])


def bulk_modulus(block: Block, values: Values) -> float | None:
    """C1 of a polynomial or linear equation of state."""
    if at(block.words, 1) not in ("POLYNOMIAL", "LINEAR"):
        return None
    return number(columns(at(block.first_lines(), 1), 20, 20)[1], values)


def read_units(line: str) -> Units | None:
    """The units on a line of mass, length and time, each a name or a factor."""
    _, length, time = columns(line, 20, 20, 20)
    metres, seconds = _factor(length, "m"), _factor(time, "s")
    return Units(metres, seconds) if metres and seconds else None


def _factor(name: str, base: str) -> float | None:
    named = {prefix + base: factor for prefix, factor in _PREFIXES.items()} | _OTHER_UNITS
    return named.get(name.lower()) or positive(real(name))
