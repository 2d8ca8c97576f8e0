"""What a solver's TOML file may say."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from hierrun.jobs.table import COLUMNS, OUTCOMES, TEXT

FORMAT_VERSION = 1
GENERIC = "generic"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("type", "family", mode="before", check_fields=False)
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return word.strip().lower() if isinstance(word, str) else word


class Parameter(_Section):
    """A column of the job table that is known before the run, and becomes a feature."""

    type: Literal["integer", "number", "category", "flag"]
    label: str
    help: str = ""
    unit: str = ""
    min: float | None = None
    max: float | None = None
    # Offered in the form. Other values are accepted, since decks and sites name more.
    choices: tuple[str, ...] = ()
    # Whether it measures the model's size, as nodes and elements each do.
    size: bool = False
    # The power of it with which runtime usually grows. A short history starts from this.
    exponent: float = Field(default=0, ge=-3, le=3)

    @model_validator(mode="after")
    def _range_is_not_empty(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g})")
        return self

    @property
    def is_numeric(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def bounds(self) -> tuple[float, float]:
        return (
            -math.inf if self.min is None else self.min,
            math.inf if self.max is None else self.max,
        )

    @property
    def range_text(self) -> str:
        """`from 1 to 1,000`, to follow "must be"."""
        low, high = (f"{end:,.15g}" for end in self.bounds)
        if self.min is None:
            return "a number" if self.max is None else f"at most {high}"
        return f"at least {low}" if self.max is None else f"from {low} to {high}"


def _compiling(patterns: tuple[str, ...]) -> tuple[str, ...]:
    for pattern in patterns:
        try:
            re.compile(pattern, re.IGNORECASE)  # As it is searched, so that it compiles once.
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"{pattern!r} is no regular expression: {error}") from error
    return patterns


_Patterns = Annotated[tuple[str, ...], AfterValidator(_compiling)]


class Recognise(_Section):
    """Regular expressions, each searched in the field that it is named for, in any case."""

    application: _Patterns = ()
    command: _Patterns = ()
    licence: _Patterns = ()
    name: _Patterns = ()
    comment: _Patterns = ()
    queue: _Patterns = ()
    deck_suffixes: tuple[str, ...] = ()
    # Those of `deck_suffixes` that do not point to this solver, since others use them too.
    shared_suffixes: tuple[str, ...] = ()
    # On the solver's command line: its cores, as the first group, and calls that solve nothing.
    cores: _Patterns = ()
    helpers: _Patterns = ()

    @field_validator("cores")
    @classmethod
    def _have_a_group(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if bare := [
            pattern for pattern in patterns if not re.compile(pattern, re.IGNORECASE).groups
        ]:
            raise ValueError(f"{bare[0]!r} needs brackets around the number of cores")
        return patterns

    @field_validator("deck_suffixes", "shared_suffixes")
    @classmethod
    def _in_lower_case(cls, suffixes: tuple[str, ...]) -> tuple[str, ...]:
        """`CAS`, `*.cas` and `.cas` are the same suffix."""
        endings = [suffix.strip().lstrip("*").lower() for suffix in suffixes]
        if not all(ending.strip(".") for ending in endings):
            raise ValueError("a suffix is empty")
        return tuple(ending if "." in ending else f".{ending}" for ending in endings)


class Tokens(_Section):
    """The tokens that a job takes: the whole part of base + factor * (cores - free) ** exponent."""

    base: float = Field(default=0, ge=0, le=1e9)
    factor: float = Field(default=1, ge=0, le=1e9)
    free_cores: int = Field(default=0, ge=0, le=10**9)
    exponent: float = Field(default=1, gt=0, le=2)

    def on(self, cores: float) -> int:
        tokens = self.base + self.factor * math.pow(max(cores - self.free_cores, 0), self.exponent)
        return math.floor(round(tokens, 9))  # 0.29 * 100 is not 28.


class Licence(_Section):
    # Regular expressions for licences that it draws on, besides those that it is recognised by.
    names: _Patterns = ()
    tokens: Tokens | None = None


class AdmissibleRuntime(_Section):
    min_s: float = Field(default=0.001, gt=0)
    max_s: float = Field(default=366 * 86_400, gt=0)

    @model_validator(mode="after")
    def _range_is_not_empty(self) -> Self:
        if self.min_s > self.max_s:
            raise ValueError(f"min_s ({self.min_s:g}) is above max_s ({self.max_s:g})")
        return self


class SolverConfig(_Section):
    format: int = Field(default=FORMAT_VERSION, ge=1)
    name: str = Field(pattern=r"^[a-z0-9][a-z0-9_.+-]*$")
    label: str
    family: Literal["implicit", "explicit", "multibody", "any"]
    recognise: Recognise = Recognise()
    licence: Licence = Licence()
    runtime: AdmissibleRuntime = AdmissibleRuntime()
    parameters: dict[str, Parameter] = {}

    @property
    def sizes(self) -> list[str]:
        """The parameters that tell a deck's size: those marked so, or else all of its numbers."""
        numbers = {n: p for n, p in self.parameters.items() if p.is_numeric and n not in COLUMNS}
        return [name for name, each in numbers.items() if each.size] or list(numbers)

    @field_validator("format")
    @classmethod
    def _format_is_known(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError(f"this hierrun reads up to format {FORMAT_VERSION}; upgrade it")
        return version

    @field_validator("parameters")
    @classmethod
    def _known_before_the_run(cls, parameters: dict[str, Parameter]) -> dict[str, Parameter]:
        if outcomes := [name for name in parameters if name in OUTCOMES]:
            raise ValueError(f"{outcomes[0]} is known only after the run, so it cannot be an input")
        for name in parameters.keys() & COLUMNS.keys():
            if (COLUMNS[name] == TEXT) != (parameters[name].type == "category"):
                kind = "text" if COLUMNS[name] == TEXT else "not text"
                raise ValueError(f"{name} is {kind} in the job table; change its type or its name")
        return parameters
