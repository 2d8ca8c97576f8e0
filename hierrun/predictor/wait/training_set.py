"""What the wait models learn from: a sample of jobs, their history, and their runtimes unseen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hierrun.errors import InputError
from hierrun.features.encoder import Encoder
from hierrun.features.facts import SCHEDULER_LABELS, SCHEDULER_NUMBERS, Facts
from hierrun.features.past import Past
from hierrun.features.queue.cluster import RUNNING, Cluster, cores_of, waits
from hierrun.features.queue.encoder import WaitEncoder
from hierrun.features.sampling import Sample, draw
from hierrun.jobs.config import Parameter
from hierrun.jobs.quantities import RUNTIME
from hierrun.models.arrays import Integers
from hierrun.models.distribution import Distribution
from hierrun.models.forecaster import Effort, Examples, Forecaster, fit_forecaster
from hierrun.models.hierarchy import Hierarchy
from hierrun.predictor.wait import LEAST_JOBS

_MOST_JOBS, _MOST_RUNTIME_JOBS = 20_000, 4000
_RUNTIME_EFFORT = Effort(15_000, 30)
_RUNTIME_FIELDS = (*SCHEDULER_NUMBERS, *SCHEDULER_LABELS, "stem", "submit_time")


@dataclass(frozen=True)
class RoughRuntime:
    """A quick runtime model. `trial` has its predictions for held-out jobs, which it had not seen.

    `places` says where each job of the sample is in `trial`, or is -1.
    """

    encoder: Encoder
    forecaster: Forecaster
    trial: Distribution
    places: Integers

    def distribution(self, jobs: Facts, past: Past) -> Distribution:
        return self.forecaster.predict(self.encoder.evidence(jobs, past))


@dataclass(frozen=True)
class WaitTrainingSet:
    sample: Sample
    past: Past
    cluster: Cluster
    encoder: WaitEncoder
    seed: int
    runtime: RoughRuntime | None = None

    @classmethod
    def of(
        cls,
        history: Facts,
        until: float,
        parameters: Mapping[str, Parameter],
        seed: int,
        effort: float = 1,
    ) -> "WaitTrainingSet":
        """From the waits and runtimes that were over before `until`."""
        training = cls.among(history, np.flatnonzero(history["start_time"] < until), seed, effort)
        return replace(training, runtime=training._rough_runtime(until, parameters))

    @classmethod
    def among(
        cls, history: Facts, rows: Integers, seed: int, effort: float = 1
    ) -> "WaitTrainingSet":
        """From the waits of these rows alone. `effort` is the share of the usual sample's size."""
        usable = np.zeros(len(history), dtype=bool)
        usable[rows] = ~np.isnan(waits(history)[rows])
        if usable.sum() < LEAST_JOBS:
            raise InputError(
                f"Too few queue waits to learn from: {usable.sum()}, where at least {LEAST_JOBS} "
                "are needed. Give a longer history."
            )
        sample = draw(history, usable, "start_time", round(effort * _MOST_JOBS), seed)
        jobs, cluster = sample.jobs, Cluster(history)
        owners = (name for name in ("user", "account", "group") if jobs.known(name).any())
        in_use = np.quantile(cluster.load(RUNNING, jobs)["cores"], 0.99)
        capacity = float(max(in_use, np.nanmax(cores_of(jobs), initial=1)))
        return cls(
            sample, Past(history), cluster, WaitEncoder(next(owners, "user"), capacity), seed
        )

    def _rough_runtime(
        self, until: float, parameters: Mapping[str, Parameter]
    ) -> RoughRuntime | None:
        """The total is calibrated on jobs that neither model saw, so both hold out the same."""
        sample = self.sample
        ended = (sample.jobs["end_time"] < until) & (sample.jobs["runtime_s"] > 0)
        older, latest = np.flatnonzero(ended & ~sample.held_out), ended & sample.held_out
        if not len(older) or not latest.any():
            return None
        chosen = latest.copy()
        chosen[older[:: 1 + len(older) // _MOST_RUNTIME_JOBS]] = True
        part = sample.take(chosen)
        y = part.jobs["runtime_s"]
        fields = tuple(name for name in _RUNTIME_FIELDS if part.jobs.known(name).any())
        encoder = Encoder.fit(RUNTIME, fields, part.jobs, parameters)
        examples = Examples(encoder.evidence(part.jobs, self.past), y, part.weight, part.held_out)
        forecaster, trial = fit_forecaster(
            examples, Hierarchy.from_edges([]), _RUNTIME_EFFORT, self.seed
        )
        return RoughRuntime(encoder, forecaster, trial, np.where(latest, latest.cumsum() - 1, -1))
