"""Write to standard streams that may be closed, full or never read, and carry on."""

import os
import signal
import sys

from hierrun.submission.limits import WRITE_TIMEOUT_S


def open_closed_streams() -> None:
    """Point closed standard streams at /dev/null, so that no file or pipe takes their numbers."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def say(text: str) -> None:
    """Write a message to standard error, unless that fails or blocks."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    if not text or not sys.stderr:
        return
    previous = signal.signal(signal.SIGALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, WRITE_TIMEOUT_S)
        print(text.rstrip("\n"), file=sys.stderr, flush=True)
    except OSError:
        _abandon(2)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def pass_on(output: bytes) -> None:
    """Write the scheduler's output. The job is in by now, so a failure here must not hide that."""
    if not sys.stdout:
        return
    try:
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    except OSError as error:
        _abandon(1)
        say(f"The scheduler's output could not be written: {error.strerror}.")


def _abandon(descriptor: int) -> None:
    """Python would try the stream again as it exits, and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
