"""Do work in a child process, so that no crash, hang or lack of memory in it reaches this one."""

import json
import os
import resource
import select
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NoReturn

# The work yields what it has found so far, as values that JSON can hold.
Work = Callable[[], Iterable[Any]]


def run_apart(work: Work, seconds: float) -> tuple[Any, str | None]:
    """The last value that `work` yielded, if any, and why it did not finish, if it did not."""
    try:
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            _work_and_exit(work, writing, seconds)
    except OSError as error:
        return None, f"it could not be started: {error.strerror}."
    os.close(writing)
    received, has_ended = b"", False
    deadline = time.monotonic() + seconds
    try:
        while not has_ended and _is_readable(reading, deadline):
            received += (chunk := os.read(reading, 2**16))
            has_ended = not chunk
    finally:
        os.close(reading)
        with suppress(ChildProcessError, ProcessLookupError):
            if has_ended:
                os.waitpid(child, 0)
            else:  # It is not waited for: a process that is stuck on a disk may never end.
                os.kill(child, signal.SIGKILL)
    found = {"value": None, "fault": "it crashed." if has_ended else f"it took over {seconds} s."}
    for line in received.split(b"\n")[:-1]:
        found |= json.loads(line)
    return found["value"], found["fault"]


def reason(error: BaseException) -> str:
    """What went wrong, in a line. A failed import may explain itself in pages."""
    if isinstance(error, MemoryError):
        return "out of memory."
    return str(error).strip().rpartition("\n")[2] or type(error).__name__


def _is_readable(pipe: int, deadline: float) -> bool:
    left = deadline - time.monotonic()
    return left > 0 and bool(select.select([pipe], [], [], left)[0])


def _work_and_exit(work: Work, pipe: int, seconds: float) -> NoReturn:
    try:
        _detach(seconds)
        with os.fdopen(pipe, "w", buffering=1) as parent:
            fault = None
            try:
                for value in work():
                    print(json.dumps({"value": value}), file=parent)
            except Exception as error:
                fault = reason(error)
            print(json.dumps({"fault": fault}), file=parent)
    finally:
        os._exit(0)


def _detach(seconds: float) -> None:
    """Leave nothing behind, even if the parent is killed: no open output, process or core file."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(int(seconds) + 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
