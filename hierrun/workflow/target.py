"""A target is one resource of one process. It gets a model or, where that would add nothing or
could not be trusted, a simple bound."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hierrun.workflow.inputs import Encoding, Floats, filled
from hierrun.workflow.limits import MAX_FITTED_TASKS
from hierrun.workflow.methods import METHODS, Method
from hierrun.workflow.resources import RESOURCES, Resource
from hierrun.workflow.tasks import Inputs, Task, by_process, needed

# The paper's rule, in hours or gigabytes.
_STEADY_DEVIATION = 0.1
# With fewer, even the largest error seen is exceeded more than one time in twenty.
MIN_TASKS = 20
HEADROOM = 1.2
FEW_TASKS, STEADY, NO_INPUTS = "bound: few tasks", "bound: barely varies", "bound: no inputs"

_EXAMPLES = 40
_BATCH_ROWS = 1000  # A row with a gap stands for one of each example.


@dataclass(frozen=True)
class Settings:
    method: str = "trees"
    # Empty means all that help.
    inputs: Sequence[str] = ()
    seed: int = 0


@dataclass(frozen=True)
class Target:
    process: str
    resource: Resource
    inputs: Sequence[Inputs]
    amounts: Floats

    def __len__(self) -> int:
        return len(self.amounts)

    def rows(self, positions: NDArray[np.intp]) -> Self:
        inputs = [self.inputs[position] for position in positions]
        return replace(self, inputs=inputs, amounts=self.amounts[positions])

    def sample(self, seed: int) -> Self:
        """The tasks that a model is fitted to."""
        if len(self) <= MAX_FITTED_TASKS:
            return self
        return self.rows(np.random.default_rng(seed).permutation(len(self))[:MAX_FITTED_TASKS])

    def encoding(self, settings: Settings) -> Encoding:
        return Encoding.learn(self.sample(settings.seed).inputs, settings.inputs)

    def basis(self, settings: Settings) -> str:
        """The method that predicts it, or why none does."""
        if len(self) < MIN_TASKS:
            return FEW_TASKS
        if self.amounts.std(ddof=1) <= _STEADY_DEVIATION * self.resource.unit:
            return STEADY
        return settings.method if self.encoding(settings).names else NO_INPUTS


def targets_of(tasks: Iterable[Task]) -> Iterator[Target]:
    for process, own in by_process(tasks).items():
        for resource in RESOURCES.values():
            amounts = needed(own, resource)
            measured = np.flatnonzero(~np.isnan(amounts))
            if len(measured):
                inputs = [task.inputs for task in own]
                yield Target(process, resource, inputs, amounts).rows(measured)


@dataclass(frozen=True)
class Usage:
    """What the past tasks needed, whatever their inputs."""

    tasks: int
    smallest: float
    median: float
    percentile_95: float
    largest: float


@dataclass(frozen=True)
class Regression:
    method: Method
    encoding: Encoding
    # Past tasks, as codes, from the one that needed least to the one that needed most.
    examples: Floats

    def interval(self, codes: Floats) -> Floats:
        batches = (codes[at : at + _BATCH_ROWS] for at in range(0, len(codes), _BATCH_ROWS))
        return np.hstack([np.empty((3, 0)), *map(self._of_batch, batches)])

    def _of_batch(self, codes: Floats) -> Floats:
        """An input that is not known may be like that of any past task, and widens the interval."""
        gaps = np.isnan(codes).any(axis=1)
        interval = np.empty((3, len(codes)))
        if not gaps.all():
            interval[:, ~gaps] = self.method.interval(self.encoding.matrix(codes[~gaps]))
        if gaps.any():
            marked = np.nan_to_num(codes[gaps], nan=np.inf)
            distinct, positions = np.unique(marked, axis=0, return_inverse=True)
            guesses = np.where(np.isinf(distinct[:, None]), self.examples, distinct[:, None])
            matrix = self.encoding.matrix(guesses.reshape(-1, codes.shape[1]))
            answers = self.method.interval(matrix).reshape(3, len(distinct), -1)
            for row, share in enumerate((0.05, 0.5, 0.95)):
                interval[row, gaps] = np.quantile(answers[row], share, axis=1)[positions]
        return interval


@dataclass(frozen=True)
class TargetModel:
    process: str
    resource: Resource
    basis: str
    usage: Usage
    regression: Regression | None = None

    @classmethod
    def fit(cls, target: Target, settings: Settings, basis: str | None = None) -> Self:
        """`basis` keeps the choice made on a whole history for a part of it."""
        basis = basis or target.basis(settings)
        quantiles = np.quantile(target.amounts, [0, 0.5, 0.95, 1], method="higher").tolist()
        model = cls(target.process, target.resource, basis, Usage(len(target), *quantiles))
        if basis not in METHODS:
            return model
        target = target.sample(settings.seed)
        encoding = target.encoding(settings)
        if not encoding.names:
            return replace(model, basis=NO_INPUTS)
        codes = filled(encoding.codes(target.inputs))
        method = METHODS[basis](target.resource, settings.seed)
        method.fit(encoding.matrix(codes), target.amounts / target.resource.unit)
        ranks = np.linspace(0, len(target) - 1, min(_EXAMPLES, len(target))).round().astype(int)
        examples = codes[np.argsort(target.amounts, kind="stable")[ranks]]
        return replace(model, regression=Regression(method, encoding, examples))

    @property
    def input_names(self) -> list[str]:
        return self.regression.encoding.names if self.regression else []

    @property
    def bound(self) -> float:
        return HEADROOM * max(self.usage.largest, self.resource.resolution)

    def as_json(self) -> dict[str, Any]:
        return {
            "process": self.process,
            "resource": self.resource.name,
            "tasks": self.usage.tasks,
            "basis": self.basis,
            "inputs": self.input_names,
            f"bound_{self.resource.suffix}": None if self.regression else self.bound,
        }

    def interval(self, tasks: Sequence[Inputs]) -> Floats:
        """Lower bounds, predictions and upper bounds in seconds or bytes, shaped (3, tasks)."""
        if self.regression is None:
            ends = [[self.usage.smallest / HEADROOM], [self.usage.median], [self.bound]]
            return np.tile(ends, len(tasks))
        codes = self.regression.encoding.codes(tasks)
        return np.maximum(self.regression.interval(codes), 0) * self.resource.unit

    def unknown_inputs(self, tasks: Sequence[Inputs]) -> list[list[str]]:
        """For each task, the inputs that are missing, or have a value that was never seen."""
        if self.regression is None:
            return [[] for _ in tasks]
        names = np.array(self.input_names)
        return [names[gaps].tolist() for gaps in np.isnan(self.regression.encoding.codes(tasks))]
