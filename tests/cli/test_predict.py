import json
import re
from random import Random

import openpyxl
import pandas as pd
import pytest

from hierrun import samples
from hierrun.evaluation.backtest import Replay, backtest
from hierrun.files.export import write_table
from hierrun.jobs.solvers import load_solvers
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.training import Settings
from tests.histories import site_history
from tools.sample import nastran
from tools.sample.mesh import random_mesh

EXAMPLE_DECK = next(samples.HISTORY.with_name("decks").glob("*.bdf"))
KNOWN = [
    "user",
    "name",
    "workdir",
    "queue",
    "cpus",
    "requested_walltime_s",
    "requested_memory_bytes",
]


@pytest.fixture
def predict(hierrun):
    def run(*args):
        result = hierrun("predict", *args, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return run


def test_backtest_predict_and_score_agree(hierrun, predict, tmp_path):
    jobs, solvers, edges = site_history(150), load_solvers(), (200.0, 1000.0, 5000.0)
    settings = Settings.for_solvers(solvers, thresholds=edges)
    replayed = backtest(Replay.of(jobs, solvers), settings, Workers(), windows=1).predictions
    job = jobs.iloc[130]
    expected = replayed.set_index("job_id").loc[job["job_id"]].drop("runtime_s")
    expected = {name: None if pd.isna(value) else value for name, value in expected.items()}

    old, everything, queue, model = (tmp_path / n for n in ("a.csv", "b.csv", "q.csv", "model"))
    write_table(jobs[jobs["end_time"] < jobs.at[105, "submit_time"]], old)
    write_table(jobs, everything)
    write_table(jobs.loc[[3, 130], [*KNOWN, "submit_time"]], queue)
    hierrun("train", old, "--out", model, "--thresholds", "200,1000,5000", "--jobs", "1")
    asking = ("--model", model, "--history", everything)
    values = [part for name in KNOWN for part in ("--set", f"{name}={job[name]}")]
    predicted = predict(*asking, *values, "--time", job["submit_time"].isoformat())
    scored = json.loads(hierrun("score", queue, *asking, "--json").out)[1]
    assert {name: predicted[name] for name in expected} == pytest.approx(expected)
    assert {name: scored[name] for name in expected} == pytest.approx(expected)


def test_a_deck_ten_times_larger_takes_longer(predict, tmp_path):
    seconds = []
    for nodes in (100, 1000, 10_000):
        mesh = random_mesh(Random(1), "quad4", nodes)
        deck = ["SOL 101", "CEND", "BEGIN BULK", *nastran._model(mesh), "ENDDATA"]
        (tmp_path / "plate.bdf").write_text("\n".join(deck))
        answer = predict(tmp_path / "plate.bdf")
        seconds.append(answer["predicted_runtime_s"])
    assert 3 * seconds[0] < seconds[1] < seconds[2] / 3
    assert answer["recommended_walltime_s"] is None
    assert answer["recommended_memory_bytes"] is None


def test_the_samples_answer_is_marked_beside_the_number(hierrun):
    run = hierrun("predict", EXAMPLE_DECK)
    assert re.match(r"Most likely .*%\) \[demonstration\]\. Ask for 1 min and \d+ MB\.", run.out)
    assert "needs its own history" in run.err


def test_the_sample_is_fitted_only_once(predict, monkeypatch):
    first = predict(EXAMPLE_DECK)
    monkeypatch.setattr("hierrun.models.boosting.Boosting.fit", None)
    assert predict(EXAMPLE_DECK) == first


def test_a_script_brings_its_request_and_its_deck(predict, site_bundle, tmp_path):
    (tmp_path / "plate.bdf").write_bytes(EXAMPLE_DECK.read_bytes())
    script = tmp_path / "job.sh"
    script.write_text("#!/bin/sh\n#SBATCH --time=600 --ntasks=4\nnastran plate.bdf\n")
    asking = ("--model", site_bundle, "--time", "2025-02-01T12:00Z", "--user", "analyst_1")
    by_hand = predict(EXAMPLE_DECK, *asking, "--set", "cores=4", "--set", "walltime=10h")
    by_script = predict(script, *asking, "--set", "workdir=", "--set", "name=")
    assert by_script["predicted_runtime_s"] == pytest.approx(
        by_hand["predicted_runtime_s"], rel=0.5
    )
    assert by_script["recommended_walltime_s"] < 36_000
    assert by_script["p_hit_limit"] < 0.1


@pytest.mark.parametrize(
    ("args", "note"),
    [
        ("--solver fluent --user analyst_1", "No past job ran this solver"),
        ("--solver adams --user analyst_1", "No past job ran this solver"),
        ("--solver nastran --user stranger", "This user is new"),
    ],
)
def test_strangers_get_the_pooled_model(predict, site_bundle, args, note):
    answer = predict("--model", site_bundle, *args.split())
    assert answer["model"] == "pooled"
    assert note in answer["notes"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--set dof=5", "Did you mean 'dofs'"),
        ("--set cpus=0", "must be from 1 to"),
        ("--set dofs=many", "give a number"),
        ("--set dofs=nan", "must be from"),
        ("--set walltime=soon", "walltime cannot be 'soon'"),
        ("--set cpus", "KEY=VALUE"),
        ("--time yesterday", "--time cannot be"),
    ],
)
def test_bad_values_get_one_message(hierrun, site_bundle, args, message):
    run = hierrun("predict", "--model", site_bundle, *args.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_score_keeps_every_row_in_order(hierrun, site_bundle, tmp_path):
    (tmp_path / "plate.bdf").write_bytes(EXAMPLE_DECK.read_bytes())
    (tmp_path / "queue.csv").write_text(
        "job_id,name,solver,state,cpus,requested_walltime_s,runtime_s,dofs,deck\n"
        "9,=cmd(),nastran,queued,4,36000,,500000,\n"
        "8,b,nastran,queued,lots,36000,,500000,\n"
        "7,c,nastran,running,4,36000,35000,500000,\n"
        "6,d,nastran,queued,4,36000,,1e30,\n"
        f"5,e,,queued,4,36000,,,{tmp_path / 'plate.bdf'}\n"
        "4,f,nastran,queued,4,36000,,,gone.bdf\n"
    )
    out = tmp_path / "scored.xlsx"
    run = hierrun("score", tmp_path / "queue.csv", "--model", site_bundle, "--out", out)
    assert "Scored 4 of 6 jobs" in run.err
    assert "gone.bdf" in run.err
    scored = pd.read_excel(out).set_index("job_id")
    assert scored.index.tolist() == [9, 8, 7, 6, 5, 4]
    assert scored["error"].notna().tolist() == [False, True, False, True, False, False]
    assert scored["predicted_runtime_s"].isna().equals(scored["error"].notna())
    assert 0 <= round(scored.at[7, "remaining_s"], 6) <= 1000
    assert scored.at[7, "p_hit_limit"] > scored.at[9, "p_hit_limit"]
    assert scored.at[5, "solver"] == "nastran"
    assert all(c.data_type != "f" for row in openpyxl.load_workbook(out).active for c in row)
    assert "dofs must be" in hierrun("score", tmp_path / "queue.csv", "--model", site_bundle).out


def test_info_prints_period_settings_and_scores(hierrun, site_bundle):
    info = json.loads(hierrun("info", site_bundle, "--json").out)
    assert info["first_submit_time"].startswith("2025-01-06")
    assert sum(each["jobs"] for each in info["solvers"].values()) == 400
    assert info["scores"]["macro_f1"] > info["scores"]["peers"]["last_two"]["macro_f1"] + 0.2
    assert "time order" in hierrun("info", site_bundle).out


def test_train_never_overwrites_its_input(hierrun, tmp_path):
    write_table(site_history(30), tmp_path / "jobs.csv")
    run = hierrun("train", tmp_path / "jobs.csv", "--out", tmp_path / "jobs.csv")
    assert run.status == 2
    assert "also an input" in run.err
