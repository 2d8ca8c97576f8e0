"""`hierrun workflow eval`."""

from pathlib import Path

import click

from hierrun.cli import options
from hierrun.cli.output import print_json, show, warn, working
from hierrun.cli.workflow.runs import Runs, with_runs
from hierrun.files.atomic import write_text


@click.command("eval")
@with_runs
@click.option(
    "--test",
    multiple=True,
    type=options.EXISTING_PATH,
    help="Score on these runs instead of by cross-validation.",
)
@click.option("--paper", is_flag=True, help="Also score the paper's network and forest (slow).")
@options.report
def command(
    runs: Runs, as_json: bool, test: tuple[Path, ...], paper: bool, report: Path | None
) -> None:
    """Score the models on tasks that they have not seen."""
    from hierrun.workflow import wording
    from hierrun.workflow.evaluation import evaluate

    options.refuse_to_overwrite(report, [*runs.files, *test])
    history, unseen = runs.history, runs.read(test) if test else None
    with working("Scoring", runs.workers) as workers:
        result = evaluate(history, runs.settings, test=unseen, paper=paper, workers=workers)
    if unseen:
        warn("\n".join([f"To test: {unseen.summary()}", *unseen.warnings()]))
    if report:
        from hierrun.plots.workflow import report_page

        write_text(report, report_page(result, [history.summary()]))
    if as_json:
        print_json({"tasks": history.counts(), **result.as_json()})
        return
    if result.bounds:
        show(wording.targets_table(result.bounds), "")
    if result.trials:
        show(wording.scores_table(result), "", wording.SCORES_EXPLAINED, "")
    show(wording.verdict(result))
