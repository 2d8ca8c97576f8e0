"""`hierrun submit`: show the estimate, then submit as the user would have."""

import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from hierrun import display
from hierrun.cli import asking, options, output
from hierrun.errors import InputError
from hierrun.jobs.login import login_name
from hierrun.schedulers import by_precedence
from hierrun.submission.handover import Submission, choose_scheduler
from hierrun.submission.limits import MAX_WARNINGS_SHOWN

if TYPE_CHECKING:
    from hierrun.bundle.model import SiteModel
    from hierrun.submission.estimate import Estimate


class _PassingOn(click.Command):
    """Keeps `--`, which Click would drop, and leaves `-h` to qsub once a script is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = args[: args.index("--")] if "--" in args else args
        left = super().parse_args(ctx, ["--help"] if own == ["-h"] else list(own))
        ctx.params["script_arguments"] = args[len(own) + 1 :]
        return left


@click.command(
    "submit",
    cls=_PassingOn,
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
@click.argument("script", type=click.Path(path_type=Path))
@click.argument(
    "arguments", nargs=-1, type=click.UNPROCESSED, metavar="[SCHEDULER OPTIONS] [-- ARGUMENTS]"
)
@click.option(
    "--server",
    envvar="HIERRUN_SERVER",
    metavar="URL",
    help="Whom to ask.  [default: $HIERRUN_SERVER]",
)
@options.token_file
@options.model
@options.queue
@click.option("--deck", type=click.Path(path_type=Path), help="If the script does not show it.")
@click.option("--fill-walltime", is_flag=True, help="Request the advised walltime, if none is set.")
@options.risk
@options.records
@click.option(
    "--scheduler",
    type=click.Choice([each.name for each in by_precedence()]),
    envvar="HIERRUN_SCHEDULER",
    help="[default: the one that the script addresses]",
)
@click.pass_context
def command(
    ctx: click.Context,
    script: Path,
    arguments: Sequence[str],
    script_arguments: Sequence[str],
    server: str | None,
    token_file: Path | None,
    model_path: Path | None,
    queue: Path | None,
    deck: Path | None,
    fill_walltime: bool,
    risk: float,
    records: Path | None,
    scheduler: str | None,
) -> int:
    """Estimate a job, then submit it with sbatch, qsub or bsub.

    Options that are not listed here go to the scheduler, and what follows -- goes to the script.
    The estimate goes to standard error. The output and the exit status are the scheduler's.
    """
    from hierrun.submission.estimate import Sources, estimate

    _check_script(script)
    if arguments and not arguments[0].startswith("-"):  # As in `sbatch job.sh model.inp`.
        arguments, script_arguments = (), [*arguments, *script_arguments]
    submission = Submission(
        choose_scheduler(script, scheduler), script, arguments, script_arguments
    )
    typed = {n for n in ctx.params if ctx.get_parameter_source(n) == ParameterSource.COMMANDLINE}
    if "model_path" in typed and "server" not in typed:
        server = None
    open_model = partial(_open_model, model_path, queue) if model_path else None
    sources = Sources(server, token_file, open_model, risk)
    found = estimate(submission, deck, login_name(), sources)
    _show(found)
    walltime_s = _walltime_to_fill(submission, found) if fill_walltime else None
    return submission.send(walltime_s, lambda job_id: _record(records, job_id, found))


def _check_script(script: Path) -> None:
    with suppress(OSError):
        if not stat.S_ISDIR(script.stat().st_mode):
            return
    if str(script).startswith("-"):
        raise InputError(f"Name the script before {script}: hierrun submit SCRIPT {script} ...")
    raise InputError(f"There is no script {script}. Check its name.")


def _open_model(path: Path, queue: Path | None) -> "SiteModel":
    from hierrun.bundle.live import ModelFiles
    from hierrun.history import ReadOptions

    # The scheduler that wrote the listing is this machine's, and so is its zone.
    reading = ReadOptions(timezone=time.strftime("%z"))
    try:
        return asking.open_model(ModelFiles(path, (), queue, reading))
    except InputError as error:
        model = asking.open_model(ModelFiles(path))  # Raises again, if the bundle is at fault.
        output.warn(f"The queue was not read. {error}")
        return model


def _show(found: "Estimate") -> None:
    from hierrun.answers.clock import Clock

    # The last one says why there is no estimate, if there is none.
    shown = found.warnings[-MAX_WARNINGS_SHOWN:]
    if len(shown) < len(found.warnings):
        output.warn(f"The last {len(shown)} of {len(found.warnings):,} warnings:")
    for warning in shown:
        output.warn(display.printable(warning))
    if found.answer:
        try:
            asking.show_answer(found.answer, Clock(), stderr=True)
        except Exception:  # A server's numbers may make no sentence.
            output.warn("No estimate: the answer is incomplete.")
            found.answer = found.prediction = None


def _walltime_to_fill(submission: Submission, found: "Estimate") -> float | None:
    if "requested_walltime_s" in found.job or submission.mentions_limit():
        return None
    answer = found.answer
    if not answer or answer.sample or not (advice := answer.recommended_walltime_s):
        output.warn("No walltime was filled in, as there is no advice from this site's history.")
        return None
    output.warn(f"Requesting {display.walltime(advice)}, as the job names no walltime.")
    return advice


def _record(folder: Path | None, job_id: str, found: "Estimate") -> None:
    from hierrun.submission.record import own_folder, write_record

    try:
        write_record(folder or own_folder(), job_id, found.job, found.prediction)
    except Exception as error:  # The job is in, so the exit status must stay the scheduler's.
        output.warn(f"The job was submitted, but not recorded. {error}")
