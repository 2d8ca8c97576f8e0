"""`hierrun predict`: one job's wait and runtime, and what to request for it."""

from dataclasses import replace
from pathlib import Path

import click

from hierrun.cli import options, output
from hierrun.cli.asking import Asking, asking_options, open_model, show_answer
from hierrun.errors import InputError, unknown_name


@click.command("predict", cls=options.ManyHistories)
@click.argument("files", nargs=-1, type=options.EXISTING_PATH, metavar="[SCRIPT_OR_DECK]...")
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
@options.risk
@options.as_json
@asking_options
def command(
    files: tuple[Path, ...],
    solver: str | None,
    settings: tuple[str, ...],
    compare: bool,
    risk: float,
    as_json: bool,
    asking: Asking,
) -> None:
    """Estimate one job from its deck, its script, --set values, or any mix."""
    from hierrun.answers.answer import Answer
    from hierrun.answers.choices import choices_notes, choices_table, compare_choices
    from hierrun.describe import NO_SOLVER, JobFiles, describe_job
    from hierrun.jobs.table import WAITING_STATES

    model, user, clock = open_model(asking.files), asking.user, asking.clock
    values = dict(map(_key_and_value, settings)) | ({"solver": solver} if solver else {})
    if values.get("solver") == "":
        values["solver"] = NO_SOLVER
    described = describe_job(model.solvers, values, JobFiles.among(files))
    job = described.job
    for warning in described.warnings:
        output.warn(warning)
    if job.get("solver") and job["solver"] not in model.solvers:
        output.warn(str(unknown_name("solver", job["solver"], model.solvers)))
    answer = Answer.of(model.answer(model.facts_of([job]), user=user, at=clock.at, risk=risk))
    answer = answer.about(job, clock.at)
    choices = compare_choices(model, job, user=user, at=clock.at, risk=risk) if compare else None
    if as_json:
        more = {} if choices is None else {"choices": choices.to_dict("records")}
        about = {"solver": job.get("solver") or None, "summary": answer.headline()}
        output.print_json(answer.to_json() | about | more)
        return
    if "submit_time" in job and job.get("state") not in WAITING_STATES:
        clock = replace(clock, at=job["submit_time"])
    show_answer(answer, clock)
    if choices is not None:
        output.show("", choices_table(choices, clock))
        for note in choices_notes(choices):
            click.echo(note)


def _key_and_value(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set {setting}: write it as KEY=VALUE, such as cpus=16.")
    return key.strip().lower(), value.strip()
