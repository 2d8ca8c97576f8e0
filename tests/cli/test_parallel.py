"""Real processes: Ctrl-C, and a Dask cluster on loopback."""

import os
import re
import signal
import subprocess
import sys
import time
import types

import psutil
import pytest

from hierrun.files.export import write_table
from hierrun.models.workers import on_cluster
from tests import needs
from tests.histories import site_history

HIERRUN = [sys.executable, "-m", "hierrun"]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def at_work(parent):
    return [child for child in parent.children() if child.cpu_times().user > 0.5]


def interrupt(process, workers):
    os.killpg(process.pid, signal.SIGINT)


@pytest.mark.parametrize(
    ("disturb", "status", "message"),
    [
        (interrupt, 130, "Interrupted."),
        (lambda process, workers: process.terminate(), 143, ""),
        (lambda process, workers: workers[0].kill(), 1, "Error: A worker was killed, .*"),
    ],
    ids=["Ctrl-C", "terminated", "a worker killed"],
)
def test_an_early_end_leaves_no_workers_and_no_traceback(disturb, status, message):
    command = [*HIERRUN, "eval", "--solver", "all", "--jobs", "2"]
    # A test run in the background inherits that Ctrl-C is ignored; a terminal's command does not.
    as_in_a_terminal = {
        "start_new_session": True,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with subprocess.Popen(command, stderr=subprocess.PIPE, **as_in_a_terminal) as process:
        parent = psutil.Process(process.pid)
        wait_until(lambda: len(at_work(parent)) >= 2)
        children = parent.children()
        disturb(process, at_work(parent))
        said = process.communicate(timeout=120)[1].decode()
        assert re.fullmatch(message, re.sub("^The sample has no jobs of .*", "", said).strip())
    assert process.returncode == status
    wait_until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))


@pytest.fixture(scope="module")
def cluster():
    needs.module("distributed")
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with pytest.MonkeyPatch.context() as patch:
        # Streamlit's tests leave their script as `__main__`, which each new worker would run.
        patch.setitem(sys.modules, "__main__", types.ModuleType("__main__"))
        with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as started:
            yield started


def test_a_killed_worker_changes_no_result(hierrun, cluster, tmp_path):
    write_table(site_history(100), tmp_path / "jobs.csv")
    args = ["eval", "--solver", "generic", "--history", tmp_path / "jobs.csv", "--json"]
    command = [*HIERRUN, *args, "--cluster", cluster.scheduler_address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wait_until(lambda: any(w.processing for w in list(cluster.scheduler.workers.values())))
        busy = max(cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing))
        os.kill(busy.pid, signal.SIGKILL)
        on_cluster = process.communicate(timeout=300)[0]
    assert on_cluster == hierrun(*args, "--jobs", "1").out


@pytest.mark.parametrize(
    "words", ["backtest", "eval --solver generic --grid --cv time --no-baselines --history"]
)
def test_the_cluster_gives_one_machines_results(hierrun, cluster, tmp_path, words):
    jobs = site_history(40).drop(columns="used_memory_bytes")
    write_table(jobs, tmp_path / "jobs.csv")
    args = [*words.split(), tmp_path / "jobs.csv", "--json"]
    wait_until(lambda: len(cluster.scheduler.workers) == 2)
    before = cluster.scheduler.n_tasks
    assert hierrun(*args, "--cluster", cluster.scheduler_address) == hierrun(*args, "--jobs", "1")
    assert cluster.scheduler.n_tasks > before


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (lambda dask: dask.client.FutureCancelledError("fit", "lost"), "Lost the Dask scheduler"),
        (lambda dask: dask.KilledWorker("fit", None, 3), "Every Dask worker"),
    ],
)
def test_trouble_on_the_cluster_is_one_message(cluster, trouble, message):
    import distributed

    with pytest.raises(OSError, match=message), on_cluster(cluster.scheduler_address, print):
        raise trouble(distributed)
