"""Hand a script to the scheduler's own command. Nothing here needs the estimate to have worked."""

import math
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hierrun.errors import InputError
from hierrun.schedulers import by_precedence, registered
from hierrun.schedulers.scheduler import Scheduler
from hierrun.submission.limits import OUTPUT_HEAD_BYTES, SCRIPT_HEAD_BYTES
from hierrun.submission.streams import pass_on

STANDARD_INPUT = Path("/dev/stdin")
# Tells the Slurm hook that this job has its estimate. The job inherits the variable, so the value
# is the id of the job that we are in, if any: what the new job submits in turn will not match.
_HANDLED = "HIERRUN_HANDLED_IN"


def choose_scheduler(name: str | None, suits: Callable[[Scheduler], object]) -> Scheduler:
    """The scheduler that is named, or of those installed the first that suits, or the first."""
    candidates = [registered()[name]] if name else by_precedence()
    installed = [each for each in candidates if shutil.which(each.submit.program)]
    if not installed:
        programs = " or ".join(dict.fromkeys(each.submit.program for each in candidates))
        raise InputError(
            f"There is no {programs} on PATH. Submit from a login node, or use hierrun predict "
            "for the estimate alone."
        )
    # Where two schedulers have a program of the same name, the site's environment tells whose.
    claimed = {s.submit.program: s for s in installed if os.getenv(s.submit.site_variable)}
    installed.sort(key=lambda each: claimed.get(each.submit.program, each) is not each)
    return next(filter(suits, installed), installed[0])


def head_of(script: Path) -> str:
    """The start of a script. A pipe can be read only once, and that is for the scheduler."""
    with suppress(OSError):
        if script.is_file():
            with script.open("rb") as file:
                return file.read(SCRIPT_HEAD_BYTES).decode(errors="replace")
    return ""


def wrapped_command(options: Sequence[str], scheduler: Scheduler) -> str | None:
    """The command that an option such as `--wrap` gives in place of a script."""
    if flag := scheduler.submit.wrap_option:
        for word, following in zip(options, [*options[1:], ""], strict=False):
            if word.partition("=")[0] == flag:
                return word.partition("=")[2] or following
    return None


@dataclass(frozen=True)
class Submission:
    """What the user asked for. Without a script, the arguments or an option are the command."""

    scheduler: Scheduler
    script: Path | None
    options: Sequence[str] = ()
    script_arguments: Sequence[str] = ()
    # The script itself, if it came on standard input.
    piped: bytes | None = None

    def __post_init__(self) -> None:
        takes_arguments = self.scheduler.submit.takes_script_arguments or not self.script
        if self.script_arguments and not takes_arguments:
            raise InputError(
                f"{self.scheduler.submit.program} passes no arguments to a script, so "
                f"{self.script_arguments[0]!r} would be lost. Pass it in a variable."
            )
        if (stray := _stray_word(self.options, self.scheduler)) is not None:
            raise InputError(
                f"{stray!r} belongs to no option, so {self.scheduler.submit.program} would run it "
                "in place of the script. Name the script before the options, quote a value with "
                "spaces, and put the script's own arguments after --."
            )

    @property
    def effective_options(self) -> list[str]:
        """The options, after those that the environment sets and that they override."""
        variables = self.scheduler.submit.variables.items()
        implied = [f"{flag}={os.environ[name]}" for name, flag in variables if os.getenv(name)]
        return [*implied, *self.options]

    @property
    def content(self) -> bytes | None:
        """The job's commands, if they are in no file."""
        if self.script:
            return self.piped
        command = wrapped_command(self.options, self.scheduler) or shlex.join(self.script_arguments)
        return os.fsencode(f"#!/bin/sh\n{command}\n")

    @property
    def name(self) -> Path:
        """The script, or else what the scheduler calls a job that has none."""
        submit = self.scheduler.submit
        if self.script and self.piped is None:
            return self.script
        if not submit.wrap_option:
            return Path("STDIN")
        return Path(submit.program if self.script else submit.wrap_option.lstrip("-"))

    def all_options(self) -> str:
        """The options of the directives, the environment and the command line."""
        content = self.content
        text = head_of(self.name) if content is None else content.decode(errors="replace")
        return " ".join(["", *self.scheduler.directives_in(text), *self.effective_options])

    def mentions_limit(self) -> bool:
        return re.search(self.scheduler.submit.limit_pattern, self.all_options()) is not None

    def limit_options(self, walltime_s: float) -> list[str]:
        minutes = math.ceil(walltime_s / 60)
        clock = f"{minutes // 60:02}:{minutes % 60:02}:00"
        flag, value = self.scheduler.submit.limit_option
        return [flag, value.format(minutes=minutes, clock=clock)]

    def send(self, added: Sequence[str], on_accepted: Callable[[str], None]) -> int:
        """Run the scheduler's command, pass its output on, and return its exit status.

        `added` are our own options. `on_accepted` gets the id as soon as it shows, since the
        command may wait for the job.
        """
        environment = os.environ | {_HANDLED: os.environ.get("SLURM_JOB_ID", "none")}
        piped = self.piped
        if piped is None and self.script and self.scheduler.submit.reads_stdin:
            piped = self.script.read_bytes()
        stdin = None if piped is None else subprocess.PIPE
        with (
            subprocess.Popen(
                self._command(added), stdin=stdin, stdout=subprocess.PIPE, env=environment
            ) as process,
            _passing_signals_to(process),
        ):
            if process.stdin:  # A command that refuses its options does not read the script.
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(piped or b"")
            assert process.stdout
            head, job_id = b"", None
            while chunk := os.read(process.stdout.fileno(), OUTPUT_HEAD_BYTES):
                if job_id is None and len(head) < OUTPUT_HEAD_BYTES:
                    head += chunk
                    if job_id := self._id_in(head.rpartition(b"\n")[0]):
                        on_accepted(job_id)
                pass_on(chunk)
        if job_id is None and (job_id := self._id_in(head)):
            on_accepted(job_id)
        # A shell reports death by a signal like this.
        return process.returncode if process.returncode >= 0 else 128 - process.returncode

    def _command(self, added: Sequence[str]) -> list[str]:
        submit, arguments = self.scheduler.submit, self.script_arguments
        command = [submit.program, *added, *self.options]
        if not arguments and (not self.script or self.piped is not None or submit.reads_stdin):
            return command
        if self.script:
            script = f"./{self.script}" if str(self.script).startswith("-") else str(self.script)
            return [*command, script, *arguments]
        if submit.wrap_option and wrapped_command(self.options, self.scheduler) is None:
            return [*command, submit.wrap_option, shlex.join(arguments)]
        return [*command, *submit.before_command, *arguments]

    def _id_in(self, output: bytes) -> str | None:
        text = output.decode(errors="replace")
        found = re.search(self.scheduler.submit.id_pattern, text, re.MULTILINE | re.ASCII)
        return found[1] if found else None


@contextmanager
def _passing_signals_to(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Pass Ctrl-C on to the scheduler's command, so that it is never left running without us."""
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            previous = signal.signal(number, lambda number, _: process.send_signal(number))
            stack.callback(signal.signal, number, previous)
        yield


def _stray_word(options: Sequence[str], scheduler: Scheduler) -> str | None:
    """The first word that cannot be an option's value. A colon parts a heterogeneous job."""
    room = 0
    for word in options:
        if word.startswith("-") or word == ":":
            room = 0 if re.match(r"--[\w-]+=|:", word) else scheduler.submit.most_values_of_option
        elif (room := room - 1) < 0:
            return word
    return None
