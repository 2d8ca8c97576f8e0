"""Replay a backtest's jobs under each policy, and compare the waits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.evaluation.backtest import Backtest, Replay
from hierrun.evaluation.savings.backfilling import Policy
from hierrun.evaluation.savings.pools import pools_of
from hierrun.evaluation.savings.queue import LITTLE_QUEUE_S, ReplayedQueue
from hierrun.evaluation.savings.waste import waste_of
from hierrun.evaluation.scores import Scores
from hierrun.features.facts import REQUEST
from hierrun.features.queue.cluster import waits as real_waits
from hierrun.models.arrays import Floats
from hierrun.models.workers import Workers
from hierrun.predictor.soft import SOFT_WALLTIME, SoftRule

REPLAYS = 5
# Each class of width, and the largest share of a pool's cores that its jobs take.
WIDTHS = {"up to 1%": 0.01, "1 to 5%": 0.05, "5 to 25%": 0.25, "over 25%": 1.0}

_NEEDED = ("submit_time", "cpus", REQUEST)
_LEAST_REPLAYED = 9


@dataclass(frozen=True)
class Savings:
    """Each policy's waits, with a row for each replay, beside what the backtest says of waste."""

    queue: ReplayedQueue
    waits: dict[str, Floats]
    rule: SoftRule
    is_size_given: bool
    real_mean_wait_s: float
    # How many of the replayed jobs the advice would kill, as a hard limit.
    killed_by_advice: int
    waste: pd.DataFrame
    scores: Scores

    def figures(self, policy: str) -> dict[str, Floats]:
        return self.queue.figures(self.waits[policy])

    def change(self, policy: str, figure: str = "mean_wait_s") -> tuple[float, float, float]:
        """A figure's change from the requests', as a share: overall, and its least and most."""
        return _change(self.figures(policy)[figure], self.figures("requests")[figure])

    def by_width(self, policy: str) -> dict[str, tuple[int, Floats]]:
        """For each class of width that has jobs: their count, and each replay's mean wait."""
        classes = np.searchsorted(list(WIDTHS.values()), self.queue.widths)
        return {
            name: (int(own.sum()), self.waits[policy][:, own].mean(axis=1))
            for number, name in enumerate(WIDTHS)
            if (own := classes == number).any()
        }

    def change_by_width(self, policy: str) -> dict[str, tuple[float, float, float]]:
        before, after = self.by_width("requests"), self.by_width(policy)
        return {name: _change(after[name][1], before[name][1]) for name in before}

    @property
    def has_little_queue(self) -> bool:
        return bool(self.waits["requests"].mean() < LITTLE_QUEUE_S)


def check_columns(jobs: pd.DataFrame) -> None:
    """Refuse a history that no queue can be replayed from."""
    if missing := [name for name in _NEEDED if jobs[name].isna().all()]:
        raise InputError(
            f"The queue cannot be replayed: the history has no {' and no '.join(missing)}. "
            f"Export that too, or say where it is with --map {missing[0]}=HEADING."
        )


def queue_of(replay: Replay, cpus: int | None) -> ReplayedQueue:
    """The tested jobs, in a cluster of `cpus` cores or else of the history's peak use."""
    pools = pools_of(replay.jobs, replay.facts, replay.facts["runtime_s"] > 0, cpus)
    queue = ReplayedQueue.of(replay.facts, replay.tested, pools)
    if len(queue) < _LEAST_REPLAYED:
        fit = f", and fit into --cpus {cpus}" if cpus else ""
        raise InputError(
            f"Too few jobs to replay: {len(queue)} of the latest {len(replay.tested):,} have cpus "
            f"and {REQUEST}{fit}. Give a longer or fuller history."
        )
    return queue


def study(
    replay: Replay,
    found: Backtest,
    queue: ReplayedQueue,
    workers: Workers,
    *,
    seed: int = 0,
    is_size_given: bool = False,
) -> Savings:
    own, outlived = np.isin(replay.tested, queue.rows), found.soft.outlived
    predictions = found.predictions[own]
    advice = np.ceil(predictions["recommended_walltime_s"].to_numpy())
    advice = np.where(np.isnan(advice), queue.request, advice)
    last_two = found.methods["last_two"]["predicted_runtime_s"].to_numpy()[own]
    policies = {
        "requests": Policy(queue.request),
        "last_two": Policy(last_two.clip(min=1), outlived),
        "soft": Policy(predictions[SOFT_WALLTIME].to_numpy(), outlived),
        "advice": Policy(advice, are_limits=True),
        "truth": Policy(queue.runtime),
    }
    waits = workers.map(queue.waits, [(policy, REPLAYS, seed) for policy in policies.values()])
    tested = replay.facts.take(replay.tested)
    return Savings(
        queue,
        dict(zip(policies, waits, strict=True)),
        found.soft,
        is_size_given,
        real_mean_wait_s=float(pd.Series(real_waits(tested)[own]).mean()),
        killed_by_advice=int((advice < queue.runtime).sum()),
        waste=waste_of(replay.jobs.iloc[replay.tested], tested, found.predictions),
        scores=found.scores,
    )


def _change(after: Floats, before: Floats) -> tuple[float, float, float]:
    if not before.all():
        return (np.nan,) * 3
    changes = after / before - 1
    return float(after.mean() / before.mean() - 1), float(changes.min()), float(changes.max())
