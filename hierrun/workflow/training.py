"""Choose what to learn from a history, and spread the work on its targets over processes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from hierrun.display import printable
from hierrun.errors import InputError, unknown_name
from hierrun.models.workers import Workers
from hierrun.workflow.limits import MAX_PROCESSES
from hierrun.workflow.methods import METHODS
from hierrun.workflow.target import Settings, Target, targets_of
from hierrun.workflow.tasks import History

_Result = TypeVar("_Result")

# The default's models are fitted in about the time that it takes to start a process.
_MODELS_PER_WORKER = 4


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
    """Where the number of workers is left open, only as many start as the models repay."""
    workers = workers or Workers()
    if workers.count is None:
        models = sum(target.basis(settings) in METHODS for target in targets)
        worthwhile = models // _MODELS_PER_WORKER if settings.method == "trees" else models
        workers = replace(workers, count=max(1, min(workers.size, worthwhile)))
    return workers.map(work, [(target, settings) for target in targets])
