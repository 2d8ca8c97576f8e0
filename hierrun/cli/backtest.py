"""`hierrun backtest`: replay a history in time order, beside simpler methods."""

from dataclasses import replace
from pathlib import Path

import click

from hierrun import display
from hierrun.cli import options, output
from hierrun.cli.reading import read_some_jobs, reading_options
from hierrun.jobs.quantities import QUANTITIES, WAIT
from hierrun.predictor.wait import DEFAULT_EDGES


@click.command("backtest")
@options.files
@options.only_solver
@options.choice(
    "--target",
    ["runtime", "wait"],
    "What to predict. The default class edges for waits are 60,1800,14400.",
)
@options.thresholds
@options.risk
@options.outlived
@options.workers
@options.cluster
@options.seed
@options.predictions
@options.report
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...],
    solver: str,
    target: str,
    thresholds: str | tuple[float, ...] | None,
    risk: float,
    outlived: "options.Outlived",
    workers: int | None,
    seed: int,
    predictions: Path | None,
    report: Path | None,
    as_json: bool,
    read_options: "options.ReadOptions",
) -> None:
    """Predict the latest 30% of a history, each job from what was known at its submission."""
    from hierrun.evaluation import wording
    from hierrun.evaluation.backtest import Replay, backtest, check_waits
    from hierrun.files.atomic import write_text
    from hierrun.files.export import write_table
    from hierrun.jobs.selection import jobs_of
    from hierrun.jobs.solvers import find_solver
    from hierrun.plots.backtest_report import backtest_report
    from hierrun.predictor.runtime.training import QUARTILES, Settings

    for out in (predictions, report):
        options.refuse_to_overwrite(out, files)
    solvers, quantity = read_options.solvers, QUANTITIES[target]
    config = find_solver(solvers, solver)
    jobs = read_some_jobs(files, read_options)
    if quantity == WAIT:
        check_waits(jobs, "Waits cannot be tested", output.warn)
        # Only the solver's jobs are tested, but they wait behind everybody's.
        replay = Replay.of(jobs, solvers)
        own = replay.jobs.index.isin(jobs_of(replay.jobs, config).index)
        replay = replace(replay, rows=replay.rows[own[replay.rows]])
    else:
        replay = Replay.of(jobs_of(jobs, config), solvers)
        if idle := len(replay.jobs) - len(replay.rows):
            output.warn(f"Not tested: {idle:,} jobs that have no time or did not run for a second.")
    thresholds = thresholds or (DEFAULT_EDGES if quantity == WAIT else QUARTILES)
    settings = Settings.for_solvers(solvers, thresholds=thresholds, seed=seed)
    with output.working("Replaying", workers) as pool:
        found = backtest(replay, settings, pool, quantity=quantity, risk=risk, outlived=outlived)
    scores = found.scores
    if predictions:
        write_table(found.predictions, predictions)
    if report:
        write_text(report, backtest_report(scores))
    if as_json:
        about = {"target": target, "solver": config.name, "jobs": len(replay.rows)}
        output.print_json(about | wording.scores_json(scores))
        return
    output.show(
        f"Tested the latest {scores.tested:,} of {len(replay.rows):,} jobs.",
        f"Classes: {' | '.join(display.class_names(scores.edges_s))}",
    )
    output.show("", wording.methods_table(scores), "", *wording.sentences(scores))
