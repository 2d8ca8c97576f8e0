"""Real two-rank jobs under Open MPI 5, over shared memory."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from hierrun.traffic.recorder.preload import build_library, monitored
from tests import needs

PROGRAMS = Path(__file__).with_name("programs")
MPIRUN = ["mpirun", "-n", "2", "--oversubscribe", "--bind-to", "none"]
BYTES_PER_CYCLE, BROADCAST_BYTES = 8 * 2000, 2000


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    version = subprocess.run([needs.program("mpirun"), "--version"], capture_output=True, text=True)
    needs.require(re.search(r"Open MPI\) [5-9]", version.stdout), "Open MPI 5")
    folder = tmp_path_factory.mktemp("programs")

    def build(source, name, *flags):
        command = [needs.program("mpicc"), *flags, PROGRAMS / source, "-o", folder / name]
        subprocess.run(command, check=True, env=os.environ | {"OMPI_CC": needs.program("cc")})

    build("pulse.c", "pulse")
    build("pulse.c", "pulse.so", "-shared", "-fPIC")
    build("awkward.c", "awkward")
    return folder


@pytest.fixture(autouse=True)
def local_open_mpi(monkeypatch):
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
    monkeypatch.setenv("OMPI_MCA_btl", "self,sm")
    monkeypatch.setenv("OMPI_MCA_pml", "ob1")
    monkeypatch.setenv("OMPI_MCA_osc", "^ucx")
    monkeypatch.setenv("OMPI_MCA_mpi_yield_when_idle", "1")


@pytest.fixture
def record(hierrun, tmp_path):
    def run(*job, options=("--ranks-per-node", 1)):
        out = tmp_path / "traffic.csv"
        result = hierrun(
            "traffic", "record", "--out", out, "--interval", 0.05, *options, "--", *job
        )
        result.banner = out.read_text().splitlines()[0]
        result.totals = pd.read_csv(out, comment="#", index_col="t_s").sum().to_dict()
        return result

    return run


def test_total_matches_open_mpis_own_and_the_period_is_found(
    programs, record, hierrun, tmp_path, monkeypatch
):
    monkeypatch.setenv("OMPI_MCA_pml_monitoring_enable_output", "3")
    monkeypatch.setenv("OMPI_MCA_pml_monitoring_filename", str(tmp_path / "own"))
    result = record(*MPIRUN, programs / "pulse", 14, 600)

    assert result.status == 0
    assert result.banner == "# hierrun traffic 1 source=mpi_t state=finished"
    for rank in (0, 1):
        profile = (tmp_path / f"own.{rank}.prof").read_text()
        own = sum(map(int, re.findall(r"^[EI]\t\d+\t\d+\t(\d+) bytes", profile, re.MULTILINE)))
        assert own >= 14 * BYTES_PER_CYCLE
        assert result.totals[f"node{rank}"] == pytest.approx(own, rel=0.01)
    assert not list(tmp_path.glob(".*"))

    forecast = json.loads(hierrun("traffic", "forecast", tmp_path / "traffic.csv", "--json").out)
    assert forecast["period_s"] == 0.6


def test_ranks_of_one_node_send_nothing_to_others(programs, record):
    result = record(*MPIRUN, programs / "pulse", 1, 50, options=())
    assert result.totals == {socket.gethostname(): 0}
    assert "--ranks-per-node 1" in result.err


def test_the_job_keeps_its_output_and_thread_level(programs, tmp_path):
    command = ["traffic", "record", "--", *MPIRUN, programs / "pulse", "1", "50"]
    run = subprocess.run(
        [sys.executable, "-m", "hierrun", *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (0, "done at thread level 0\n")
    assert "through MPI_T" in run.stderr


@pytest.mark.parametrize("choice", [[], ["--mca", "coll", "^han", "--mca", "pml", "ob1"]])
def test_calls_that_open_mpis_other_monitoring_layers_break_still_work(programs, record, choice):
    result = record(*MPIRUN, *choice, programs / "awkward")
    assert result.status == 0
    # Setting up the window and the graph sends a few kilobytes too.
    assert 50_000 <= result.totals["node0"] < 60_000


def test_the_sites_choice_of_components_is_kept_without_mpirun(
    programs, record, tmp_path, monkeypatch
):
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi/mca-params.conf").write_text("coll = ^han\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    script = f'echo "$HIERRUN_TRAFFIC_SITE_coll" > {tmp_path}/seen'
    assert record("sh", "-c", script).status == 0
    assert (tmp_path / "seen").read_text() == "^han\n"


def test_an_mpi_that_the_program_opens_privately(programs, record):
    script = (
        "import ctypes, sys; "
        "sys.exit(ctypes.CDLL(sys.argv[1]).main(3, (ctypes.c_char_p * 4)(b'pulse', b'1', b'50')))"
    )
    result = record(*MPIRUN, sys.executable, "-c", script, programs / "pulse.so")
    assert result.status == 0
    assert result.totals == {"node0": BYTES_PER_CYCLE + BROADCAST_BYTES, "node1": BYTES_PER_CYCLE}


def test_an_mpi_without_the_counters_falls_back_and_says_what_is_needed(programs, record):
    result = record(*MPIRUN, "--mca", "pml", "^monitoring,ucx,cm", programs / "pulse", 1, 50)
    assert result.status == 0
    assert "source=interface" in result.banner
    assert "It needs Open MPI 5" in result.err


def test_a_rank_without_the_monitor_holds_nobody_up(programs, record):
    pulse = [programs / "pulse", 1, 50]
    first = [*MPIRUN[:2], 1, *MPIRUN[3:], *pulse]
    result = record(*first, ":", "-n", 1, "env", "-u", "LD_PRELOAD", *pulse)
    assert result.status == 0
    assert result.totals == {"node0": BYTES_PER_CYCLE + BROADCAST_BYTES}


def test_the_job_survives_losing_the_monitors_files(programs, record):
    remover = '(sleep 0.5; rm -rf "$HIERRUN_TRAFFIC_SPOOL") & exec "$0" 4 300'
    assert record(*MPIRUN, "sh", "-c", remover, programs / "pulse").status == 0


def test_a_program_with_another_mpi_is_left_alone(programs, record, tmp_path):
    (tmp_path / "mpi.c").write_text("int MPI_Init(){return 0;} int MPI_Finalize(){return 7;}")
    (tmp_path / "job.c").write_text(
        "int MPI_Init(), MPI_Finalize(); int main(){return MPI_Init(0, 0) + MPI_Finalize();}"
    )
    library, job = tmp_path / "libother.so", tmp_path / "job"
    subprocess.run(["cc", "-shared", "-fPIC", tmp_path / "mpi.c", "-o", library], check=True)
    subprocess.run(["cc", tmp_path / "job.c", library, "-o", job], check=True)
    result = record("env", "PMIX_RANK=0", job)
    assert result.status == 7
    assert "gave no byte counters" in result.err


def test_the_library_needs_no_mpi_and_mpirun_is_told_to_export_it(programs, tmp_path):
    library = build_library(tmp_path)
    assert b"libmpi.so" not in library.read_bytes()
    command, _ = monitored(["mpirun", "-n", "2", "solver"], library, {"SPOOL": tmp_path})
    assert " ".join(command) == "mpirun -x HIERRUN_TRAFFIC_SPOOL -x LD_PRELOAD -n 2 solver"
    assert monitored(["srun", "solver"], library, {})[0] == ["srun", "solver"]
