import json
from dataclasses import replace

import pandas as pd
import pytest

from tests.workflow import made_up


@pytest.fixture
def workflow(hierrun, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made_up.write_trace(tmp_path / "trace.txt", made_up.solver_tasks(40))
    return lambda line: hierrun("workflow", *line.split())


def test_eval_as_json(workflow):
    document = json.loads(workflow("eval trace.txt --json").out)
    (target,) = document["targets"]
    assert (target["process"], target["resource"]) == ("SOLVE", "runtime")
    assert target["mape"] < 0.1 < target["peers"]["linear"]["mape"]
    assert target["under_provisioned"] <= 0.1
    assert target["waste"] < target["peers"]["largest"]["waste"]
    assert [bound["basis"] for bound in document["bounds"]] == ["bound: barely varies"] * 2
    assert document["tasks"]["completed"] == 40


def test_eval_on_other_runs_with_a_report_that_keeps_names_as_text(workflow, tmp_path):
    for seed in (1, 2):
        tasks = [replace(task, process="<img>\x1b") for task in made_up.solver_tasks(30, seed)]
        made_up.write_trace(tmp_path / f"{seed}.txt", tasks)
    run = workflow("eval 1.txt --test 2.txt --report report.html")
    assert "held-out runs" in run.out
    assert "\x1b" not in run.out + run.err
    body = (tmp_path / "report.html").read_text().partition("<body>")[2]
    assert "&lt;img&gt;" in body
    assert "<img>" not in body


def test_train_then_predict_and_configure(workflow, tmp_path):
    assert "extra trees on elements, solver" in workflow("train trace.txt --table tasks.csv").out
    inputs = "--set elements=100000 --set solver=direct"
    saved = workflow(f"predict --model workflow-model.zip {inputs} --json").out
    assert saved == workflow(f"predict tasks.csv {inputs} --json").out
    (row,) = json.loads(saved)["predictions"]
    assert row["runtime_low_s"] < 3600 < row["runtime_high_s"] < 5000
    assert row["memory_basis"] == "bound: barely varies"

    run = workflow("config --model workflow-model.zip --out resources.config")
    assert "nextflow run PIPELINE -c resources.config" in run.err
    assert (tmp_path / "resources.config").read_text() == workflow("config trace.txt").out
    assert (
        json.loads(workflow("config trace.txt --json").out)["requests"][0]["recommended_s"] > 3600
    )


def test_predict_flags_a_later_run(workflow, tmp_path):
    later = made_up.solver_tasks(25, seed=1)
    later[22].usage["memory"] *= 5
    made_up.write_trace(tmp_path / "later.txt", later)
    workflow("train trace.txt --out model.zip")
    run = workflow("predict later.txt --model model.zip --out rows.csv")
    assert "memory 5 GB, far above 1.2 GB" in run.out
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert len(rows) == 25
    assert rows.dropna(subset="flag")["task"].tolist() == ["SOLVE (22)"]


def test_the_number_of_workers_changes_nothing(workflow, tmp_path):
    workflow("train trace.txt --out 1.zip --jobs 1")
    workflow("train trace.txt --out 2.zip --jobs 2")
    assert (tmp_path / "1.zip").read_bytes() == (tmp_path / "2.zip").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval", "Give a trace"),
        ("eval trace.txt --process SOLV", "Unknown process 'SOLV'"),
        ("eval trace.txt --inputs realtime", "Unknown input 'realtime'"),
        ("train trace.txt --out trace.txt", "would be lost"),
        ("eval . --test trace.txt --report trace.txt", "would be lost"),
        ("config . --out trace.txt", "would be lost"),
        ("train trace.txt --out a.csv --table a.csv", "both name a.csv"),
        ("train trace.txt --table tasks.xlsx", "End the name in .csv"),
        ("predict trace.txt --set elements", "KEY=VALUE"),
        ("predict trace.txt --set element=5", "Did you mean 'elements'"),
        ("predict trace.txt --set elements=many", "elements is a number"),
        ("predict --model trace.txt", "is not a workflow model"),
        ("config trace.txt --model trace.txt", "either TRACE or --model"),
        ("config trace.txt --out nowhere/x.config", "there is no folder"),
    ],
)
def test_mistakes_get_a_message(workflow, line, message):
    run = workflow(line)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
