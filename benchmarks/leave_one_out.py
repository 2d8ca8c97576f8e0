"""`hierrun eval --paper` against a plain joblib loop that refits three classifiers for each job."""

import argparse
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from xgboost import XGBClassifier

from benchmarks.measuring import HIERRUN, run
from hierrun import read_history
from hierrun.cli.output import show
from hierrun.display import Table
from hierrun.evaluation.tree.experiment import Experiment
from hierrun.evaluation.tree.study import Recipe, Study
from hierrun.files.export import write_table
from hierrun.jobs.solvers import shipped_solvers
from hierrun.models.arrays import Floats, Mask


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.leave_one_out", description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--first", type=int, nargs="+", default=[1200, 6000], help="jobs to take")
    parser.add_argument("--plain", action="store_true", help="only run the plain loop on the file")
    args = parser.parse_args()
    if args.plain:
        print(*_plain_loop(read_history(args.trace)))
        return
    rows = [_compared(read_history(args.trace).head(count)) for count in args.first]
    show(Table(["Jobs", "Plain loop, CPU s", "hierrun, CPU s", "Speed-up", "Differing"], rows))


def _compared(jobs: pd.DataFrame) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        history, predictions = Path(folder, "jobs.parquet"), Path(folder, "predictions.csv")
        write_table(jobs, history)
        recipe = ("--solver", "generic", "--paper", "--cv", "loo", "--no-baselines", "--jobs", 1)
        own = run(*HIERRUN, "eval", *recipe, "--history", history, "--predictions", predictions)
        plain = run(sys.executable, "-m", "benchmarks.leave_one_out", history, "--plain")
        classes = pd.read_csv(predictions)["predicted_class"]
    differing = (classes != np.array(plain.output.split(), dtype=int)).sum()
    times = f"{plain.cpu_s:.0f}", f"{own.cpu_s:.0f}", f"{plain.cpu_s / own.cpu_s:.1f}"
    return [f"{len(jobs):,}", *times, str(differing)]


def _plain_loop(jobs: pd.DataFrame) -> list[int]:
    """The same cleaning, edges and features, prepared once."""
    prepared = Experiment.prepare(Study.of(jobs, shipped_solvers()["generic"]), Recipe(paper=True))
    data = prepared.features, prepared.runtimes, prepared.kept, prepared.hierarchy.edges
    calls = (joblib.delayed(_refit)(*data, row) for row in range(len(prepared.runtimes)))
    return list(joblib.Parallel(1)(calls))


def _refit(X: Floats, y: Floats, kept: Mask, edges: tuple[float, ...], row: int) -> int:
    def longer(rows: Mask, edge: float) -> int:
        rows = rows & kept & (np.arange(len(y)) != row)
        return int(XGBClassifier(n_jobs=1).fit(X[rows], y[rows] > edge).predict(X[[row]])[0])

    root = longer(kept, edges[1])
    low, high = longer(y <= edges[1], edges[0]), longer(y > edges[1], edges[2])
    return 2 + high if root else low


if __name__ == "__main__":
    main()
