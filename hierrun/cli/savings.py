"""`hierrun savings`: what a site's queue would gain, by replaying its own history."""

from pathlib import Path

import click

from hierrun.cli import options, output
from hierrun.cli.reading import read_some_jobs, reading_options


@click.command("savings")
@options.files
@click.option(
    "--cpus",
    type=click.IntRange(1, 10**12),
    metavar="N",
    help="The cluster's cores.  [default: the history's peak use]",
)
@options.outlived
@options.risk
@options.workers
@options.seed
@options.report
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...],
    cpus: int | None,
    outlived: "options.Outlived",
    risk: float,
    workers: int | None,
    seed: int,
    report: Path | None,
    as_json: bool,
    read_options: "options.ReadOptions",
) -> None:
    """Replay a history's queue with hierrun's estimates, and say what they would save."""
    from hierrun.evaluation.backtest import Replay, backtest
    from hierrun.evaluation.savings import wording
    from hierrun.evaluation.savings.study import check_columns, queue_of, study
    from hierrun.files.atomic import write_text
    from hierrun.plots.savings_report import savings_report
    from hierrun.predictor.runtime.training import QUARTILES, Settings

    options.refuse_to_overwrite(report, files)
    jobs = read_some_jobs(files, read_options)
    check_columns(jobs)
    replay = Replay.of(jobs, read_options.solvers)
    if idle := len(replay.jobs) - len(replay.rows):
        output.warn(f"Not replayed: {idle:,} jobs that have no time or did not run for a second.")
    queue = queue_of(replay, cpus)
    settings = Settings.for_solvers(read_options.solvers, thresholds=QUARTILES, seed=seed)
    with output.working("Replaying", workers) as pool:
        found = backtest(replay, settings, pool, risk=risk, baselines=False, outlived=outlived)
        savings = study(replay, found, queue, pool, seed=seed, is_size_given=bool(cpus))
    if report:
        write_text(report, savings_report(savings))
    if as_json:
        output.print_json(wording.as_json(savings))
        return
    output.show(wording.verdict(savings), *wording.queue_sentences(savings))
    output.show("", wording.policy_table(savings), "", wording.width_table(savings))
    output.show("", *wording.waste_sentences(savings))
    for table in wording.waste_tables(savings).values():
        output.show("", table)
    output.show("", *wording.method_sentences(savings))
