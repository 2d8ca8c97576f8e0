"""`hierrun waits`: the queue wait methods of Vercellino et al. (2023), beside hierrun's own."""

import importlib.util
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from hierrun.baselines import waits as paper
from hierrun.cli import options, output
from hierrun.cli.reading import read_jobs, reading_options
from hierrun.errors import import_extra, unknown_name


def _several(flag: str, name: str, choices: Sequence[Any], default: str) -> Callable[[Any], Any]:
    def chosen(ctx: click.Context, param: click.Parameter, given: Sequence[Any]) -> list[Any]:
        return [each for each in choices if each in given or "all" in given]

    kind, text = click.Choice([*choices, "all"]), f"Repeatable.  [default: {default}]"
    return click.option(flag, name, multiple=True, type=kind, callback=chosen, help=text)


@click.command("waits")
@options.files
@_several("--split", "splits", paper.SPLITS, "all")
@_several("--binning", "binnings", paper.BINNINGS, "log-kmeans")
@_several("--classes", "class_counts", paper.CLASS_COUNTS, "4")
@_several("--method", "methods", paper.METHODS, "all")
@options.choice(
    "--reduction",
    paper.REDUCTIONS,
    "Aggregate the features by PCA, select them by Lasso, both or neither.",
)
@options.count("--days", 34, 36_500, "How much of the history's end to use.")
@click.option("--only-queue", metavar="NAME", help="Learn and test on one queue's jobs.")
@options.count("--epochs", 100, 10_000, "How long the networks train.")
@options.workers
@options.seed
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...],
    splits: list[str],
    binnings: list[str],
    class_counts: list[int],
    methods: list[str],
    reduction: str,
    days: int,
    only_queue: str | None,
    epochs: int,
    workers: int | None,
    seed: int,
    as_json: bool,
    read_options: "options.ReadOptions",
) -> None:
    """Compare published ways to predict queue waits, and hierrun's, on a history."""
    from hierrun.baselines.waits import wording
    from hierrun.baselines.waits.study import Plan, compare, studied_rows
    from hierrun.evaluation.backtest import check_waits
    from hierrun.features.facts import Facts
    from hierrun.jobs.selection import in_submission_order

    choices = splits or paper.SPLITS, binnings or ["log-kmeans"], class_counts or [4]
    plan = Plan(*choices, _available(methods), reduction, epochs, seed)
    jobs = in_submission_order(read_jobs(files, read_options))
    check_waits(jobs, "There is nothing to compare", output.warn)
    history, queues = Facts.of(jobs, {}), jobs["queue"].dropna().unique()
    if only_queue is not None and only_queue not in queues:
        raise unknown_name("queue", only_queue, queues)
    rows = studied_rows(history, days, only_queue)
    with output.working("Comparing", workers) as pool:
        results = compare(history, rows, plan, pool)
    if as_json:
        output.print_json({"jobs": len(rows), "reduction": reduction, "results": results})
        return
    output.show(f"Compared on the {len(rows):,} jobs of the last {days} days.", "")
    output.show(wording.comparison_table(results))
    if "random" in plan.splits:
        output.show("", "A random split flatters: a tested job's neighbours in time are learnt.")
    if (uncertainties := wording.uncertainty_table(results)).rows:
        explained = "variance of the class's chance, and standard deviation of the wait"
        output.show("", f"The dropout network's uncertainty ({explained}):", uncertainties)


def _available(chosen: list[str]) -> Sequence[str]:
    """The methods to try. Without PyTorch the networks are left out, unless they were chosen."""
    if set(chosen) & set(paper.NETWORKS):
        import_extra("torch", "neural")
    if chosen or importlib.util.find_spec("torch"):
        return chosen or paper.METHODS
    output.warn("The networks were left out. For them, run: pip install '.[neural]'")
    return [name for name in paper.METHODS if name not in paper.NETWORKS]
