"""What the benchmarks share: running a command, and reading what it cost."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HIERRUN = (sys.executable, "-m", "hierrun")
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Cost:
    """CPU time is what to compare when the machine has other work."""

    status: int
    output: str
    errors: str
    wall_s: float
    cpu_s: float
    peak_gb: float


@dataclass(frozen=True)
class Caps:
    memory_gb: int
    cpu_s: int

    def impose(self) -> None:
        # A cap on the address space would count what libraries reserve and never touch.
        resource.setrlimit(resource.RLIMIT_DATA, (self.memory_gb * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (self.cpu_s,) * 2)


def attempt(*command: object, caps: Caps | None = None) -> Cost:
    """On one thread. The peak is at least this process's own, so keep that small."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)],
            stdout=output,
            stderr=errors,
            env=os.environ | _ONE_THREAD,
            preexec_fn=caps.impose if caps else None,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        texts = output.read(), errors.read()
        return Cost(process.returncode, *texts, wall_s, cpu_s, usage.ru_maxrss / 2**20)


def run(*command: object) -> Cost:
    """A command that must succeed."""
    cost = attempt(*command)
    if cost.status:
        raise SystemExit(f"{cost.errors}Exit status {cost.status}: {' '.join(map(str, command))}")
    return cost


@contextmanager
def serving(bundle: Path, *options: object) -> Iterator[int]:
    """Run `hierrun serve` on loopback, and yield its port."""
    command = [*HIERRUN, "serve", "--model", str(bundle), "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            found = (re.match(r"Listening on \S+:(\d+)", line) for line in process.stderr)
            yield int(next(filter(None, found))[1])
        finally:
            process.terminate()
