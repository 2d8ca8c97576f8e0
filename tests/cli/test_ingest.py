import json

import pandas as pd
import pytest


@pytest.fixture
def history(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("Name;Took;Begun\nabaqus_a;1,500;03/04/2025 08:00\nb;2;\nc;later;\n")
    return path


FLAGS = ["--map", "runtime_s=Took", "--map", "start=Begun", "--unit", "Took=min"]
FLAGS += ["--decimal", "comma", "--date-order", "dmy", "--timezone", "Europe/Rome"]


def test_options_summary_and_output(hierrun, history, tmp_path):
    run = hierrun("ingest", history, "--out", tmp_path / "jobs.csv", *FLAGS)
    assert run.status == 0
    assert "Read 2 jobs" in run.out
    assert "abaqus 1" in run.out
    assert "line 4: Took is not a duration: 'later'" in run.err
    first = pd.read_csv(tmp_path / "jobs.csv").iloc[0]
    assert (first.runtime_s, first.start_time) == (90, "2025-04-03T06:00:00Z")


def test_json(hierrun, history):
    document = json.loads(hierrun("ingest", history, "--json", *FLAGS).out)
    assert (document["jobs"], document["solvers"]) == (2, {"abaqus": 1, "unknown": 1})


def test_a_sites_own_solver(hierrun, tmp_path):
    (tmp_path / "pamcrash.toml").write_text(
        'label = "Pamcrash"\nfamily = "any"\n[recognise]\nname = ["(?<=cfd)_"]\n'
    )
    (tmp_path / "sacct").write_text("1|cfd_wing|10:00\n")
    flags = ["--fields", "JobID,JobName,Elapsed", "--solver-configs", tmp_path]
    assert "pamcrash 1" in hierrun("ingest", tmp_path / "sacct", *flags).out


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ([], "--map runtime_s="),
        (["--timezone", "Rome"], "Unknown time zone"),
        (["--unit", "runtime=weekends"], "unknown unit"),
        (["--map", "runtim=Took"], "Did you mean 'runtime_s'"),
        (["--map", "Took"], "COLUMN=HEADING"),
    ],
)
def test_a_refusal_writes_nothing(hierrun, history, tmp_path, flags, reason):
    run = hierrun("ingest", history, "--out", tmp_path / "jobs.csv", *flags)
    assert run.status == 2
    assert reason in run.err
    assert not (tmp_path / "jobs.csv").exists()


def test_an_export_without_jobs_is_refused(hierrun, tmp_path):
    (tmp_path / "sacct").write_text("JobID|Elapsed|State|Submit\n")
    run = hierrun("ingest", tmp_path / "sacct", "--timezone", "Europe/Rome")
    assert (run.status, "there are no jobs" in run.err) == (2, True)
