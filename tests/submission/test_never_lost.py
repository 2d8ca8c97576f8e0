"""However the estimate fails, the scheduler is called once, as the user would have called it."""

import ctypes
import errno
import faulthandler
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from hierrun.submission import estimate, limits
from tests.submission.schedulers import called, install, record

ACCEPTED = "Submitted batch job 41\n"
# The real command, with shorter deadlines.
COMMAND = """
from hierrun.submission import limits
limits.ESTIMATE_TIMEOUT_S, limits.WRITE_TIMEOUT_S = {seconds}, 0.5
from hierrun.cli.main import main
main(["submit", "job.sh"])
"""


@pytest.fixture(autouse=True)
def _submitted_once(tmp_path, monkeypatch, site_bundle):
    install(tmp_path, monkeypatch)
    monkeypatch.setenv("HIERRUN_MODEL", str(site_bundle))
    yield
    assert called() == ["sbatch", "job.sh"]


def in_shell(setup, seconds=0.01, **streams):
    code = COMMAND.format(seconds=seconds)
    command = ["/bin/sh", "-c", f'{setup}; exec "$@"', "sh", sys.executable, "-c", code]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, text=True, timeout=120, check=False, **streams)


def throw(error):
    raise error


def segfault():
    faulthandler.disable()
    ctypes.string_at(0)


def spin_deaf_to_signals():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    sum(range(10**15))


FAULTS = {
    "a bug": (lambda: 1 / 0, "division by zero"),
    "recursion": (lambda: throw(RecursionError()), "RecursionError"),
    "memory": (lambda: bytearray(2**60), "out of memory"),
    "a library that exits": (lambda: os._exit(1), "crashed"),
    "sys.exit": (sys.exit, "crashed"),
    "a segmentation fault": (segfault, "crashed"),
    "the kernel's OOM killer": (lambda: os.kill(os.getpid(), signal.SIGKILL), "crashed"),
    "SIGINT from a library": (lambda: throw(KeyboardInterrupt()), "crashed"),
    "being stopped": (lambda: os.kill(os.getpid(), signal.SIGSTOP), "took over"),
    "a hang": (lambda: time.sleep(60), "took over"),
    "a spin": (spin_deaf_to_signals, "took over"),
    "a flood of output": (lambda: os.write(1, bytes(2**20)) / 0, "division by zero"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_estimate(hierrun, monkeypatch, fault):
    happen, said = FAULTS[fault]
    monkeypatch.setattr(limits, "ESTIMATE_TIMEOUT_S", 0.2 if said == "took over" else 60)
    monkeypatch.setattr(estimate, "_described", lambda *_: happen())
    run = hierrun("submit", "job.sh", "--fill-walltime")
    assert (run.status, run.out, record()["prediction"]) == (0, ACCEPTED, None)
    assert said in run.err


def test_a_crash_of_the_model_keeps_the_deck(hierrun, monkeypatch):
    monkeypatch.setattr(estimate, "_ask_model", lambda *_: os._exit(1))
    assert hierrun("submit", "job.sh").status == 0
    assert record()["job"]["mesh_nodes"] == 2


def test_no_process_is_to_be_had(hierrun, monkeypatch):
    monkeypatch.setattr(os, "fork", lambda: throw(OSError(errno.ENOMEM, "Cannot allocate memory")))
    run = hierrun("submit", "job.sh")
    assert (run.status, run.out) == (0, ACCEPTED)


@pytest.mark.parametrize("kilobytes", [60_000, 400_000, 500_000])
def test_little_address_space(kilobytes):
    run = in_shell(f"ulimit -v {kilobytes}", seconds=4)
    assert (run.returncode, run.stdout) == (0, ACCEPTED)
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("setup", "out"),
    [
        ("exec 2>/dev/full", ACCEPTED),
        ("exec 2>&-", ACCEPTED),
        ("exec >/dev/full", ""),
        ("exec <&- >&- 2>&-", ""),
    ],
)
def test_streams_that_are_full_or_closed(setup, out):
    run = in_shell(setup)
    assert (run.returncode, run.stdout) == (0, out)


@pytest.mark.parametrize("reader", ["gone", "asleep"])
def test_messages_that_nobody_reads(reader):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, bytes(4096))
    os.set_blocking(writing, True)
    with open(reading, "rb") as other_end, open(writing, "wb") as full:  # noqa: PTH123
        if reader == "gone":
            other_end.close()
        run = in_shell(":", stderr=full)
    assert (run.returncode, run.stdout) == (0, ACCEPTED)


def test_a_broken_install(tmp_path, monkeypatch):
    for name in ("numpy", "pandas", "pydantic", "rich", "xgboost"):
        Path(f"{name}.py").write_text("raise ImportError('libc is too old')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    run = in_shell(":", seconds=60)
    assert (run.returncode, run.stderr) == (0, "No estimate: libc is too old\n")


@pytest.mark.parametrize(
    "name", ["MODEL", "SERVER", "TOKEN_FILE", "RECORDS", "SCHEDULER", "SOLVERS"]
)
@pytest.mark.parametrize("value", ["job.sh", "lsf/\udce9" + "x" * 5000])
def test_a_bad_setting(hierrun, monkeypatch, name, value):
    monkeypatch.delenv("HIERRUN_MODEL")
    monkeypatch.setenv(f"HIERRUN_{name}", value)
    run = hierrun("submit", "job.sh")
    assert (run.status, run.out) == (0, ACCEPTED)


def test_a_records_folder_that_users_may_not_list(hierrun, monkeypatch):
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.R_OK and access(path, mode))
    assert hierrun("submit", "job.sh").status == 0
    assert record()["prediction"]


def test_a_records_folder_that_cannot_be_written(hierrun):
    run = hierrun("submit", "job.sh", "--records", "/proc")
    assert (run.status, "not recorded" in run.err) == (0, True)


def test_a_file_system_that_hangs(hierrun, monkeypatch):
    def hanging(path, *more, stat=os.stat, **settings):
        if "dead" in str(path):
            time.sleep(600)
        return stat(path, *more, **settings)

    monkeypatch.setattr(os, "stat", hanging)
    monkeypatch.setattr(limits, "ESTIMATE_TIMEOUT_S", 0.3)
    monkeypatch.setattr(limits, "WRITE_TIMEOUT_S", 0.3)
    paths = [f"--{name}=dead/x" for name in ("model", "deck", "queue", "token-file", "records")]
    run = hierrun("submit", "job.sh", *paths)
    assert (run.status, run.err.count("took over")) == (0, 2)
