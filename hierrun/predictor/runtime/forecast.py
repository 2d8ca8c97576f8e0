"""What the predictor says of some jobs: their distributions, and the fields read from those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hierrun.jobs.quantities import RESOURCES
from hierrun.models.arrays import Floats, Integers, Mask
from hierrun.models.distribution import Distribution

FINISH_FIELDS = ("time_to_finish_s", "time_to_finish_low_s", "time_to_finish_high_s")
RISK_FIELDS = ("p_hit_limit", "p_hit_advised_limit")
ADVICE_FIELDS = ("recommended_walltime_s", *(each.recommended for each in RESOURCES), *RISK_FIELDS)


@dataclass(frozen=True)
class Forecast:
    """The answer for some `rows` of the jobs asked about, all from one submodel.

    `finish` is the time that the work needs if nothing stops it, and `runtime` the time for which
    the machine is held. Both count from the job's start.
    """

    finish: Distribution
    runtime: Distribution
    edges: Sequence[float]
    # The time after which each job is killed. NaN without a request, or where none is enforced.
    limit: Floats
    # The time that each job has run already. NaN unless it is running.
    elapsed: Floats
    advice: Mapping[str, Floats]
    # What the estimate rests on, and which jobs seem to run to their limit on purpose.
    by_deck: bool
    by_request: bool
    by_own_jobs: Mask
    restarts: Mask
    rows: Integers = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    scope: str = ""

    @cached_property
    def is_doomed(self) -> Mask:
        """Which jobs will probably be stopped at their limit."""
        return self.finish.above(self.limit) > 0.5

    def fields(self) -> dict[str, Floats]:
        """The numbers, under the names that answers have everywhere."""
        probabilities = self.runtime.class_probabilities(self.edges)
        runtime = self._range(self.runtime)
        finish = np.maximum(self._range(self.finish), runtime)
        if self.restarts.any():
            # The work of a job that restarts from a checkpoint is to run until it is stopped.
            segment = np.where(self.restarts, self.advice["recommended_walltime_s"], np.inf)
            runtime[:2] = np.minimum(runtime[:2], segment)
            finish = np.minimum(finish, np.maximum(segment, runtime))
        return {
            "predicted_class": probabilities.argmax(axis=1).astype(float),
            **{f"p_class_{k}": column for k, column in enumerate(probabilities.T)},
            **dict(
                zip(
                    ("predicted_runtime_s", "runtime_low_s", "runtime_high_s"), runtime, strict=True
                )
            ),
            **dict(zip(FINISH_FIELDS, finish, strict=True)),
            "remaining_s": runtime[0] - self.elapsed,
            **self.advice,
        }

    def limit_outlook(self) -> NDArray[np.object_]:
        """What will probably become of each job at its limit. None where it has none."""
        outlooks = np.where(self.is_doomed, "killed", "finishes").astype(object)
        outlooks[np.isnan(self.limit)] = None
        outlooks[self.restarts] = "restarts"
        return outlooks

    def basis(self) -> list[str]:
        """What each estimate rests on, above all."""
        if self.by_deck:
            return ["deck"] * len(self.limit)
        words = (
            ("request", "request_and_recent_jobs")
            if self.by_request
            else ("history", "recent_jobs")
        )
        return [words[known] for known in self.by_own_jobs.tolist()]

    def _range(self, times: Distribution) -> Floats:
        """The median, and the ends of the 90% range."""
        # Histories count whole seconds, so many jobs tie. A range must not stop just short of them.
        median, low, high = times.summary
        per_second = np.where(high < 10, 100, 1)
        return np.fmax([median, low, np.ceil(high * per_second) / per_second], self.elapsed)


def gathered(forecasts: Sequence[Forecast], count: int) -> dict[str, Floats]:
    """The forecasts' fields, in the order of the jobs. NaN where a submodel has no such field."""
    classes = max((len(each.edges) + 1 for each in forecasts), default=0)
    names = (
        "predicted_class",
        "predicted_runtime_s",
        *(f"p_class_{k}" for k in range(classes)),
        "runtime_low_s",
        "runtime_high_s",
        *ADVICE_FIELDS,
        *FINISH_FIELDS,
        "remaining_s",
    )
    columns = dict(zip(names, np.full((len(names), count), np.nan), strict=True))
    for forecast in forecasts:
        for name, values in forecast.fields().items():
            columns[name][forecast.rows] = values
    return columns
