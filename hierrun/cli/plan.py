"""`hierrun plan`: when a whole study is done, and how many cores and tokens it takes."""

from dataclasses import replace
from pathlib import Path

import click

from hierrun import display
from hierrun.cli import options, output
from hierrun.cli.asking import Asking, asking_options, open_model, settings_option, warn_of_decks
from hierrun.cli.reading import read_jobs

_COUNT = click.IntRange(1, 10**9)


@click.command("plan", cls=options.ManyHistories)
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=options.EXISTING_PATH,
    metavar="SCRIPT_OR_FOLDER_OR_TABLE...",
)
@click.option("--at-once", type=_COUNT, metavar="N", help="The most jobs that may run together.")
@click.option("--tokens", type=_COUNT, metavar="N", help="The licence tokens that it may hold.")
@settings_option
@options.queue
@options.as_json
@asking_options
def command(
    files: tuple[Path, ...],
    at_once: int | None,
    tokens: int | None,
    settings: dict[str, str],
    as_json: bool,
    asking: Asking,
) -> None:
    """Plan a study: an array script, a folder of decks or a table of variants."""
    from hierrun.study import wording
    from hierrun.study.plan import plan_study
    from hierrun.study.variants import read_study

    model, clock = open_model(replace(asking.files, history=())), asking.clock
    reading = replace(asking.files.options, solvers=model.solvers)
    study = read_study(files, model.solvers, settings, reading)
    warn_of_decks(study.warnings)
    history = read_jobs(asking.files.history, reading) if asking.files.history else None
    plan = plan_study(
        model, study, at_once=at_once, tokens=tokens, history=history, user=asking.user, at=clock.at
    )
    if as_json:
        output.print_json(wording.to_json(plan))
        return
    lines = [wording.headline(plan), *wording.details(plan, clock), " ".join(plan.notes)]
    output.show(*map(display.printable, filter(None, (*lines, *wording.left_out(plan)))))
    if plan.cores:
        output.show("", wording.cores_table(plan.cores), *wording.cores_advice(plan.cores))
