"""`hierrun eval`: score the method of Bethaz et al. (2022) on a history."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hierrun import samples
from hierrun.cli import options, output
from hierrun.cli.reading import read_jobs, read_some_jobs, reading_options
from hierrun.errors import InputError
from hierrun.models.limits import MAX_DEPTH


@click.command("eval", cls=options.ManyHistories)
@click.option("--solver", required=True, help="A solver's name, 'all', or 'generic' for every job.")
@options.history
@options.choice("--cleaning", ["p99", "p95", "iqr", "none"], "Which runtimes are outliers.")
@click.option("--thresholds", type=options.Thresholds(), default="kmeans", help="Class edges.")
@click.option(
    "--min-share",
    type=options.Finite(0, 0.5),
    default=0.4,
    show_default=True,
    help="Least share of a node's jobs on each side.",
)
@options.count("--depth", 2, MAX_DEPTH, "Levels.")
@options.choice(
    "--leaves", ["classes", "regress", "mixed"], "Classes, or regressors below the classifiers."
)
@options.choice("--regressor", ["xgboost", "forest", "lasso"], "For --leaves regress and mixed.")
@options.choice(
    "--cv", ["loo", "kfold", "time", "studies"], "Leave-one-out, 10 folds, time order, or by study."
)
@click.option("--paper", is_flag=True, help="XGBoost's default settings and hard routing.")
@click.option("--grid", is_flag=True, help="Add the paper's Tables 2 to 5.")
@click.option("--no-baselines", is_flag=True, help="Score the tree alone, under the one --cv.")
@options.workers
@options.cluster
@options.seed
@options.predictions
@options.report
@options.as_json
@reading_options
def command(
    solver: str,
    history: tuple[Path, ...],
    grid: bool,
    no_baselines: bool,
    workers: int | None,
    predictions: Path | None,
    report: Path | None,
    as_json: bool,
    read_options: "options.ReadOptions",
    **settings: Any,
) -> None:
    """Score the tree of runtime classes. Without --history it uses the sample."""
    import pandas as pd

    from hierrun.cli.eval_printing import show_evaluation
    from hierrun.evaluation.tree.grid import paper_tables
    from hierrun.evaluation.tree.result import evaluate
    from hierrun.evaluation.tree.study import Recipe, studies_of
    from hierrun.files.atomic import write_text
    from hierrun.files.export import write_table
    from hierrun.jobs.config import GENERIC
    from hierrun.jobs.solvers import find_solver
    from hierrun.plots.evaluation_report import evaluation_report

    for out in (predictions, report):
        options.refuse_to_overwrite(out, history)
    every_solver = solver.lower() == "all"
    name = None if every_solver else find_solver(read_options.solvers, solver).name
    if history:
        jobs = read_some_jobs(history, read_options)
    else:
        jobs = read_jobs([samples.HISTORY], read_options, is_own=True)
        sampled = {GENERIC, *jobs["solver"]}
        unsampled = [each for each in read_options.solvers if each not in sampled]
        if name in unsampled:
            raise InputError(_without_sample([name]))
        if every_solver and unsampled:
            output.warn(_without_sample(unsampled))
    recipe, evaluations = Recipe(**settings), []
    for study in studies_of(jobs, name, read_options.solvers, output.warn):
        with output.working(f"Evaluating {study.config.label}", workers) as pool:
            evaluation = evaluate(study, recipe, pool, baselines=not no_baselines)
            tables = paper_tables(study, recipe, pool) if grid else None
        notice = None if history else samples.notice(study.config.name)
        evaluations.append(replace(evaluation, grid=tables, notice=notice))
        if not as_json:
            show_evaluation(evaluations[-1])
    if predictions:
        frames = [each.predictions_table() for each in evaluations]
        write_table(pd.concat(frames, ignore_index=True), predictions)
    if report:
        write_text(report, evaluation_report(evaluations))
        output.warn(f"Wrote {report}.")
    if as_json:
        documents = [each.to_json() for each in evaluations]
        output.print_json({"solvers": documents} if every_solver else documents[0])


def _without_sample(names: list[str]) -> str:
    return (
        f"The sample has no jobs of {', '.join(names)}. Give a history of your own, as run folders "
        f"or a scheduler's records: hierrun eval --solver {names[0]} --history RUNS/"
    )
