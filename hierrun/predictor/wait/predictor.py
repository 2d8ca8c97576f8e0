"""The one road to a wait prediction, for backtests, the command line, the app and the server."""

from dataclasses import dataclass

import numpy as np

from hierrun.features.facts import Facts
from hierrun.features.queue.encoder import Sources, WaitEncoder
from hierrun.models.arrays import Floats, Mask
from hierrun.models.calibration import HIGH, LOW, Calibration
from hierrun.models.distribution import Distribution
from hierrun.models.forecaster import Forecaster
from hierrun.predictor.runtime.forecast import Forecast
from hierrun.predictor.wait.total import added

TYPICAL_FIELDS = ("predicted_wait_s", "predicted_total_s", "results_by_s")
LOW_FIELDS = ("wait_low_s", "total_low_s")
HIGH_FIELDS = ("wait_high_s", "total_high_s", "results_by_high_s")
_TOTAL_FIELDS = ("predicted_total_s", "total_low_s", "total_high_s")
_WAIT_FIELDS = ("predicted_wait_s", "wait_low_s", "wait_high_s")
FIELDS = (*_WAIT_FIELDS, *_TOTAL_FIELDS, "results_by_s", "results_by_high_s")


@dataclass(frozen=True)
class Runs:
    """What follows some jobs' waits: the time on the machine, and that of the runs that finish."""

    runtime: Distribution
    finished: Distribution
    # The expected time to finish. NaN for a job that will probably be stopped first.
    expected: Floats

    @classmethod
    def of(cls, forecast: Forecast) -> "Runs":
        expected = np.maximum(forecast.finish.median, forecast.runtime.median)
        stopped = forecast.is_doomed | forecast.restarts | (expected > forecast.limit)
        finished = forecast.finish.given_below(forecast.limit)
        return cls(forecast.runtime, finished, np.where(stopped, np.nan, expected))

    def take(self, rows: Mask) -> "Runs":
        if rows.all():
            return self
        return Runs(self.runtime.take(rows), self.finished.take(rows), self.expected[rows])


@dataclass(frozen=True)
class WaitSubmodel:
    """The models for one kind of question."""

    encoder: WaitEncoder
    wait: Forecaster
    total: Calibration
    class_shares: list[float]

    def distribution(self, jobs: Facts, sources: Sources) -> Distribution:
        return self.wait.predict(self.encoder.evidence(jobs, sources))

    def typical(self, wait: Distribution) -> Floats:
        """The median, with rare classes counted up. Its class is the predicted class.

        A plain median would all but never foresee a long wait on a machine that is often idle.
        """
        chances = wait.class_probabilities(self.wait.hierarchy.edges)
        tilted = chances / np.array(self.class_shares) ** self.encoder.tuning.rarity
        still_needed = tilted.sum(axis=1, keepdims=True) / 2 - (tilted.cumsum(axis=1) - tilted)
        below = (still_needed / np.maximum(tilted, 1e-12)).clip(0, 1)
        return _whole_seconds(wait.quantile((below * chances).sum(axis=1)))

    def fields(self, wait: Distribution, runtime: Distribution) -> dict[str, Floats]:
        """The wait and the total, under the names that answers have everywhere."""
        _, earliest, latest = self.total.apply(added(wait, runtime)).summary
        return self._fields(wait, runtime.median, earliest, latest)

    def results(self, wait: Distribution, runs: Runs) -> dict[str, Floats]:
        """The `fields`, and when the results arrive: a time at which no job is killed."""
        totals = self.total.apply(added(wait, runs.runtime, runs.finished))
        _, (earliest, _), (latest, results_by) = totals.summary.reshape(3, 2, len(wait))
        fields = self._fields(wait, runs.runtime.median, earliest, latest)
        likely = np.rint(fields["predicted_wait_s"] + runs.expected)
        results_by = np.maximum(np.maximum(np.ceil(results_by), fields["wait_high_s"]), likely)
        return fields | {"results_by_s": likely, "results_by_high_s": results_by}

    def _fields(
        self, wait: Distribution, runtime: Floats, earliest: Floats, latest: Floats
    ) -> dict[str, Floats]:
        low, high = _wait_range(wait)
        typical = self.typical(wait).clip(low, high)
        # So that the start and the runtime which a user is told add up.
        total = np.rint(typical + runtime)
        earliest = np.fmin(np.floor(earliest), total)
        latest = np.fmax(np.fmax(np.ceil(latest), high), total)
        values = typical, low, high, total, earliest, latest
        return dict(zip((*_WAIT_FIELDS, *_TOTAL_FIELDS), values, strict=True))


@dataclass(frozen=True)
class WaitPredictor:
    """For a new job, with a listing and without, and for what is left of a queued job's wait."""

    informed: WaitSubmodel
    blind: WaitSubmodel
    queued: WaitSubmodel | None


def _wait_range(wait: Distribution) -> tuple[Floats, Floats]:
    """The 90% range. No wait falls below 0, so there the upper end takes half of that risk."""
    low, high, lower_high = wait.quantiles(LOW, HIGH, HIGH - LOW / 2)
    low = _whole_seconds(low)
    return low, np.ceil(np.where(low > 0, high, lower_high))


def _whole_seconds(seconds: Floats) -> Floats:
    """Round up, and to 0 below a second, which the model does not tell from no wait."""
    return np.where(seconds > 1, np.ceil(seconds), 0)
