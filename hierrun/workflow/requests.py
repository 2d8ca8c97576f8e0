"""What each process should ask for on its first attempt. Attempt n asks for n times as much."""

from dataclasses import dataclass

import numpy as np

from hierrun.workflow.model import WorkflowModel
from hierrun.workflow.resources import Resource
from hierrun.workflow.target import FEW_TASKS, HEADROOM, STEADY, TargetModel
from hierrun.workflow.tasks import INPUT_BYTES, Inputs

RETRIES = 3


@dataclass(frozen=True)
class Request:
    process: str
    resource: Resource
    reason: str
    amount: float
    # Added for each byte of a task's input, by an engine that can.
    per_input_byte: float = 0

    def as_json(self) -> dict[str, object]:
        unit = self.resource.suffix
        return {
            "process": self.process,
            "resource": self.resource.name,
            "reason": self.reason,
            f"recommended_{unit}": self.amount,
            f"per_input_byte_{unit}": self.per_input_byte,
        }


def requests(model: WorkflowModel, given: Inputs, *, by_size: bool = False) -> list[Request]:
    """`given` describes the coming run. `by_size` lets a request follow each task's input size."""
    inputs = model.checked(given)
    return [_request(target, inputs, by_size) for target in model.targets]


def _request(target: TargetModel, inputs: Inputs, by_size: bool) -> Request:
    if by_size and INPUT_BYTES not in inputs and (line := _line_above(target, inputs)):
        return Request(target.process, target.resource, "the model's bound by input size", *line)
    if inputs.keys() & target.input_names:
        reason, amount = "the model's bound", HEADROOM * target.interval([inputs])[2, 0]
    elif target.basis in (FEW_TASKS, STEADY):
        reason, amount = target.basis, target.bound
    else:
        # The few large tasks are left to the retries, the last of which covers any seen.
        reason = "enough for 95% of past tasks"
        amount = max(HEADROOM * target.usage.percentile_95, target.bound / (RETRIES + 1))
    amount = max(float(amount), target.resource.least_request)
    return Request(target.process, target.resource, reason, amount)


def _line_above(target: TargetModel, inputs: Inputs) -> tuple[float, float] | None:
    """The intercept and slope of a line over the upper bounds, if they rise with input size."""
    regression = target.regression
    if regression is None or INPUT_BYTES not in regression.encoding.numbers:
        return None
    sizes = regression.examples[:, regression.encoding.numbers.index(INPUT_BYTES)]
    given = regression.encoding.codes([inputs])
    codes = np.where(np.isnan(given), regression.examples, given)
    bounds = HEADROOM * target.resource.unit * regression.interval(codes)[2]
    both_vary = sizes.min() >= 0 and np.ptp(sizes) >= 1 and bounds.std() > 0
    if not both_vary or np.corrcoef(sizes, bounds)[0, 1] < 0.5:
        return None
    slope = float(np.cov(sizes, bounds)[0, 1] / sizes.var(ddof=1))
    if (intercept := float(np.max(bounds - slope * sizes))) >= 0:
        return intercept, slope
    # So steep a line would ask for nothing below the sizes seen, and through zero far too much.
    return 0, float(np.max(bounds / sizes))
