"""What stands in a visitor's form. It outlives the widgets, which vanish with their page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

from hierrun.app import fields
from hierrun.errors import InputError
from hierrun.jobs.config import GENERIC, Parameter


@dataclass
class Draft:
    """`given` values come from files or defaults, and stay exact though they are shown rounded.

    `typed` is the visitor's own text, which overrides them.
    """

    solver: str
    given: dict[str, Any]
    typed: dict[str, str] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _identity: UUID = field(default_factory=uuid4)

    def key(self, name: str) -> str:
        """Each draft has widgets of its own, so that none shows what an earlier one held."""
        return f"{self._identity} {name}"

    def text(self, name: str, parameter: Parameter) -> str:
        if name in self.typed:
            return self.typed[name]
        return fields.written(name, self.given[name], parameter) if name in self.given else ""

    def job(self, parameters: Mapping[str, Parameter]) -> tuple[dict[str, Any], dict[str, str]]:
        """The job, and what is wrong at which field."""
        job = {"workdir": self.given["workdir"]} if "workdir" in self.given else {}
        job |= {} if self.solver == GENERIC else {"solver": self.solver}
        faults = {}
        for name, parameter in parameters.items():
            try:
                if text := self.typed.get(name, "").strip():
                    job[name] = fields.parsed(name, text, parameter)
                elif name in self.given and name not in self.typed:
                    fields.check_range(name, self.given[name], parameter)
                    job[name] = self.given[name]
            except InputError as fault:
                faults[name] = str(fault)
        return job, faults
