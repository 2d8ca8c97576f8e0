"""`hierrun predict`: one job's wait and runtime, and what to request for it."""

import shlex
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hierrun import display
from hierrun.cli import options, output
from hierrun.cli.asking import Asking, answer_text, asking_options, open_model, settings_option
from hierrun.cli.remote import served_answer, server_options
from hierrun.errors import InputError, unknown_name

if TYPE_CHECKING:
    from hierrun.answers.answer import Answer
    from hierrun.describe import Description, JobFiles
    from hierrun.jobs.solvers import Solvers
    from hierrun.schedulers.rewrite import Rewrite
    from hierrun.submission.remote import Server


@click.command("predict", cls=options.ManyHistories)
@click.argument("files", nargs=-1, type=options.EXISTING_PATH, metavar="[SCRIPT_OR_DECK]...")
@click.option("--solver", help="The solver. It overrides the files.")
@settings_option
@options.queue
@click.option(
    "--compare", is_flag=True, help="Compare queues, cores and walltimes by when results arrive."
)
@click.option(
    "--write-script",
    type=options.OutputFile(),
    metavar="FILE",
    help="Write the script with the advised time and memory. FILE may be the script itself.",
)
@options.risk
@options.as_json
@server_options
@asking_options
def command(
    files: tuple[Path, ...],
    solver: str | None,
    settings: dict[str, str],
    compare: bool,
    write_script: Path | None,
    risk: float,
    as_json: bool,
    server: "Server | None",
    asking: Asking,
) -> None:
    """Estimate one job from its deck or case folder, its script, --set values, or any mix."""
    from hierrun.answers.answer import Answer
    from hierrun.describe import JobFiles
    from hierrun.jobs.table import WAITING_STATES

    job_files = JobFiles.among(files)
    if write_script and not (job_files.script and job_files.script.is_file()):
        raise InputError("--write-script edits your own job script. Give its file, too.")
    user, clock = asking.user, asking.clock
    values = settings | ({"solver": solver} if solver else {})
    if server:
        solvers = asking.files.options.solvers
    else:
        model = open_model(asking.files)
        solvers = model.solvers
    described = _described(values, job_files, solvers)
    job = described.job
    if write_script:
        options.refuse_to_overwrite(write_script, _other_inputs(job_files, job, asking))
    if server:
        answer = served_answer(server, {"user": user, **job}, risk, typed=values)
    else:
        answer = Answer.of(model.answer(model.facts_of([job]), user=user, at=clock.at, risk=risk))
    answer = _of_one_task(answer.about(job, clock.at), job_files.script, described)
    choices = None
    if compare:
        from hierrun.answers.choices import choices_notes, choices_table, compare_choices

        choices = compare_choices(model, job, user=user, at=clock.at, risk=risk)
    edit = job_files.script and _edit(job_files.script, answer, described, write_script)
    if as_json:
        more = {} if choices is None else {"choices": choices.to_dict("records")}
        about = {"solver": job.get("solver") or None, "summary": answer.headline()}
        output.print_json(answer.to_json() | about | more)
        return
    if "submit_time" in job and job.get("state") not in WAITING_STATES:
        clock = replace(clock, at=job["submit_time"])
    output.show(answer_text(answer, clock, is_styled=output.takes_styles(1)))
    if choices is not None:
        output.show("", choices_table(choices, clock), *choices_notes(choices))
    if edit and edit.diff:
        output.show("", *map(display.printable, edit.diff.splitlines()))
        if not write_script:
            output.warn("--write-script FILE writes the script with this change.")


def _described(values: Mapping[str, str], files: "JobFiles", solvers: "Solvers") -> "Description":
    """The typed job. What is doubtful in it is warned of."""
    from hierrun.describe import NO_SOLVER, describe_job

    blanked = {"solver": NO_SOLVER} if values.get("solver") == "" else {}
    described = describe_job(solvers, {**values, **blanked}, files)
    job = described.job
    for warning in (*described.warnings, *_foreign_parameters(values, job, solvers)):
        output.warn(warning)
    if job.get("solver") and job["solver"] not in solvers:
        output.warn(str(unknown_name("solver", job["solver"], solvers)))
    return described


def _of_one_task(answer: "Answer", script: Path | None, described: "Description") -> "Answer":
    """The answer for an array script, which must not be taken for that of all its tasks."""
    array = described.script.array if described.script else None
    if not array or len(array) == 1:
        return answer
    note = (
        f"This is the answer for one of the array's {len(array):,} tasks. "
        f"For all of them: hierrun plan {shlex.quote(str(script))}"
    )
    unknown = {"results_by_s", "results_by_high_s"} & answer.model_fields_set
    return answer.model_copy(update={"notes": (*answer.notes, note), **dict.fromkeys(unknown)})


def _edit(
    script: Path, answer: "Answer", described: "Description", out: Path | None
) -> "Rewrite | None":
    """The script with the advice in it, which is written to `out` if there is one."""
    from hierrun.answers.script import advised_script, can_edit, mismatch
    from hierrun.files.atomic import written_whole

    if not out and not can_edit(answer):
        return None
    try:
        edit = advised_script(script.read_bytes(), script.name, answer)
    except InputError as error:
        if out:
            raise
        output.warn(f"No change to the script is shown. {error}")
        return None
    misplaced = mismatch(described.job, described.script.fields) if described.script else None
    for note in filter(None, (*edit.notes, misplaced)):
        output.warn(display.printable(note))
    if out:
        with written_whole(out) as scratch:
            scratch.write_bytes(edit.data)
            if scratch != out:
                shutil.copymode(script, scratch)
        output.warn(f"Wrote {out}." if edit.diff else f"Wrote {out}. It needed no change.")
    return edit


def _other_inputs(files: "JobFiles", job: Mapping[str, Any], asking: Asking) -> list[Path]:
    """The files that were read, but for the script."""
    model = asking.files
    paths = (files.deck, job.get("deck"), model.bundle, model.queue, *model.history)
    return [Path(path) for path in paths if path and Path(path).exists()]


def _foreign_parameters(
    values: Mapping[str, str], job: Mapping[str, Any], solvers: "Solvers"
) -> list[str]:
    """A warning for each value that only other solvers' jobs have, such as Fluent's `cells`."""
    from hierrun.jobs.solvers import every_parameter
    from hierrun.jobs.table import COLUMNS

    if (config := solvers.get(job.get("solver", ""))) is None:
        return []
    own = [name for name in config.parameters if name not in COLUMNS]
    others = every_parameter(solvers).keys() - {*own, *COLUMNS}
    return [
        f"{name} is another solver's parameter. {config.label} has: {', '.join(own)}."
        for name in values
        if name in others and name in job and own
    ]
