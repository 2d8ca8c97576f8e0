"""The models of all of a workflow's targets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from hierrun.errors import InputError, unknown_name
from hierrun.models.workers import Workers
from hierrun.workflow.inputs import as_number
from hierrun.workflow.target import Settings, TargetModel
from hierrun.workflow.tasks import History, Inputs, Lookup, check_processes, looked_up
from hierrun.workflow.training import each_target, usable_targets

Engine = Literal["nextflow", "snakemake"]


@dataclass(frozen=True)
class WorkflowModel:
    # Those of one process are together.
    targets: Sequence[TargetModel]
    lookups: Sequence[Lookup]
    # The engine whose configuration the requests are written for, unless another is asked for.
    engine: Engine
    seed: int

    @classmethod
    def train(cls, history: History, settings: Settings, workers: Workers | None = None) -> Self:
        models = each_target(TargetModel.fit, usable_targets(history, settings), settings, workers)
        engine: Engine = "snakemake" if set(history.formats) == {"snakemake"} else "nextflow"
        return cls(models, history.lookups, engine, settings.seed)

    @property
    def processes(self) -> list[str]:
        return list(dict.fromkeys(target.process for target in self.targets))

    def only(self, processes: Collection[str]) -> Self:
        check_processes(processes, self.processes)
        return replace(self, targets=[each for each in self.targets if each.process in processes])

    def checked(self, given: Inputs) -> Inputs:
        """Inputs that a person typed, with what they imply. A typo is refused, not ignored."""
        used = {name for target in self.targets for name in target.input_names}
        numbers = {
            name
            for target in self.targets
            if target.regression
            for name in target.regression.encoding.numbers
        }
        for name, text in given.items():
            keyed = [lookup for lookup in self.lookups if lookup.key == name]
            if not used:
                raise InputError(f"Every target has a simple bound, so {name} changes nothing.")
            if name not in used and not keyed:
                raise unknown_name("input", name, used | {lookup.key for lookup in self.lookups})
            if name not in used and not any(text in lookup.rows for lookup in keyed):
                raise unknown_name(name, text, {key for lookup in keyed for key in lookup.rows})
            if name in numbers and as_number(text) is None:
                raise InputError(f"{name} is a number, not {text!r}. Write it like 2.5e6 or 3GB.")
        return looked_up(given, self.lookups)
