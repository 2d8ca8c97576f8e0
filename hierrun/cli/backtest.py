"""`hierrun backtest`: replay a history in time order, beside simpler methods."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun import display
from hierrun.cli import options, output
from hierrun.cli.reading import read_jobs, reading_options

if TYPE_CHECKING:
    from hierrun.readers import ReadOptions


@click.command("backtest")
@click.argument("files", nargs=-1, required=True, type=options.EXISTING_PATH)
@click.option("--solver", default="generic", help="Only this solver's jobs.  [default: all jobs]")
@options.thresholds
@options.risk
@options.workers
@options.seed
@options.predictions
@options.report
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...],
    solver: str,
    thresholds: str | tuple[float, ...] | None,
    risk: float,
    workers: int | None,
    seed: int,
    predictions: Path | None,
    report: Path | None,
    as_json: bool,
    read_options: "ReadOptions",
) -> None:
    """Predict the latest 30% of a history, each job from what was known at its submission."""
    from hierrun.evaluation import backtest_text
    from hierrun.evaluation.backtest import backtest
    from hierrun.evaluation.windows import Replay
    from hierrun.jobs.selection import jobs_of
    from hierrun.jobs.solvers import find_solver
    from hierrun.plots.backtest_report import backtest_report
    from hierrun.runtime.training import QUARTILES, Settings
    from hierrun.storage.atomic import write_text
    from hierrun.storage.tables import write_table

    options.refuse_to_overwrite(predictions, files)
    solvers = read_options.solvers
    config = find_solver(solvers, "generic" if solver.lower() == "all" else solver)
    replay = Replay.of(jobs_of(read_jobs(files, read_options), config), solvers)
    if left_out := len(replay.jobs) - len(replay.rows):
        output.warn(f"Not tested: {left_out:,} jobs that have no time or did not run for a second.")
    settings = Settings.for_solvers(solvers, thresholds=thresholds or QUARTILES, seed=seed)
    with output.working("Replaying", workers) as pool:
        result = backtest(replay, settings, pool, risk=risk)
    if predictions:
        write_table(result.predictions, predictions)
    if report:
        write_text(report, backtest_report(result.scores))
    if as_json:
        about = {"target": "runtime", "solver": config.name, "jobs": len(replay.rows)}
        output.print_json(about | backtest_text.scores_json(result.scores))
        return
    classes = " | ".join(display.class_names(result.scores.edges_s))
    output.show(
        f"Tested the latest {result.scores.tested:,} of {len(replay.rows):,} jobs.",
        f"Classes: {classes}",
        "",
        backtest_text.methods_table(result.scores),
        "",
        *backtest_text.sentences(result.scores),
    )
