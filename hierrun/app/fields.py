"""A job's values as an analyst would type them, and back."""

import re
from typing import Any

from hierrun import display
from hierrun.app.limits import MAX_FIELD_CHARACTERS
from hierrun.errors import InputError
from hierrun.files.values import parse_duration, parse_size
from hierrun.jobs.config import Parameter, SolverConfig

_NAME = Parameter(
    type="category",
    label="Job name",
    help="Your earlier jobs with a name like this are among the best evidence.",
)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([\s.,'_])\d{3}(\1\d{3})*")
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def fields_of(config: SolverConfig) -> dict[str, Parameter]:
    return {"name": _NAME} | config.parameters


def label_of(parameter: Parameter) -> str:
    """The label with the unit, unless it is a count or is typed with the value."""
    says_more = parameter.type == "number" and parameter.unit not in ("", "s", "bytes")
    return f"{parameter.label} ({parameter.unit})" if says_more else parameter.label


def written(name: str, value: Any, parameter: Parameter) -> str:
    if parameter.type == "category":
        return str(value)
    if parameter.type == "flag":
        return "yes" if value else "no"
    if name.endswith("_s"):
        return display.walltime(value) if value >= 60 else display.duration(value)
    if name.endswith("_bytes"):
        return display.size(value)
    return f"{value:,.0f}" if parameter.type == "integer" else f"{value:.6g}"


def parsed(name: str, text: str, parameter: Parameter) -> float | str:
    """The value, or an InputError that is short enough to stand under its field."""
    if len(text) > MAX_FIELD_CHARACTERS:
        raise InputError(f"At most {MAX_FIELD_CHARACTERS} characters.")
    if parameter.type == "category":
        return text
    if parameter.type == "flag":
        return float(text == "yes")
    number = _amount(name, text) if name.endswith(("_s", "_bytes")) else _number(text, parameter)
    check_range(name, number, parameter)
    return number


def check_range(name: str, value: Any, parameter: Parameter) -> None:
    low, high = parameter.bounds
    if parameter.is_numeric and not low <= value <= high:
        if name.endswith(("_s", "_bytes")):
            say = display.duration if name.endswith("_s") else display.size
            raise InputError(f"At least {say(low)}." if value < low else f"At most {say(high)}.")
        raise InputError(f"Must be {parameter.range_text}.")


def _amount(name: str, text: str) -> float:
    is_time = name.endswith("_s")
    if re.fullmatch(r"[-+\d.,]+([eE][-+]?\d+)?", text):
        raise InputError(f"Add a unit, such as {text} {'h' if is_time else 'GB'}.")
    try:
        return parse_duration(text) if is_time else parse_size(text)
    except ValueError as error:
        raise InputError(str(error)) from None


def _number(text: str, parameter: Parameter) -> float:
    is_whole = parameter.type == "integer"
    if _TWO_READINGS.fullmatch(text):
        # Only the English reading is taken: 1,500 of what is counted, and 1.500 of what is not.
        if ("," in text) != is_whole:
            raise InputError("This could be thousands or decimals. Leave out the separator.")
        return float(text.replace(",", ""))
    if _GROUPED.fullmatch(text):
        return float(re.sub(r"\D", "", text))
    if not _NUMBER.fullmatch(text):
        raise InputError("Give a number, such as 250000 or 2.5e5.")
    number = float(text.replace(",", "."))
    if is_whole and not number.is_integer():
        raise InputError("Give a whole number.")
    return number
