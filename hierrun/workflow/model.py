"""The models of all of a workflow's targets, and the choice of those targets."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

from hierrun.display import printable
from hierrun.errors import InputError, unknown_name
from hierrun.models.workers import Workers
from hierrun.workflow.inputs import as_number
from hierrun.workflow.limits import MAX_PROCESSES
from hierrun.workflow.methods import METHODS
from hierrun.workflow.target import Settings, Target, TargetModel, targets_of
from hierrun.workflow.tasks import History, Inputs, Lookup, check_processes, looked_up

Engine = Literal["nextflow", "snakemake"]
_Result = TypeVar("_Result")

# The default's models are fitted in about the time that it takes to start a process.
_MODELS_PER_WORKER = 4
# An input so many times beyond those of past tasks is more likely a slip than a plan.
_FAR_BEYOND = 10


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

    def unlike_past(self, given: Inputs) -> list[str]:
        """A sentence for each number that lies far outside those that were learnt from."""
        seen: dict[str, list[float]] = {}
        for regression in filter(None, (target.regression for target in self.targets)):
            for position, name in enumerate(regression.encoding.numbers):
                seen.setdefault(name, []).extend(regression.examples[:, position])
        sentences = []
        for name, text in given.items():
            if name in seen and (number := as_number(text)) is not None:
                low, high = min(seen[name]), max(seen[name])
                is_below = number < 0 <= low or number <= 0 < low
                if is_below or abs(number) > _FAR_BEYOND * max(high, -low):
                    sentences.append(
                        f"{printable(name)} of {text} is unlike any past task: they had about "
                        f"{low:,.6g} to {high:,.6g}. No request for it can be trusted."
                    )
        return sentences


def usable_targets(history: History, settings: Settings) -> list[Target]:
    if (processes := len({task.process for task in history.tasks})) > MAX_PROCESSES:
        raise InputError(
            f"The tasks name {processes:,} processes, and the limit is {MAX_PROCESSES:,}. Choose "
            "some with --process, and check that samples' names are not taken for processes."
        )
    targets = list(targets_of(history.tasks))
    if not targets:
        raise InputError(
            f"No successful task has a measurement to learn from. {history.summary()} Give a run "
            "in which some finished. A table needs runtime_s, memory_bytes or disk_bytes."
        )
    names = {name for task in history.tasks for name in task.inputs}
    for name in settings.inputs:
        if name not in names:
            raise unknown_name("input", name, map(printable, names))
    return targets


def each_target(
    work: Callable[[Target, Settings], _Result],
    targets: Sequence[Target],
    settings: Settings,
    workers: Workers | None,
) -> list[_Result]:
    """Do the work for each target. Unless told how many, start only the workers that pay."""
    workers = workers or Workers()
    if workers.count is None:
        models = sum(target.basis(settings) in METHODS for target in targets)
        worthwhile = models // _MODELS_PER_WORKER if settings.method == "trees" else models
        workers = replace(workers, count=max(1, min(workers.size, worthwhile)))
    return workers.map(work, [(target, settings) for target in targets])
