"""The whole loop on a real Slurm, with CalculiX jobs."""

import io
import json
import os
import random
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from tests import needs
from tests.slurm import started, wait_for
from tools.sample import calculix
from tools.sample.mesh import random_mesh

# Loopback inside the cluster's own namespace, where no port is taken.
SERVER = "http://127.0.0.1:8642"
NAME = 'it\'s "$(touch hacked)" `touch hacked`'
# Accounting counts whole seconds, and a job of none teaches nothing.
SCRIPT = """#!/bin/sh
#SBATCH --job-name=bracket --time=10 --ntasks=1
module load abaqus 2>/dev/null
OMP_NUM_THREADS=1 ccx -i model || exit
sleep 1
"""


def wait_until_ended(cluster, count):
    wait_for(lambda: cluster.log.exists() and cluster.log.read_text().count("JobId=") >= count)
    time.sleep(1)  # So that the next job is submitted after these ended, even in whole seconds.


@contextmanager
def serving(cluster, model):
    log = cluster.folder / "server.log"
    # The tool's shell stays the parent, so the server says its own process id.
    serve = shlex.join([sys.executable, "-m", "hierrun", "serve", "--model", str(model)])
    command = [*cluster.prefix, "sh", "-c", f"echo $$; exec {serve} 2>{shlex.quote(str(log))}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as shell:
        pid = int(shell.stdout.readline())
        try:
            wait_for(lambda: shell.poll() or (log.exists() and "Listening" in log.read_text()))
            assert shell.poll() is None, log.read_text()
            yield pid, log
        finally:
            if shell.poll() is None:
                os.kill(pid, signal.SIGKILL)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    needs.program("ccx")
    needs.module("uvicorn")
    with started(tmp_path / "loop") as cluster:
        # This sbatch reaches the cluster from outside, so that hierrun can run in our process.
        (tmp_path / "bin").mkdir()
        wrapper = tmp_path / "bin" / "sbatch"
        wrapper.write_text(
            f'#!/bin/sh\nexec {shlex.join([*cluster.prefix, cluster.sbatch])} "$@"\n'
        )
        wrapper.chmod(0o755)
        monkeypatch.setenv("PATH", f"{wrapper.parent}:{os.environ['PATH']}")
        yield cluster


def write_job(folder, rng):
    """A script and a deck. Returns the number of nodes in the mesh."""
    mesh = random_mesh(rng, "hex8", rng.uniform(60, 400))
    lines = [*calculix.geometry(mesh), *calculix.steel(mesh, plastic=False)]
    lines += ["*STEP", "*STATIC", *calculix.tip_load(mesh, 100), "*END STEP", ""]
    folder.mkdir()
    (folder / "model.inp").write_text("\n".join(lines))
    (folder / "job.sh").write_text(SCRIPT)
    return len(mesh.points)


def test_the_loop(cluster, hierrun, tmp_path, monkeypatch, capsys):
    records, model, table = tmp_path / "records", tmp_path / "live.hierrun", tmp_path / "jobs.csv"
    records.mkdir()
    records.chmod(0o1733)
    monkeypatch.setenv("HIERRUN_RECORDS", str(records))
    rng, meshes = random.Random(0), {}

    def succeed(*arguments):
        run = hierrun(*arguments)
        assert run.status == 0, run.err
        return run

    def new_job():
        folder = tmp_path / f"run{len(meshes)}"
        nodes = write_job(folder, rng)
        monkeypatch.chdir(folder)
        return nodes

    def submit(count, *options):
        for _ in range(count):
            nodes = new_job()
            run = succeed("submit", "job.sh", "--parsable", *options)
            meshes[run.out.strip()] = nodes
            assert ("Most likely" in run.err) == ("--model" in options), run.err

    def retrain():
        succeed("ingest", cluster.log, records, "--timezone", "UTC", "--out", table)
        return json.loads(succeed("retrain", table, "--model", model, "--jobs", 1, "--json").out)

    # A new site has no model, but its jobs go in and their decks are kept.
    submit(10)
    wait_until_ended(cluster, 10)
    assert retrain()["replaced"]

    submit(10, "--model", model, "--hold")
    (tmp_path / "queue.json").write_text(cluster.run("squeue", "--json").stdout)
    scored = json.loads(succeed("score", tmp_path / "queue.json", "--model", model, "--json").out)
    held = [job for job in scored if job["state"] == "held"]
    assert [job["predicted_runtime_s"] > 0 for job in held] == [True] * 10
    cluster.run("scontrol", "release", ",".join(job["job_id"] for job in held))
    wait_until_ended(cluster, 20)

    hook = succeed("hook", "slurm", "--server", SERVER, "--timeout", 8).out
    (cluster.folder / "cli_filter.lua").write_text(hook)
    with (cluster.folder / "slurm.conf").open("a") as settings:
        settings.write("CliFilterPlugins=lua\nDebugFlags=NO_CONF_HASH\n")
    with serving(cluster, model) as (pid, server_log):
        submit(8, "--model", model)
        nodes = new_job()
        python = ["env", f"PATH={Path(cluster.sbatch).parent}", sys.executable, "-m", "hierrun"]
        run = cluster.run(*python, "submit", "job.sh", "--parsable", "--server", SERVER)
        assert run.stderr.count("Most likely") == 1, run.stderr
        meshes[run.stdout.strip()] = nodes

        new_job()
        request = ["--job-name", NAME, "--cpus-per-task=2", "--mem-per-cpu=1G", "job.sh"]
        assert "hierrun: Most likely" in cluster.run(cluster.sbatch, "--test-only", *request).stderr
        run = cluster.run(cluster.sbatch, "--parsable", *request)
        assert run.stderr.startswith("hierrun: Most likely"), run.stderr
        hooked = run.stdout.strip()
        assert len(list(records.iterdir())) == 30
        wait_until_ended(cluster, 30)
        assert not Path("hacked").exists()

        before, verdict = model.read_bytes(), retrain()
        assert verdict["tested"] == 10
        assert verdict["replaced"] == (verdict["new_loss"] <= verdict["live_loss"])
        assert verdict["replaced"] == (model.read_bytes() != before)
        if verdict["replaced"]:
            wait_for(lambda: "Loaded the new model" in server_log.read_text())

        (cluster.folder / "cli_filter.lua").write_text(hook.replace("--timeout=8", "--timeout=1"))
        os.kill(pid, signal.SIGSTOP)
        assert "timed out" in unchanged_submission(cluster)
    assert "refused" in unchanged_submission(cluster)
    (cluster.folder / "cli_filter.lua").write_text(hook.replace(sys.executable, "/gone/python"))
    assert unchanged_submission(cluster) == ""
    # As the install steps say: a node needs no hierrun, but it does need the file.
    cluster.run("srun", "--test-only", "true")
    (cluster.folder / "cli_filter.lua").unlink()
    with pytest.raises(AssertionError, match="cli_filter"):
        cluster.run("srun", "--test-only", "true")

    jobs = pd.read_csv(table, dtype={"job_id": str}).set_index("job_id")
    assert set(jobs["state"]) == {"completed"}
    assert set(jobs["solver"]) == {"abaqus"}
    assert jobs["mesh_nodes"].dropna().to_dict() == meshes
    told = json.loads(next(records.glob(f"*-{hooked}-*")).read_text())["job"]
    request = {
        "name": NAME,
        "cpus": 2,
        "requested_walltime_s": 600,
        "requested_memory_bytes": 2**31,
    }
    assert (
        {name: told[name] for name in request} == request == dict(jobs.loc[hooked, list(request)])
    )
    assert json.loads(succeed("scorecard", table, "--json").out)["total"]["jobs"] == 20
    card = succeed("scorecard", cluster.log, records, "--timezone", "UTC").out
    with capsys.disabled():
        print(f"\n{card}{verdict['reason']}", file=sys.stderr)


def test_jobs_without_a_script_file(cluster, hierrun, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIERRUN_RECORDS", str(tmp_path))
    for typed in (["--wrap", "echo wrap >>ran"], ["--scheduler=slurm", "--", "touch", "a b"]):
        assert hierrun("submit", "--wait", *typed).status == 0
    for typed in ([], ["--", "piped"]):
        script = b"#!/bin/sh\necho ${1:-stdin} >>ran\n"
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(script)))
        assert hierrun("submit", "-", "--wait", *typed).status == 0
    assert Path("ran").read_text().split() == ["wrap", "stdin", "piped"]
    assert Path("a b").exists()
    names = [json.loads(path.read_text())["job"]["name"] for path in tmp_path.glob("*.json")]
    assert sorted(names) == ["sbatch", "sbatch", "wrap", "wrap"]


def unchanged_submission(cluster):
    """Plain sbatch must work, whatever is wrong with hierrun. Returns what it said."""
    run = cluster.run(cluster.sbatch, "--hold", "--time=7", "--wrap", "true")
    job_id = re.fullmatch(r"Submitted batch job (\d+)\n", run.stdout)[1]
    assert cluster.run("squeue", "-h", "-j", job_id, "-o", "%l").stdout == "7:00\n"
    return run.stderr
