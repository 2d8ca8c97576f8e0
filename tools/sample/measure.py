"""Run one case and record what it cost."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from tools.sample.case import Case

TIME_LIMIT_S = 60
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_ATTEMPTS = 3


@dataclass(frozen=True)
class Measurement:
    state: str
    runtime_s: float
    cpu_time_s: float | None
    used_memory_bytes: int | None

    @property
    def disturbed(self) -> bool:
        """A one-thread solver that spent long off its core was competing with something."""
        return self.cpu_time_s is not None and self.runtime_s > 1.1 * self.cpu_time_s + 0.03


def measure(case: Case) -> Measurement:
    """Run the case, and again if the machine was busy. The last run is the one recorded."""
    for _ in range(_ATTEMPTS):
        measurement = _run(case)
        if not measurement.disturbed:
            break
    return measurement


def _run(case: Case) -> Measurement:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in case.files.items():
            (folder / file).write_text(text)
        # A direct child would inherit this interpreter's peak memory; GNU time's child does not.
        command = ["time", "--quiet", "--format=%M", "--output=peak_kib", *case.command]
        with (folder / "output").open("wb") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | _ONE_THREAD,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            status, cpu_time_s = _wait(process)
            runtime_s = time.perf_counter() - started
        if runtime_s >= TIME_LIMIT_S:
            return Measurement("timeout", round(runtime_s, 3), None, None)
        finished = status == 0 and case.success_text.encode() in (folder / "output").read_bytes()
        peak_bytes = 1024 * int((folder / "peak_kib").read_text())
    state = "completed" if finished else "failed"
    return Measurement(state, round(runtime_s, 3), cpu_time_s, peak_bytes)


def _wait(process: subprocess.Popen[bytes]) -> tuple[int, float]:
    """Block, since the polling of `Popen.wait(timeout)` would round runtimes up."""
    alarm = threading.Timer(TIME_LIMIT_S, os.killpg, (process.pid, signal.SIGKILL))
    alarm.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    except KeyboardInterrupt:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    finally:
        alarm.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, round(usage.ru_utime + usage.ru_stime, 3)
