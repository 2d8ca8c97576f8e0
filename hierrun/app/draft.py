"""What stands in the form: a function of the files present and the values typed, and no more."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from hierrun.answers.explain import model_parameters
from hierrun.app.fields import check_range, parsed, written
from hierrun.app.job_files import Uploaded
from hierrun.errors import InputError
from hierrun.features.facts import TOKENS
from hierrun.jobs.config import GENERIC, Parameter, SolverConfig


@dataclass(frozen=True)
class Draft:
    """`typed` is the visitor's own text. It overrides the `given` values, of files or defaults.

    Those stay exact, though they are shown rounded.
    """

    solver: str
    given: Mapping[str, Any]
    typed: Mapping[str, str]
    files: Uploaded

    @classmethod
    def of(
        cls,
        solver: str,
        config: SolverConfig,
        files: Uploaded,
        typed: Mapping[str, str],
        typical: Mapping[str, Any],
        user: str | None,
    ) -> Self:
        """The form. A `typical` job stands in it until the visitor describes their own."""
        given = dict(files.job if files.sources or files.refusal else typical)
        sizes = [name for name in model_parameters(config) if config.parameters[name].is_numeric]
        if not files.sources and any(typed.get(name) for name in sizes):
            given = {name: value for name, value in given.items() if name not in sizes}
        # A script's nodes and tokens go with its cores.
        if "cpus" in typed and typed["cpus"].strip() != f"{given.get('cpus', 0):.0f}":
            given = {name: given[name] for name in given if name not in ("nodes", TOKENS)}
        return cls(solver, ({"user": user} if user else {}) | given, dict(typed), files)

    def text(self, name: str, parameter: Parameter) -> str:
        if name in self.typed:
            return self.typed[name]
        return written(name, self.given[name], parameter) if name in self.given else ""

    def job(self, parameters: Mapping[str, Parameter]) -> tuple[dict[str, Any], dict[str, str]]:
        """The job, and what is wrong at which field."""
        job = {name: self.given[name] for name in ("workdir", TOKENS) if name in self.given}
        job |= {} if self.solver == GENERIC else {"solver": self.solver}
        faults = {}
        for name, parameter in parameters.items():
            try:
                if text := self.typed.get(name, "").strip():
                    job[name] = parsed(name, text, parameter)
                elif name in self.given and name not in self.typed:
                    check_range(name, self.given[name], parameter)
                    job[name] = self.given[name]
            except InputError as fault:
                faults[name] = str(fault)
        return job, faults

    def overridden(self, parameters: Mapping[str, Parameter]) -> dict[str, str]:
        """What the files say, at each field where the visitor has typed something else."""
        job, _ = self.job(parameters)
        return {
            name: written(name, self.files.job[name], parameter)
            for name, parameter in parameters.items()
            if name in self.typed and self.files.job.get(name) not in (None, job.get(name))
        }
