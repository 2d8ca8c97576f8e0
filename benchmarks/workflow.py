"""Accuracy and fitting time on the data of Shealy, Feltus and Smith (2021).

    python -m benchmarks.workflow DATA [--paper]

DATA is a copy of `_datasets` from github.com/bentsherman/tesseract, with `rerun-scores.tsv`.
"""

import time
from collections.abc import Sequence
from pathlib import Path

import click
import pandas as pd

from hierrun.workflow.evaluation import Trial, evaluate
from hierrun.workflow.reading import ReadOptions, read_tasks
from hierrun.workflow.target import Settings, TargetModel, targets_of
from hierrun.workflow.tasks import History
from hierrun.workflow.wording import percent

OPTIONS = ReadOptions(joins=["import_emx:dataset"])
PLATFORMS = ("palmetto", "nautilus", "google")
# The scores name this process after its file, and its trace does not.
_IN_TRACE = {"similarity_mpi": "run_experiment"}


def rerun_mapes(data: Path) -> dict[tuple[str, str], tuple[float, float]]:
    """The MAPE of the authors' network and forest, for each of the paper's targets."""
    scores = pd.read_csv(data / "rerun-scores.tsv", sep="\t")
    rows = scores[["process", "target", "mlp | mpe", "rf | mpe"]].to_numpy()
    return {
        (_IN_TRACE.get(process, process), target.partition("_")[0]): (network / 100, forest / 100)
        for process, target, network, forest in rows
    }


def on_new_platform(data: Path, platform: str, seed: int = 0) -> Sequence[Trial]:
    def runs(names: Sequence[str]) -> History:
        folders = [folder for name in names for folder in sorted(data.glob(f"kinc-*-{name}"))]
        return read_tasks(folders, OPTIONS)

    others = [name for name in PLATFORMS if name != platform]
    return evaluate(runs(others), Settings(seed=seed), test=runs([platform])).trials


def _accuracy(trials: Sequence[Trial], data: Path) -> None:
    rerun, rows, wins = rerun_mapes(data), [], 0
    for trial in trials:
        own, largest = (trial.scores()[method] for method in ("trees", "largest"))
        theirs = rerun[trial.process, trial.resource.name]
        wins += own.mape < min(theirs)
        shares = own.median_relative_error, own.under_provisioned, own.interval_width, own.waste
        rows.append(_row(trial, own.mape, *theirs, *shares, largest.waste))
    mapes = ["MAPE", "Rerun network", "Rerun forest"]
    _print(
        [
            "Target",
            "Tasks",
            *mapes,
            "Median error",
            "Under",
            "Width",
            "Waste",
            "Largest seen's waste",
        ],
        rows,
    )
    print(f"A lower MAPE than both rerun models on {wins} of {len(trials)} targets.\n")


def _methods(trials: Sequence[Trial]) -> None:
    rows = []
    for method in trials[0].intervals:
        scores = pd.DataFrame([trial.scores()[method] for trial in trials])
        counts = (scores["mape"] < 0.2).sum(), (scores["under_provisioned"] <= 0.05).sum()
        medians = scores[["mape", "coverage_error", "interval_width", "waste"]].median()
        rows.append([method, *map(str, counts), *map(percent, medians)])
    counts_of = ["Targets with MAPE below 20%", "Targets with under at most 5%"]
    _print(
        [
            "Method",
            *counts_of,
            "Median MAPE",
            "Median coverage error",
            "Median width",
            "Median waste",
        ],
        rows,
    )


def _platforms(data: Path, seed: int) -> None:
    rows = []
    for platform in PLATFORMS:
        for trial in on_new_platform(data, platform, seed):
            own, linear = (trial.scores()[method] for method in ("trees", "linear"))
            shares = own.mape, linear.mape, own.under_provisioned, own.interval_width
            rows.append([platform, *_row(trial, *shares)])
    _print(
        ["Unseen platform", "Target", "Tasks", "MAPE", "Linear fit's MAPE", "Under", "Width"], rows
    )


def _fitting_time(history: History) -> None:
    """CPU time of one fit to each modelled target, after a fit that pays for the imports."""
    targets = [each for each in targets_of(history.tasks) if each.basis(Settings()) == "trees"]
    seconds: dict[str, list[float]] = {"trees": [], "network": []}
    for method, times in seconds.items():
        TargetModel.fit(min(targets, key=len), Settings(method))
        for target in targets:
            start = time.process_time()
            TargetModel.fit(target, Settings(method))
            times.append(time.process_time() - start)
    trees, network = (pd.Series(times) for times in seconds.values())
    print(
        f"CPU time to fit {len(targets)} targets: default {trees.sum():.1f} s, network "
        f"{network.sum():.1f} s. Ratio {trees.sum() / network.sum():.3f}, and at most "
        f"{(trees / network).max():.3f} on one target."
    )


def _row(trial: Trial, *shares: float) -> list[str]:
    return [f"{trial.process} {trial.resource.name}", str(len(trial.actual)), *map(percent, shares)]


def _print(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--paper", is_flag=True, help="Also score and time the paper's models (minutes).")
@click.option("--seed", default=0)
def main(data: Path, paper: bool, seed: int) -> None:
    history = read_tasks([data], OPTIONS)
    trials = evaluate(history, Settings(seed=seed), paper=paper).trials
    _accuracy(trials, data)
    _methods(trials)
    _platforms(data, seed)
    if paper:
        _fitting_time(history)


if __name__ == "__main__":
    main()
