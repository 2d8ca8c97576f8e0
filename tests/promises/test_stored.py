"""What users stored keeps opening.

The files in `tests/stored` and `tests/pinned` are never rewritten. A new one needs a test, and
its line from `sha256sum` in `stored.sha256`.
"""

import hashlib
import json
import shutil
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

import hierrun as package
from hierrun.jobs.solvers import load_solvers

STORED = Path(__file__).parents[1] / "stored"
OPENED = set()


def opens(*names):
    """Run the test on each of these files, as `path`."""
    OPENED.update(names)
    return pytest.mark.parametrize("path", [STORED / name for name in names], ids=names)


def test_every_file_is_opened():
    assert {path.name for path in STORED.iterdir() if "-answers" not in path.name} == OPENED


def test_no_file_is_rewritten():
    lines = Path(__file__).with_name("stored.sha256").read_text().splitlines()
    paths = [*STORED.iterdir(), *STORED.with_name("pinned").iterdir()]
    found = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
    assert found == {name: checksum for checksum, name in map(str.split, lines)}


@opens("bundle-v1.hierrun", "bundle-v2.hierrun")
def test_a_bundle_gives_the_answers_that_it_gave(path):
    model = package.load(path)
    for case in json.loads(path.with_name(f"{path.stem}-answers.json").read_text()):
        time, listing = datetime.fromisoformat(case["job"]["submit_time"]), case.get("queue")
        asked = model.with_queue(pd.DataFrame(listing), time=time) if listing else model
        answer = asked.predict(case["job"], time=time).iloc[0]
        assert answer[list(case["answer"])].to_dict() == pytest.approx(case["answer"], rel=0.02)


@opens("jobs-v1.csv", "jobs-v1.parquet")
def test_a_job_table_is_read_whole(path):
    jobs, stored = package.read_history(path), pd.read_parquet(path.with_suffix(".parquet"))
    pd.testing.assert_frame_equal(jobs[stored.columns], stored, check_dtype=False)
    assert jobs.at[0, "name"] == "=door|slam"


@opens("solver-v1.toml")
def test_a_solver_config_loads(path, tmp_path):
    shutil.copy(path, tmp_path / "fluent.toml")
    fluent = load_solvers(tmp_path)["fluent"]
    assert fluent.parameters["cells"].bounds == (1, 5e9)
    assert fluent.parameters["turbulence"].choices == ("k-epsilon", "les")
    assert (fluent.runtime.min_s, fluent.recognise.deck_suffixes) == (5, (".cas",))


@opens("submission-v1.json")
def test_a_submission_record_joins_its_job(path, tmp_path):
    accounting = tmp_path / "jobs.csv"
    accounting.write_text("job_id,user,submit_time,runtime_s\n41,ada,2025-03-25T14:30:01Z,90\n")
    (job,) = package.read_history(accounting, path).to_dict("records")
    expected = {"solver": "abaqus", "dofs": 3600, "predicted_runtime_s": 200, "edges_s": "60,300"}
    assert {name: job[name] for name in expected} == expected


@opens("workflow-model-v1.zip")
def test_a_workflow_model_predicts(path, hierrun):
    inputs = ["--set", "mesh=door", "--set", "solver=direct"]
    run = hierrun("workflow", "predict", "--model", path, *inputs, "--json")
    (task,) = json.loads(run.out)["predictions"]
    assert (task["runtime_basis"], task["memory_basis"]) == ("trees", "bound: barely varies")
    assert task["runtime_low_s"] < 3600 < task["runtime_high_s"]
    assert task["predicted_runtime_s"] == pytest.approx(3600, rel=0.1)


@opens("traffic-v1.csv")
def test_a_traffic_recording_is_forecast(path, hierrun):
    """Two ranks sent a burst each second."""
    found = json.loads(hierrun("traffic", "forecast", path, "--json").out)
    assert (found["column"], found["period_s"]) == ("node0", 1)
    assert found["interval_s"] == pytest.approx(0.1)
