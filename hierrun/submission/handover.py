"""Hand a script to the scheduler's own command. Nothing here needs the estimate to have worked."""

import math
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from hierrun.errors import InputError
from hierrun.schedulers import by_precedence, registered
from hierrun.schedulers.scheduler import Scheduler
from hierrun.submission.limits import OUTPUT_HEAD_BYTES, SCRIPT_HEAD_BYTES

# Tells the Slurm hook that this job has its estimate. The job inherits the variable, so the value
# is the id of the job that we are in, if any: what the new job submits in turn will not match.
_HANDLED = "HIERRUN_HANDLED_IN"


def choose_scheduler(script: Path, name: str | None = None) -> Scheduler:
    """The scheduler that is named, that the script addresses, or the first that is installed."""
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
    return next((each for each in installed if _directives(script, each)), installed[0])


@dataclass(frozen=True)
class Submission:
    scheduler: Scheduler
    script: Path
    options: Sequence[str] = ()
    script_arguments: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.script_arguments and not self.scheduler.submit.takes_script_arguments:
            raise InputError(
                f"{self.scheduler.submit.program} passes no arguments to a script, so "
                f"{self.script_arguments[0]!r} would be lost. Pass it in a variable."
            )
        if (stray := _stray_word(self.options, self.scheduler)) is not None:
            raise InputError(
                f"{stray!r} belongs to no option, so {self.scheduler.submit.program} would run it "
                "in place of the script. Quote a value with spaces, and put the script's own "
                "arguments after --."
            )

    @property
    def effective_options(self) -> list[str]:
        """The options, after those that the environment sets and that they override."""
        variables = self.scheduler.submit.variables.items()
        implied = [f"{flag}={os.environ[name]}" for name, flag in variables if os.getenv(name)]
        return [*implied, *self.options]

    def mentions_limit(self) -> bool:
        said = ["", *_directives(self.script, self.scheduler), *self.effective_options]
        return re.search(self.scheduler.submit.limit_pattern, " ".join(said)) is not None

    def send(self, walltime_s: float | None, on_accepted: Callable[[str], None]) -> int:
        """Run the scheduler's command, pass its output on, and return its exit status.

        `on_accepted` gets the id as soon as it shows, since the command may wait for the job.
        """
        environment = os.environ | {_HANDLED: os.environ.get("SLURM_JOB_ID", "none")}
        with (
            self.script.open("rb") if self.scheduler.submit.reads_stdin else nullcontext() as stdin,
            subprocess.Popen(
                self._command(walltime_s), stdin=stdin, stdout=subprocess.PIPE, env=environment
            ) as process,
            _passing_signals_to(process),
        ):
            assert process.stdout
            head, job_id = b"", None
            while chunk := os.read(process.stdout.fileno(), OUTPUT_HEAD_BYTES):
                if job_id is None and len(head) < OUTPUT_HEAD_BYTES:
                    head += chunk
                    if job_id := self._id_in(head.rpartition(b"\n")[0]):
                        on_accepted(job_id)
                sys.stdout.buffer.write(chunk)
                sys.stdout.buffer.flush()
        if job_id is None and (job_id := self._id_in(head)):
            on_accepted(job_id)
        # A shell reports death by a signal like this.
        return process.returncode if process.returncode >= 0 else 128 - process.returncode

    def _command(self, walltime_s: float | None) -> list[str]:
        command = [self.scheduler.submit.program]
        if walltime_s:
            minutes = math.ceil(walltime_s / 60)
            clock = f"{minutes // 60:02}:{minutes % 60:02}:00"
            flag, value = self.scheduler.submit.limit_option
            command += [flag, value.format(minutes=minutes, clock=clock)]
        if self.scheduler.submit.reads_stdin:
            return [*command, *self.options]
        script = f"./{self.script}" if str(self.script).startswith("-") else str(self.script)
        return [*command, *self.options, script, *self.script_arguments]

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


def _directives(script: Path, scheduler: Scheduler) -> list[str]:
    if not script.is_file():  # A pipe can be read only once, and that is for the scheduler.
        return []
    with script.open("rb") as file:
        return scheduler.directives_in(file.read(SCRIPT_HEAD_BYTES).decode(errors="replace"))
