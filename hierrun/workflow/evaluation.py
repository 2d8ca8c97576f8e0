"""Score each method on tasks that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.model_selection import PredefinedSplit

from hierrun.errors import InputError
from hierrun.models.workers import Workers
from hierrun.workflow.inputs import Floats
from hierrun.workflow.methods import BASELINES, METHODS, PAPER_METHODS
from hierrun.workflow.model import each_target, usable_targets
from hierrun.workflow.resources import Resource
from hierrun.workflow.target import Settings, Target, TargetModel, targets_of
from hierrun.workflow.tasks import History, looked_up

_FOLDS = 5


@dataclass(frozen=True)
class Scores:
    """A method's errors, as fractions. A task that used nothing has no percentage error."""

    mape: float
    median_relative_error: float
    under_provisioned: float
    # The paper's measure: tasks outside the interval, on either side.
    coverage_error: float
    # These two are summed over the tasks, and divided by the sum of what they used.
    interval_width: float
    waste: float

    @classmethod
    def of(cls, actual: Floats, interval: Floats) -> Self:
        low, predicted, high = interval
        used = actual > 0
        errors = np.abs(predicted[used] / actual[used] - 1) if used.any() else np.array([np.nan])
        total = actual.sum() or np.nan
        # Bounds pass through other units, and a tie must not be lost to rounding.
        above, below = actual > high * (1 + 1e-9), actual < low * (1 - 1e-9)
        return cls(
            mape=float(errors.mean()),
            median_relative_error=float(np.median(errors)),
            under_provisioned=float(above.mean()),
            coverage_error=float((above | below).mean()),
            interval_width=float((high - low).sum() / total),
            waste=float(np.maximum(high - actual, 0).sum() / total),
        )


@dataclass(frozen=True)
class Trial:
    """One target's unseen tasks, and what each method said of them. The chosen one is first."""

    process: str
    resource: Resource
    inputs: Sequence[str]
    actual: Floats
    intervals: Mapping[str, Floats]

    @property
    def method(self) -> str:
        return next(iter(self.intervals))

    def scores(self) -> dict[str, Scores]:
        return {name: Scores.of(self.actual, each) for name, each in self.intervals.items()}

    def as_json(self) -> dict[str, Any]:
        scores = {name: asdict(each) for name, each in self.scores().items()}
        return {
            "process": self.process,
            "resource": self.resource.name,
            "tasks": len(self.actual),
            "inputs": list(self.inputs),
            "method": self.method,
            **scores.pop(self.method),
            "peers": scores,
        }


@dataclass(frozen=True)
class Evaluation:
    split: str
    trials: Sequence[Trial]
    bounds: Sequence[TargetModel]

    def as_json(self) -> dict[str, Any]:
        return {
            "split": self.split,
            "targets": [trial.as_json() for trial in self.trials],
            "bounds": [target.as_json() for target in self.bounds],
        }


def evaluate(
    history: History,
    settings: Settings,
    *,
    test: History | None = None,
    paper: bool = False,
    workers: Workers | None = None,
) -> Evaluation:
    """By cross-validation or, given `test`, on its tasks. `paper` adds the paper's two models."""
    methods = list(dict.fromkeys([settings.method, *(PAPER_METHODS if paper else ()), *BASELINES]))
    modelled, bounds = [], []
    for target in usable_targets(history, settings):
        if (basis := target.basis(settings)) in METHODS:
            modelled.append(target)
        else:
            bounds.append(TargetModel.fit(target, settings, basis))
    if test is None:
        split = f"{_FOLDS}-fold cross-validation"
        work = partial(_cross_validate, methods=methods)
    else:
        unseen = _unseen(history, test)
        modelled = [target for target in modelled if _key(target) in unseen]
        split, work = "held-out runs", partial(_hold_out, methods=methods, unseen=unseen)
    return Evaluation(split, each_target(work, modelled, settings, workers), bounds)


def out_of_fold(target: Target, settings: Settings, basis: str) -> Floats:
    interval = np.empty((3, len(target)))
    fold = np.random.default_rng(settings.seed).permutation(len(target)) % _FOLDS
    for train, test in PredefinedSplit(fold).split():
        model = TargetModel.fit(target.rows(train), settings, basis)
        interval[:, test] = model.interval(target.rows(test).inputs)
    return interval


def _cross_validate(target: Target, settings: Settings, methods: Sequence[str]) -> Trial:
    intervals = {method: out_of_fold(target, settings, method) for method in methods}
    inputs = target.encoding(settings).names
    return Trial(target.process, target.resource, inputs, target.amounts, intervals)


def _hold_out(
    target: Target,
    settings: Settings,
    methods: Sequence[str],
    unseen: Mapping[tuple[str, str], Target],
) -> Trial:
    test = unseen[_key(target)]
    models = {method: TargetModel.fit(target, settings, method) for method in methods}
    intervals = {method: model.interval(test.inputs) for method, model in models.items()}
    inputs = models[settings.method].input_names
    return Trial(target.process, target.resource, inputs, test.amounts, intervals)


def _unseen(history: History, test: History) -> dict[tuple[str, str], Target]:
    known = {task.identity for task in history.tasks} - {None}
    tasks = [
        replace(task, inputs=looked_up(task.inputs, history.lookups))
        for task in test.tasks
        if task.identity not in known
    ]
    if shared := len(test.tasks) - len(tasks):
        test.remark("--test", f"left out {shared:,} of its tasks, which are in the training runs.")
    targets = {_key(target): target for target in targets_of(tasks)}
    if not {task.process for task in history.tasks} & {process for process, _ in targets}:
        raise InputError(
            "The test runs have no new, successful task of a process in the training runs. "
            "Give other runs of the same workflow."
        )
    return targets


def _key(target: Target) -> tuple[str, str]:
    return target.process, target.resource.name
