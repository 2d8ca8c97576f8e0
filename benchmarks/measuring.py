"""What the benchmarks share: running a command, and reading what it cost."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

HIERRUN = (sys.executable, "-m", "hierrun")
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Cost:
    """CPU time is what to compare when the machine has other work."""

    output: str
    wall_s: float
    cpu_s: float
    peak_gb: float


def run(*command: object) -> Cost:
    """On one thread. The peak is at least this process's own, so keep that small."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)], stdout=output, env=os.environ | _ONE_THREAD
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"Exit status {process.returncode}: {process.args!r}")
        output.seek(0)
        return Cost(output.read(), wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)
