"""How the cluster's state scales, and how the wait's range holds when less is known."""

import argparse
import time
from pathlib import Path

import numpy as np

from hierrun.cli.output import show
from hierrun.display import Table, duration
from hierrun.evaluation.backtest import Replay
from hierrun.evaluation.metrics import interval_figures
from hierrun.features.facts import Facts
from hierrun.features.queue.cluster import PHASES, Cluster, ready_times, waits
from hierrun.features.queue.encoder import HISTORY_ENDS, QUEUED_SINCE, Sources
from hierrun.history import ReadOptions, read_history
from hierrun.models.hierarchy import Hierarchy
from hierrun.predictor.wait import DEFAULT_EDGES
from hierrun.predictor.wait.training import fit_waits
from hierrun.predictor.wait.training_set import WaitTrainingSet

_TIMES = ("submit_time", "eligible_time", "start_time", "end_time")
_WEEK_S = 7 * 86_400


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wait_state", description=__doc__)
    parser.add_argument("trace", type=Path, help="a history with waits")
    options = ReadOptions()
    replay = Replay.of(read_history([parser.parse_args().trace], options).jobs, options.solvers)
    show(scaling(replay.facts), "", ranges(replay))


def scaling(history: Facts) -> str:
    """The large history is the small one ten times in a row, so that its load is the same."""
    span = np.nanmax(history["end_time"]) - np.nanmin(history["submit_time"])
    copies = [history.having(**{n: history[n] + k * span for n in _TIMES}) for k in range(10)]
    longer = Facts.joined(copies)
    # Ten small runs last as long as a large one, so other work on the machine disturbs both alike.
    rounds = [[sum(map(_rebuild_s, copies)) / 10, _rebuild_s(longer)] for _ in range(3)]
    small, large = np.min(rounds, axis=0)
    return (
        f"Rebuilding the state at every submission: {small:.2f} s of CPU for {len(history):,} "
        f"jobs, and {large:.2f} s for ten times as many: {large / small:.1f} times as long."
    )


def _rebuild_s(history: Facts) -> float:
    started, cluster = time.process_time(), Cluster(history)
    for first in range(0, len(history), 5000):
        jobs = history.take(slice(first, first + 5000))
        for phase in PHASES:
            for key in ("", "queue", "user"):
                cluster.load(phase, jobs, key)
            cluster.latest(phase, jobs, 48)
            cluster.latest(phase, jobs, 24, "user")
        cluster.next_to_end(jobs, 96)
    return time.process_time() - started


def ranges(replay: Replay) -> Table:
    """One fit on the first 70%. Queued jobs are met as listings meet them: by their length."""
    jobs = replay.facts.take(replay.tested[~np.isnan(waits(replay.facts)[replay.tested])])
    training = WaitTrainingSet.of(replay.facts, jobs["submit_time"][0], {}, seed=0)
    predictor, truth = fit_waits(training, Hierarchy.from_edges(DEFAULT_EDGES)), waits(jobs)
    listed, unlisted = Sources(training.past, training.cluster), Sources(training.past, None)
    old = jobs.having(**{HISTORY_ENDS: jobs["submit_time"] - _WEEK_S})
    rng = np.random.default_rng(0)
    met = jobs.take(rng.choice(len(jobs), len(jobs), p=truth / truth.sum()))
    left = np.ceil(waits(met) * rng.random(len(met)))
    met = met.having(submit_time=met["start_time"] - left, **{QUEUED_SINCE: ready_times(met)})
    cases = {
        "new job, listing": (predictor.informed, jobs, listed, truth),
        "new job, listing, history a week old": (predictor.informed, old, listed, truth),
        "new job, no listing": (predictor.blind, jobs, unlisted, truth),
        "new job, no listing, history a week old": (predictor.blind, old, unlisted, truth),
        "job in the queue, listing": (predictor.queued, met, listed, left),
    }
    rows = []
    for name, (view, asked, sources, seconds) in cases.items():
        if view and training.runtime:
            runtime = training.runtime.distribution(asked, training.past)
            found = view.fields(view.distribution(asked, sources), runtime)
            scores = interval_figures(seconds, found["wait_low_s"], found["wait_high_s"])
            error = float(np.abs(found["predicted_wait_s"] - seconds).mean())
            width = duration(scores["median_width_s"])
            rows.append([name, f"{scores['coverage']:.1%}", width, duration(error)])
    return Table(["question", "wait in range", "median width", "mean error"], rows)


if __name__ == "__main__":
    main()
