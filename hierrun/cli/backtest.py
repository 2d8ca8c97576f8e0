"""`hierrun backtest`: replay a history in time order, beside simpler methods."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun import display
from hierrun.cli import options, output
from hierrun.cli.reading import read_some_jobs, reading_options
from hierrun.errors import InputError
from hierrun.predictor.wait import DEFAULT_EDGES

if TYPE_CHECKING:
    import pandas as pd

    from hierrun.evaluation.windows import Replay
    from hierrun.history import ReadOptions
    from hierrun.jobs.config import SolverConfig
    from hierrun.jobs.solvers import Solvers
    from hierrun.models.workers import Workers
    from hierrun.predictor.runtime.training import Settings


@dataclass(frozen=True)
class _Outcome:
    predictions: "pd.DataFrame"
    scores: dict[str, Any]
    methods: display.Table
    sentences: list[str]
    page: Callable[[], str]


@click.command("backtest")
@click.argument("files", nargs=-1, required=True, type=options.EXISTING_PATH)
@options.only_solver
@click.option(
    "--target",
    type=click.Choice(["runtime", "wait"]),
    default="runtime",
    show_default=True,
    help="What to predict. The default class edges for waits are 60,1800,14400.",
)
@options.thresholds
@options.risk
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
    workers: int | None,
    seed: int,
    predictions: Path | None,
    report: Path | None,
    as_json: bool,
    read_options: "ReadOptions",
) -> None:
    """Predict the latest 30% of a history, each job from what was known at its submission."""
    from hierrun.files.atomic import write_text
    from hierrun.files.export import write_table
    from hierrun.jobs.solvers import find_solver
    from hierrun.predictor.runtime.training import QUARTILES, Settings

    for out in (predictions, report):
        options.refuse_to_overwrite(out, files)
    solvers, of_waits = read_options.solvers, target == "wait"
    config = find_solver(solvers, solver)
    jobs = read_some_jobs(files, read_options)
    replay = (_wait_replay if of_waits else _runtime_replay)(jobs, config, solvers)
    thresholds = thresholds or (DEFAULT_EDGES if of_waits else QUARTILES)
    settings = Settings.for_solvers(solvers, thresholds=thresholds, seed=seed)
    with output.working("Replaying", workers) as pool:
        found = (
            _waits(replay, settings, pool) if of_waits else _runtimes(replay, settings, pool, risk)
        )
    if predictions:
        write_table(found.predictions, predictions)
    if report:
        write_text(report, found.page())
    if as_json:
        about = {"target": target, "solver": config.name, "jobs": len(replay.rows)}
        output.print_json(about | found.scores)
        return
    output.show(
        f"Tested the latest {found.scores['tested']:,} of {len(replay.rows):,} jobs.",
        f"Classes: {' | '.join(display.class_names(found.scores['edges_s']))}",
        "",
        found.methods,
        "",
        *found.sentences,
    )


def _runtime_replay(jobs: "pd.DataFrame", config: "SolverConfig", solvers: "Solvers") -> "Replay":
    from hierrun.evaluation.windows import Replay
    from hierrun.jobs.selection import jobs_of

    replay = Replay.of(jobs_of(jobs, config), solvers)
    if left_out := len(replay.jobs) - len(replay.rows):
        output.warn(f"Not tested: {left_out:,} jobs that have no time or did not run for a second.")
    return replay


def _wait_replay(jobs: "pd.DataFrame", config: "SolverConfig", solvers: "Solvers") -> "Replay":
    """Only the solver's jobs are tested, but they wait behind everybody's."""
    from hierrun.evaluation.windows import Replay
    from hierrun.features.facts import Facts
    from hierrun.jobs.selection import jobs_of
    from hierrun.predictor.wait.census import Census

    census = Census.of(jobs, Facts.of(jobs, {}))
    if reason := census.shortfall():
        raise InputError(f"Waits cannot be tested: {reason}.")
    for sentence in census.sentences():
        output.warn(sentence)
    replay = Replay.of(jobs, solvers)
    own = replay.jobs.index.isin(jobs_of(replay.jobs, config).index)
    return replace(replay, rows=replay.rows[own[replay.rows]])


def _runtimes(replay: "Replay", settings: "Settings", pool: "Workers", risk: float) -> _Outcome:
    from hierrun.evaluation.runtime.backtest import backtest
    from hierrun.evaluation.runtime.text import methods_table, scores_json, sentences
    from hierrun.plots.backtest_report import backtest_report

    result = backtest(replay, settings, pool, risk=risk)
    texts = scores_json(result.scores), methods_table(result.scores), sentences(result.scores)
    return _Outcome(result.predictions, *texts, lambda: backtest_report(result.scores))


def _waits(replay: "Replay", settings: "Settings", pool: "Workers") -> _Outcome:
    from hierrun.evaluation.waits.backtest import backtest_waits
    from hierrun.evaluation.waits.text import methods_table, scores_json, sentences
    from hierrun.plots.wait_report import wait_report

    result = backtest_waits(replay, settings, pool)
    texts = scores_json(result.scores), methods_table(result.scores), sentences(result.scores)
    return _Outcome(result.predictions, *texts, lambda: wait_report(result.scores))
