"""`hierrun predict`: one job's wait and runtime, and what to request for it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun.cli import asking, options, output
from hierrun.cli.reading import reading_options
from hierrun.errors import InputError, unknown_name
from hierrun.jobs.login import login_name

if TYPE_CHECKING:
    from hierrun.history import ReadOptions


@click.command("predict", cls=options.ManyHistories)
@click.argument("files", nargs=-1, type=options.EXISTING_PATH, metavar="[SCRIPT_OR_DECK]...")
@options.model
@click.option("--solver", help="The solver. It overrides the files.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="A field or parameter, such as cpus=16, walltime=2h or dofs=5e5. It overrides the files.",
)
@options.queue
@click.option(
    "--compare", is_flag=True, help="Compare queues, cores and walltimes by when results arrive."
)
@options.fresh_history
@options.user
@options.time
@options.risk
@options.as_json
@reading_options
def command(
    files: tuple[Path, ...],
    model_path: Path | None,
    solver: str | None,
    settings: tuple[str, ...],
    queue: Path | None,
    compare: bool,
    history: tuple[Path, ...],
    user: str | None,
    time_text: str | None,
    risk: float,
    as_json: bool,
    read_options: "ReadOptions",
) -> None:
    """Estimate one job from its deck, its script, --set values, or any mix."""
    from hierrun.answers.choices import choices_table, compare_choices
    from hierrun.answers.wording import Answer
    from hierrun.describe import job_from_files, typed_job
    from hierrun.jobs.config import GENERIC
    from hierrun.jobs.table import WAITING_STATES

    clock, user = asking.clock(time_text, read_options.timezone), user or login_name()
    model = asking.open_model(model_path, history, read_options, queue, clock.at)
    job, warnings = job_from_files(files, model.solvers)
    for warning in warnings:
        output.warn(warning)
    given = dict(map(_key_and_value, settings)) | ({"solver": solver} if solver else {})
    # An empty value blanks what a file said.
    job = {name: value for name, value in job.items() if given.get(name) != ""}
    job |= typed_job(given, model.solvers)
    if (named := job.get("solver", GENERIC).lower()) not in model.solvers:
        output.warn(str(unknown_name("solver", named, model.solvers)))
    answer = Answer.of(model.answer(model.facts_of([job]), user=user, at=clock.at, risk=risk))
    if error := answer.fields["error"]:
        raise InputError(error)
    choices = compare_choices(model, job, user=user, at=clock.at, risk=risk) if compare else None
    if as_json:
        more = {} if choices is None else {"choices": choices.to_dict("records")}
        about = {"solver": job.get("solver"), "summary": answer.headline()}
        output.print_json({**answer.fields, **about, **more})
        return
    if "submit_time" in job and job.get("state") not in WAITING_STATES:
        clock = replace(clock, at=job["submit_time"])
    asking.show_answer(answer, clock)
    if choices is not None:
        output.show("", choices_table(choices, clock))


def _key_and_value(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set {setting}: write it as KEY=VALUE, such as cpus=16.")
    return key.strip().lower(), value.strip()
