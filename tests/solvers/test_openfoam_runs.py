"""OpenFOAM's past runs: written logs, public ones, and those of the real solver."""

import csv
import json
import os
import subprocess

import pandas as pd
import pytest

from hierrun.history.runs import read_runs
from hierrun.solvers import read_deck
from tests import needs
from tests.solvers.foam_cases import (
    BLOCK_LOG,
    SNAPPY_LOG,
    blocks,
    cavity,
    control,
    owner,
    printout,
    solver_log,
)

CONTROL = "system/controlDict"
CASE = {CONTROL: control(), "constant/polyMesh/owner": owner(400)}


@pytest.fixture
def ingest(write, tmp_path):
    """The named columns of each job in a folder of these files, and the warnings."""

    def read(files, *columns):
        write(files)
        runs = read_runs(tmp_path)
        jobs = runs.jobs[list(columns)].astype(object)
        return jobs.where(jobs.notna(), None).to_numpy().tolist(), " ".join(runs.warnings)

    return read


@pytest.mark.parametrize("name", ["log", "log.icoFoam", "log.icoFoam.2", "run.log", "solve.out"])
def test_only_the_solver_is_a_run(ingest, name):
    others = {
        "log.blockMesh": BLOCK_LOG,
        "log.potentialFoam": solver_log("potentialFoam"),
        "log.gmshToFoam": printout("gmshToFoam a.msh", "End"),
        "forces.log": solver_log("icoFoam -postProcess"),
    }
    log = solver_log("/opt/MeshTeam/icoFoam -parallel", cores=8)
    columns = "state", "runtime_s", "cpus", "subdomains", "elements", "start_time"
    jobs, warnings = ingest(CASE | others | {name: log}, *columns)
    assert jobs == [["completed", 200, 8, 8, 400, pd.Timestamp("2025-03-04 10:00Z")]]
    assert not warnings


@pytest.mark.parametrize(
    ("ending", "state", "runtime_s"),
    [
        ("ExecutionTime = 9 s  ClockTime = 2", None, None),
        ("[3] --> FOAM FATAL ERROR:", "failed", 20),
        ("#1  Foam::sigFpe::sigHandler(int) at ??:?", "failed", 20),
        ("ExecutionTime = 20.4 s  ClockTime = 21 s\nEnd", "completed", 20.4),
        ("ExecutionTime = 00:00:09.50  ClockTime = 1-00:01:00\nEnd", "completed", 86_460),
    ],
)
def test_endings(ingest, ending, state, runtime_s):
    files = CASE | {"log": solver_log(steps=10, ending=ending)}
    assert ingest(files, "state", "runtime_s", "time_steps")[0] == [[state, runtime_s, 100]]


@pytest.mark.parametrize("names", [["slurm-7.out"], ["log", "copy.log", "slurm-7.out"]])
def test_output_that_went_elsewhere_is_one_run(ingest, names):
    files = CASE | dict.fromkeys(names, BLOCK_LOG + solver_log())
    assert ingest(files, "job_id", "runtime_s")[0] == [["7", 200]]


def test_logs_alone_give_what_the_case_would(ingest):
    log = solver_log("foamRun", unit="s").replace("Starting", "Selecting solver fluid\nStarting")
    log = log.replace("ExecutionTime", "PIMPLE: converged in 3 iterations\nExecutionTime")
    files = {"log.foamRun": log, "log.blockMesh": BLOCK_LOG, "log.snappyHexMesh": SNAPPY_LOG}
    columns = "analysis", "elements", "time_steps", "simulated_time"
    assert ingest(files, *columns)[0] == [["fluid", 7000, 100, 0.5]]


def test_a_background_mesh_is_not_the_runs_size(ingest):
    files = {CONTROL: control(), "system/blockMeshDict": blocks("20 20 1")}
    files |= {"system/snappyHexMeshDict": "", "log.blockMesh": BLOCK_LOG, "log": solver_log()}
    assert ingest(files, "elements")[0] == [[None]]


@pytest.mark.parametrize(("case", "steps"), [(True, 2000), (False, None)])
def test_convergence_does_not_leak_into_the_steps(ingest, case, steps):
    log = solver_log("ourSolver", step=1, steps=30, ending="SIMPLE solution converged in 30\nEnd")
    text = control(application="ourSolver", startFrom="latestTime", endTime=2000, deltaT=1)
    files = {CONTROL: text, "0/U": "", "30/U": ""} if case else {}
    assert ingest(files | {"log": log}, "time_steps")[0] == [[steps]]


def test_nor_does_a_stop_by_the_user(ingest):
    files = {CONTROL: control(stopAt="writeNow"), "log": solver_log(steps=30)}
    assert ingest(files, "time_steps", "simulated_time")[0] == [[None, None]]


def test_a_run_and_its_restart_each_have_their_own_steps(ingest):
    files = {CONTROL: control(startFrom="latestTime", endTime=0.6), "0.6/U": ""}
    files |= {"log.1": solver_log(), "log.2": solver_log(start=0.5, steps=20, clock="11:00:00")}
    jobs, warnings = ingest(CASE | files, "runtime_s", "time_steps")
    assert jobs == [[200, 100], [40, 20]]
    assert "log.1: Its controlDict was edited" in warnings
    assert "log.2: It starts at time 0.5" in warnings


def test_of_several_runs_in_one_log_the_last_is_read(ingest):
    log = BLOCK_LOG + solver_log(steps=60, ending="") + solver_log(start=0.3, steps=40)
    log += printout("reconstructPar", "Time = 0.5\n")
    jobs, warnings = ingest(CASE | {"log": log}, "state", "runtime_s", "time_steps")
    assert jobs == [["completed", 80, 40]]
    assert "holds 2 runs" in warnings


@pytest.mark.parametrize("edit", [{"application": "pisoFoam"}, {"endTime": 0.1}, {"deltaT": 1e-4}])
def test_the_log_outranks_an_edited_case(ingest, edit):
    files = CASE | {CONTROL: control(**edit), "log": solver_log()}
    jobs, warnings = ingest(files, "analysis", "time_steps")
    assert jobs == [["icoFoam", 100]]
    assert "edited after the run" in warnings


def test_public_runs_agree_with_an_independent_reading(public_data):
    root = public_data / "runs"
    with (root / "runs.csv").open(encoding="utf-8-sig") as file:
        stated = [row for row in csv.DictReader(file) if row["solver"] == "openfoam"]
    jobs = read_runs(root / "openfoam").jobs.set_index("workdir")
    assert len(jobs) == len(stated)
    for row in stated:
        job = jobs.loc[str((root / row["log"]).parent.resolve())]
        assert (str(job["state"]) == "completed") == (row["completed"] == "true"), row["log"]
        assert job["cpus"] == int(row["cpus"])
        if row["elapsed_s"]:
            assert job["runtime_s"] == pytest.approx(float(row["elapsed_s"]), abs=1), row["log"]
        if row["elements"] and row["owner"] != "opencae":  # Its sizes are from its README.
            assert job["elements"] == int(row["elements"]), row["log"]


@pytest.fixture
def run_in(write, tmp_path):
    """Write a cavity, and run real programs in it."""

    def run(name, side, *commands):
        write({f"{name}/{path}": text for path, text in cavity(side).items()})
        environment = {"WM_PROJECT_DIR": "/usr/share/openfoam"} | os.environ
        for program, *flags in map(str.split, commands):
            with (tmp_path / name / f"log.{program}").open("w") as log:
                command = [needs.program(program), *flags]
                subprocess.run(
                    command, cwd=tmp_path / name, env=environment, stdout=log, check=True
                )
        return tmp_path / name

    return run


@pytest.mark.parametrize("handler", ["uncollated", "collated"])
def test_a_case_that_the_real_program_decomposed(run_in, handler):
    case = run_in("case", 10, "blockMesh", f"decomposePar -fileHandler {handler}")
    for path in [*case.glob("log.*"), *case.glob("constant/polyMesh/*"), *case.glob("system/b*")]:
        path.unlink()
    found = read_deck(case).parameters
    assert (found["elements"], found["subdomains"]) == (100, 2)


def test_real_runs_teach_that_a_larger_case_takes_longer(hierrun, run_in, tmp_path, monkeypatch):
    sides = [10, 16, 20, 26, 32, 40, 48, 56, 64, 72, 80, 90]
    for side in sides:
        run_in(f"runs/{side}", side, "blockMesh", "icoFoam")
    table, model = tmp_path / "jobs.csv", tmp_path / "site.hierrun"
    assert hierrun("ingest", tmp_path / "runs", "--out", table).status == 0
    jobs = pd.read_csv(table)
    assert sorted(jobs["elements"]) == [side**2 for side in sides]
    assert set(jobs["state"]) == {"completed"}
    assert set(jobs["time_steps"]) == {20}
    trained = hierrun("train", table, "--out", model)
    assert trained.status == 0, trained.err

    def estimate(path):
        answer = hierrun("predict", path, "--model", model, "--json")
        assert answer.status == 0, answer.err
        return json.loads(answer.out)["predicted_runtime_s"]

    small, large = run_in("small", 18), run_in("large", 85)
    assert estimate(large) > 2 * estimate(small)
    for case in (small, large):
        (case / "job.sh").write_text("#!/bin/sh\n#SBATCH -n 1\nblockMesh\nicoFoam > log.icoFoam\n")
    monkeypatch.chdir(small)
    by_script = estimate("job.sh")
    monkeypatch.chdir(large)
    assert estimate("job.sh") > 2 * by_script
