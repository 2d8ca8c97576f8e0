import json

import numpy as np
import pandas as pd
import pytest

from hierrun import samples
from hierrun.files.export import write_table
from tests.histories import site_history

QUICK = ("--cv", "time", "--jobs", "1")


@pytest.fixture
def evaluate(hierrun, tmp_path):
    def run(table, *args):
        write_table(pd.DataFrame(table), tmp_path / "jobs.csv")
        return hierrun("eval", "--history", tmp_path / "jobs.csv", "--jobs", "1", *args)

    return run


def test_the_sample_is_learnt_and_labelled(hierrun):
    run = hierrun("eval", "--solver", "nastran", "--cv", "kfold", "--jobs", "1", "--json")
    result = json.loads(run.out)
    assert result["tree"]["macro_f1"] > 0.7
    assert result["flat"]["macro_f1"] > 0.7
    assert (len(result["edges_s"]), len(result["nodes"]), len(result["tree"]["f1"])) == (3, 3, 4)
    assert result["jobs"] + sum(result["removed"].values()) == 325
    assert result["time_ordered"]["split"] == "family"
    assert result["sample"] is True
    assert "MYSTRAN" in result["notes"][0]
    assert "requested_walltime_s" in result["missing_parameters"]
    assert "cpu_time_s" not in result["features"]


def test_shuffled_runtimes_cannot_be_learnt(evaluate):
    jobs = pd.read_csv(samples.HISTORY).query("solver == 'nastran'")
    jobs["runtime_s"] = np.random.default_rng(0).permutation(jobs["runtime_s"])
    run = evaluate(jobs, "--solver", "nastran", "--no-baselines", "--json")
    assert json.loads(run.out)["tree"]["macro_f1"] < 0.35


@pytest.mark.parametrize(
    "options",
    [
        "--cleaning none --thresholds balanced --depth 3",
        "--cleaning iqr --thresholds 0.2,1,3 --leaves regress --regressor lasso",
        "--cleaning p95 --thresholds kmeans-constrained --leaves mixed --paper --depth 1",
    ],
)
def test_every_solver_with_other_options(hierrun, options):
    run = hierrun("eval", "--solver", "all", *QUICK, *options.split())
    assert run.status == 0
    assert run.out.count("Your site needs its own history") == 5
    assert run.out.count("Longer than") >= 5


def test_grid_report_and_predictions(evaluate, tmp_path):
    report, predictions = tmp_path / "report.html", tmp_path / "predictions.csv"
    files = ("--report", report, "--predictions", predictions)
    run = evaluate(site_history(100), "--solver", "generic", "--grid", *QUICK, *files)
    for number in range(2, 6):
        assert f"Table {number}" in run.out
    assert report.read_text().count('id="figure-') == 5
    assert "<script src" not in report.read_text()
    table = pd.read_csv(predictions)
    assert table["job_id"].tolist() == list(range(71, 101))
    assert table.filter(like="p_class_").sum(axis=1).tolist() == pytest.approx([1] * 30)


def test_admissible_ranges_come_first_and_are_counted(evaluate):
    jobs = site_history(100)
    jobs.loc[:2, "cpus"] = 1e12
    jobs.loc[3, "state"] = "running"
    run = evaluate(jobs, "--solver", "generic", "--cleaning", "none", *QUICK)
    assert "Kept 96 of 100 jobs" in run.out
    assert "1 without a final runtime, 3 outside admissible ranges (cpus 3)" in run.out


def test_ties_give_fewer_classes_and_say_why(evaluate):
    run = evaluate(
        {"runtime_s": [60] * 27 + [600] * 3}, "--solver", "generic", "--cleaning", "none"
    )
    assert "Only 2 classes of 4" in run.out
    assert "no 40% split at 60 s; the nearest leaves 10%" in run.out


def test_one_runtime_for_all_still_reports(evaluate, tmp_path):
    run = evaluate({"runtime_s": [60] * 30}, "--solver", "generic", "--report", tmp_path / "r.html")
    assert run.status == 0
    assert "Only 1 class of 4" in run.out


@pytest.mark.parametrize(
    ("table", "args", "message"),
    [
        ({"runtime_s": range(1, 30)}, "--solver nastrn", "Did you mean 'nastran'"),
        ({"runtime_s": range(1, 6)}, "--solver generic", "at least 20"),
        ({"runtime_s": []}, "--solver generic", "jobs.csv"),
        ({"cpus": range(1, 30), "user": "ann"}, "--solver generic", "runtime"),
        ({"runtime_s": range(1, 30), "solver": "adams"}, "--solver abaqus", "solvers are: adams"),
        ({"runtime_s": range(1, 30)}, "--solver generic --thresholds 9,3", "rising"),
    ],
)
def test_bad_input_gets_one_message(evaluate, table, args, message):
    run = evaluate(table, *args.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_a_real_trace_in_time_order(hierrun, public_data):
    trace = public_data / "traces" / "kth-sp2.swf.gz"
    run = hierrun("eval", "--solver", "generic", "--history", trace, *QUICK, "--json")
    assert json.loads(run.out)["tree"]["macro_f1"] > 0.45
