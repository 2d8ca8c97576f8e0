"""`hierrun submit`: show the estimate, then submit as the user would have."""

import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from hierrun import display
from hierrun.cli import options, output
from hierrun.errors import InputError
from hierrun.schedulers import by_precedence
from hierrun.submission import limits
from hierrun.submission.apart import run_apart
from hierrun.submission.estimate import Estimate, Sources, estimate
from hierrun.submission.handover import (
    STANDARD_INPUT,
    Submission,
    choose_scheduler,
    head_of,
    wrapped_command,
)
from hierrun.submission.streams import open_closed_streams, say

if TYPE_CHECKING:
    from hierrun.answers.answer import Answer
    from hierrun.bundle.model import SiteModel

_USAGE = "hierrun submit SCRIPT [SCHEDULER OPTIONS]"


class _PassingOn(click.Command):
    """Keeps `--`, which Click would drop, and leaves `-h` to qsub once a script is named."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        # Click would look at each path: it would hang on a dead disk, and refuse an unreadable one.
        for param in self.params:
            if isinstance(param.type, click.Path):
                param.type = click.types.convert_type(Path)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        open_closed_streams()
        own = args[: args.index("--")] if "--" in args else args
        left = super().parse_args(ctx, ["--help"] if own == ["-h"] else list(own))
        ctx.params["script_arguments"] = args[len(own) + 1 :]
        return left


class _SiteScheduler(click.Option):
    """Ignores a variable that names no installed scheduler, since the user did not type it."""

    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        name = super().resolve_envvar_value(ctx)
        installed = [each.name for each in by_precedence() if shutil.which(each.submit.program)]
        if name and name not in installed:
            say(f"Ignored {self.envvar}={display.printable(name)}, which is not installed.")
            return None
        return name


@click.command(
    "submit",
    cls=_PassingOn,
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
@click.argument("script", required=False)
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
    cls=_SiteScheduler,
    type=click.Choice([each.name for each in by_precedence()]),
    envvar="HIERRUN_SCHEDULER",
    help="[default: the one that the script addresses]",
)
@click.pass_context
def command(
    ctx: click.Context,
    script: str | None,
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
    Without SCRIPT, the job is the command after -- or --wrap, or else comes on standard input.
    The estimate goes to standard error. The output and the exit status are the scheduler's.
    """
    words = list(arguments) if script is None else [script, *arguments]
    submission = _submission(words, script_arguments, scheduler)
    typed = {n for n in ctx.params if ctx.get_parameter_source(n) == ParameterSource.COMMANDLINE}
    if "model_path" in typed and "server" not in typed:
        server = None
    open_model = partial(_open_model, model_path, queue) if model_path else None
    sources = Sources(server, token_file, open_model, risk)
    found = estimate(
        submission, deck, sources, partial(_show_answer, is_styled=output.takes_styles(2))
    )
    _show(found)
    added = _with_walltime(submission, found) if fill_walltime else found.options
    return submission.send(added, lambda job_id: _record(records, job_id, found))


def _submission(words: list[str], after: Sequence[str], scheduler: str | None) -> Submission:
    """Tell where the job is: in a file, in an option, after `--`, or on standard input."""
    if words and (words[0] == "-" or not words[0].startswith("-")):
        script, *words = words
        if words and not words[0].startswith("-"):  # As in `sbatch job.sh model.inp`.
            words, after = [], [*words, *after]
        return _from_script(script, words, after, scheduler)
    if any(wrapped_command(words, each) is not None for each in by_precedence()):
        chosen = choose_scheduler(scheduler, lambda each: each.submit.wrap_option)
        return Submission(chosen, None, words, after)
    if words and _is_script(Path(words[-1])):
        raise InputError(f"Name the script before {words[0]}: {_USAGE}")
    if after:
        chosen = choose_scheduler(scheduler, lambda each: each.submit.before_command)
        return Submission(chosen, None, words, after)
    if os.isatty(0):
        raise InputError(f"Name the script before any option: {_USAGE}")
    return _from_script("-", words, after, scheduler)


def _from_script(
    name: str, words: Sequence[str], after: Sequence[str], scheduler: str | None
) -> Submission:
    script, piped = STANDARD_INPUT if name == "-" else Path(name), None
    if script == STANDARD_INPUT:
        with suppress(OSError):
            piped = sys.stdin.buffer.read() if sys.stdin else None
        if not piped:
            raise InputError(f"Name the script before any option, or pipe one in: {_USAGE}")
    elif not _is_there(script):
        raise InputError(f"There is no script {script}. Check its name.")
    text = piped.decode(errors="replace") if piped else head_of(script)
    chosen = choose_scheduler(scheduler, lambda each: each.directives_in(text))
    return Submission(chosen, script, words, after, piped)


def _is_there(script: Path) -> bool:
    try:
        return not stat.S_ISDIR(script.stat().st_mode)
    except OSError:
        return False


def _is_script(path: Path) -> bool:
    text = head_of(path)
    return text.startswith("#!") or any(each.directives_in(text) for each in by_precedence())


def _open_model(path: Path, queue: Path | None) -> "SiteModel":
    from hierrun.bundle.files import ModelFiles
    from hierrun.cli import asking
    from hierrun.jobs.reading.source import ReadOptions

    # The scheduler that wrote the listing is this machine's, and so is its zone.
    reading = ReadOptions(timezone=time.strftime("%z"))
    try:
        return asking.open_model(ModelFiles(path, (), queue, reading))
    except InputError as error:
        model = asking.open_model(ModelFiles(path))  # Raises again, if the bundle is at fault.
        output.warn(f"The queue was not read. {error}")
        return model


def _show_answer(answer: "Answer", *, is_styled: bool) -> None:
    from hierrun.answers.clock import Clock
    from hierrun.cli import asking

    # This runs in the child, whose text reaches the terminal through its parent.
    print(asking.answer_text(answer, Clock(), is_styled=is_styled), file=sys.stderr)


def _show(found: Estimate) -> None:
    # The last one says why there is no estimate, if there is none.
    shown = found.warnings[-limits.MAX_WARNINGS_SHOWN :]
    if len(shown) < len(found.warnings):
        say(f"The last {len(shown)} of {len(found.warnings):,} warnings:")
    for warning in shown:
        say(display.printable(warning))
    say(found.text)


def _with_walltime(submission: Submission, found: Estimate) -> list[str]:
    """The estimate's options, and a request for the advised walltime if the job names none."""
    if "requested_walltime_s" in found.job or submission.mentions_limit():
        return found.options
    answer = found.prediction or {}
    if answer.get("sample") or not (advice := answer.get("recommended_walltime_s")):
        say("No walltime was filled in, as there is no advice from this site's history.")
        return found.options
    say(f"Requesting {display.walltime(advice)}, as the job names no walltime.")
    is_soft_below = (answer.get("soft_walltime_s") or 0) < advice
    return [*submission.limit_options(advice), *(found.options if is_soft_below else [])]


def _record(folder: Path | None, job_id: str, found: Estimate) -> None:
    def write() -> Iterator[str]:
        from hierrun.submission.record import own_folder, write_record

        yield write_record(folder or own_folder(), job_id, found.job, found.prediction).name

    _, fault = run_apart(write, limits.WRITE_TIMEOUT_S)
    if fault:
        say(f"The job was submitted, but not recorded: {display.printable(fault)}")
