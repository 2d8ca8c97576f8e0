"""A real Slurm cluster of one node. Each has a network namespace of its own, so several may run."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import needs

TOOL = Path(__file__).parents[1] / "tools" / "slurm_cluster.sh"
PROMPT = "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0\n"


class Cluster:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "completed.log"
        self.prefix = [str(TOOL), "run", str(folder)]
        self.sbatch = needs.program("sbatch")

    def run(self, *command, **options):
        words = [*self.prefix, *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == 0, done.stderr
        return done


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in three minutes"
        time.sleep(0.2)


@contextmanager
def started(folder, settings=""):
    """A cluster of its own, for a test that changes the settings or counts all the jobs."""
    needs.require(os.geteuid() == 0, "root, to start Slurm")
    cluster = Cluster(folder)
    folder.mkdir(exist_ok=True)
    (folder / "extra.conf").write_text(PROMPT + settings)
    subprocess.run([TOOL, "start", folder], check=True, env=os.environ | {"TZ": "UTC"})
    try:
        yield cluster
    finally:
        subprocess.run([TOOL, "stop", folder], check=True)


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    """A cluster that tests share. Each must end or cancel its own jobs."""
    with started(tmp_path_factory.mktemp("slurm"), "Licenses=abaqus:20\n") as cluster:
        yield cluster
