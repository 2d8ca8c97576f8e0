"""What one replay of a trace costs: with ten times the jobs, and beside an independent one."""

import argparse
import runpy
import time
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.cli.output import show, table
from hierrun.evaluation.backtest import Replay
from hierrun.evaluation.savings.backfilling import Policy, Workload, start_times
from hierrun.evaluation.savings.study import queue_of
from hierrun.history import read_history


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.backfilling", description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("cpus", type=int)
    parser.add_argument("referee", type=Path, nargs="?", help="the script of an independent replay")
    given = parser.parse_args()
    queue = queue_of(Replay.of(read_history([given.trace]).jobs, {}), given.cpus)
    jobs = Workload(given.cpus, queue.submit, queue.cores, queue.runtime, queue.request)
    # Each copy follows the last one's end, so that the queue is as long in all of them.
    period = np.max(start_times(jobs, Policy(jobs.request)) + jobs.runtime) - jobs.submit.min()
    costs = {copies: _cost(_repeated(jobs, copies, period)) for copies in (1, 10)}
    rows = [
        [f"{copies * len(queue):,}", f"{cpu_s:.2f}", f"{cpu_s / costs[1]:.1f}"]
        for copies, cpu_s in costs.items()
    ]
    show(table(["Jobs", "CPU s", "Of the first"], rows))
    if given.referee:
        cpu_s, wait_s = _referees_cost_and_wait(given.referee, jobs)
        own_wait_s = np.mean(start_times(jobs, Policy(jobs.request)) - jobs.submit)
        show(
            "",
            f"Beside the referee, on the same jobs: {costs[1] / cpu_s:.2f} of its CPU time, "
            f"and {own_wait_s / wait_s:.3f} of its mean wait.",
        )


def _repeated(jobs: Workload, copies: int, period: float) -> Workload:
    submit = np.concatenate([jobs.submit + copy * period for copy in range(copies)])
    sizes = (np.tile(each, copies) for each in (jobs.cores, jobs.runtime, jobs.request))
    return Workload(jobs.capacity, submit, *sizes)


def _cost(jobs: Workload) -> float:
    started = time.process_time()
    start_times(jobs, Policy(jobs.request))
    return time.process_time() - started


def _referees_cost_and_wait(script: Path, jobs: Workload) -> tuple[float, float]:
    """Only its replay is timed, without its start-up or its reading of the trace."""
    referee = runpy.run_path(str(script))
    rules = referee["Rules"](shortest_first=False, then_request=True, shakes=0)
    columns = {"submit": jobs.submit, "runtime": jobs.runtime, "request": jobs.request}
    frame = pd.DataFrame(columns | {"cpus": jobs.cores, "user": 0})
    started = time.process_time()
    waits = referee["replay"](frame, jobs.capacity, jobs.request, rules)
    return time.process_time() - started, waits.mean()


if __name__ == "__main__":
    main()
