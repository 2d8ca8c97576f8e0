"""Two ways from a job to a quantity's distribution: trees, and for few jobs a power law."""

from dataclasses import dataclass

import numpy as np

from hierrun.features import endings
from hierrun.features.encoder import Encoder
from hierrun.features.facts import Facts
from hierrun.features.past import Past
from hierrun.features.size import ModelSize
from hierrun.jobs.quantities import Quantity
from hierrun.models.arrays import Floats
from hierrun.models.distribution import Distribution
from hierrun.models.evidence import log
from hierrun.models.forecaster import Forecaster

_LABELS = ("user", "solver", "stem")
# The power law itself weighs as much as this many exact copies of a job.
_WEIGHT_OF_LAW = 0.3
_FRESH_JOBS = 64


@dataclass(frozen=True)
class Trees:
    """XGBoost on the features that an encoder computes."""

    encoder: Encoder
    forecaster: Forecaster

    @property
    def quantity(self) -> Quantity:
        return self.encoder.quantity

    @property
    def size(self) -> ModelSize | None:
        return self.encoder.size

    def predict(self, jobs: Facts, past: Past) -> Distribution:
        return self.forecaster.predict(self.encoder.evidence(jobs, past))


@dataclass(frozen=True)
class PowerLaw:
    """A power law, moved by as much as it missed the past jobs that are most like a job.

    `examples` has a row for each job that it was fitted to: its labels, its columns, and that miss.
    Jobs that ended after `until` are looked up in the history.
    """

    quantity: Quantity
    size: ModelSize
    examples: list[list[float | None]]
    until: float

    @classmethod
    def of(cls, quantity: Quantity, size: ModelSize, jobs: Facts) -> "PowerLaw":
        rows = cls(quantity, size, [], 0)._rows(jobs)
        examples = np.where(np.isnan(rows), np.array(None), rows).tolist()
        return cls(quantity, size, examples, float(np.fmax.reduce(jobs["end_time"], initial=0)))

    def predict(self, jobs: Facts, past: Past) -> Distribution:
        own, examples = self._rows(jobs), np.array(self.examples, dtype=float)
        latest = past.before(jobs, (), "end_time", _FRESH_JOBS, self.quantity.outcome).rows
        latest = np.where(past.values("end_time", latest) > self.until, latest, -1)
        found, places = np.unique(latest, return_inverse=True)
        fresh = np.vstack([examples, self._rows(past.facts.take(found[found >= 0]))])
        visible = np.zeros((len(jobs), len(fresh) + 1), dtype=bool)
        visible[:, : len(examples)] = True
        columns = np.where(latest < 0, -1, len(examples) + places - (found < 0).sum())
        np.put_along_axis(visible, columns, True, axis=1)
        weights = _likeness(own, fresh) * visible[:, :-1] * ~np.isnan(fresh[:, -1])
        shift = weights @ np.nan_to_num(fresh[:, -1]) / (weights.sum(axis=1) + _WEIGHT_OF_LAW)
        return self.size.trend.distribution(self.size.columns(jobs)).scaled(shift)

    def _rows(self, jobs: Facts) -> Floats:
        """Only a job that ran to its end has a miss."""
        columns = self.size.columns(jobs)
        miss = log(jobs[self.quantity.outcome]) - self.size.trend.conditional(columns)[0]
        miss = np.where(endings.finished(jobs), miss, np.nan)
        return np.column_stack([*(jobs[name] for name in _LABELS), columns, miss])


Estimator = Trees | PowerLaw


def _likeness(own: Floats, others: Floats) -> Floats:
    """A weight for each pair of rows. It falls with their distance, and each other label."""
    distance = np.zeros((len(own), len(others)))
    for column in range(own.shape[1] - 1):
        ours, theirs = own[:, column, None], others[:, column]
        apart = np.abs(ours - theirs) if column >= len(_LABELS) else 1.0 * (ours != theirs)
        distance += np.where(np.isnan(ours + theirs), np.isnan(ours) != np.isnan(theirs), apart)
    return np.exp(-distance)
