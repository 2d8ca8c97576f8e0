"""Numbers as decks write them. Whatever cannot be read is None."""

import ast
import builtins
import math
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from hierrun.solvers.limits import MAX_EXPRESSION_CHARACTERS

_Number = TypeVar("_Number", int, float)

# Fortran writes 1.5D3, and Nastran 1.5+3.
_REAL = re.compile(r"([-+]?(?:\d++\.?\d*+|\.\d++))(?:[ED]([-+]?\d+)|([-+]\d+))?", re.I | re.A)
_LARGEST_COUNT = 1e15
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_MATH = ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan")
_FUNCTIONS = {
    name: getattr(builtins, name) for name in ("abs", "int", "float", "min", "max", "round")
}
_FUNCTIONS |= {name: getattr(math, name) for name in (*_MATH, "pow", "floor", "ceil")}


def real(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        if not (match := _REAL.fullmatch(text.strip())):
            return None
        value = float(f"{match[1]}e{match[2] or match[3] or 0}")
    return value if math.isfinite(value) else None


def integer(text: str) -> int | None:
    value = real(text)
    return int(value) if value is not None and abs(value) < _LARGEST_COUNT else None


def positive(value: _Number | None) -> _Number | None:
    return value if value is not None and 0 < value < math.inf else None


def at(fields: Sequence[str], position: int) -> str:
    """A field by its position, or a blank, since trailing fields may be left out."""
    return fields[position] if position < len(fields) else ""


def total(values: Iterable[_Number | None]) -> _Number | None:
    """A sum, which is unknown if any term is, or if there is none."""
    terms = list(values)
    known = [term for term in terms if term is not None]
    return positive(sum(known)) if len(known) == len(terms) else None


def steps_in(span: float | None, step: float | None) -> int | None:
    """How many steps cover a span. Rounding error does not add one."""
    if span is None or step is None or step <= 0 or not 0 < span / step < _LARGEST_COUNT:
        return None
    return math.ceil(span / step * (1 - 1e-9))


def evaluate(expression: str, names: Mapping[str, float | None]) -> float | None:
    """The value of plain arithmetic. It is parsed and worked out here, and never executed."""
    if len(expression) > MAX_EXPRESSION_CHARACTERS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(expression.strip(), mode="eval")
        value = _value(tree.body, names)
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return real(expression)
    return value if math.isfinite(value) else None


def _value(node: ast.expr, names: Mapping[str, float | None]) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name) if (known := names.get(name)) is not None:
            return known
        case ast.Name(id="pi" | "PI"):
            return math.pi
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand, names))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left, names), _value(right, names))
        case ast.Call(func=ast.Name(id=name), args=arguments) if name.lower() in _FUNCTIONS:
            return float(_FUNCTIONS[name.lower()](*(_value(each, names) for each in arguments)))
    raise ValueError("not arithmetic")
