"""Run a command so that it behaves as if nothing stood between it and its caller."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence

from hierrun.errors import InputError

# What people and schedulers send to stop a job, or to warn it of its time limit.
_PASSED_ON = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU"]


def run_job(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """The job's exit status, as a shell would give it."""
    try:
        job = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        raise InputError(
            f"Cannot run {command[0]!r}: {error.strerror}. Check the command after `--`."
        ) from error

    def pass_on(number: int, frame: object) -> None:
        # A terminal sends its keys to the job too, and a second Ctrl-C makes mpirun skip clean-up.
        if number not in (signal.SIGINT, signal.SIGQUIT) or not _is_in_foreground():
            job.send_signal(number)

    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    before = {number: signal.signal(number, pass_on) for number in numbers}
    try:
        status = job.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _is_in_foreground() -> bool:
    try:
        with open(os.ctermid(), "rb", buffering=0) as terminal:  # noqa: PTH123
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
