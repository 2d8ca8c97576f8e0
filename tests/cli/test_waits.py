import json

import pandas as pd
import pytest

from hierrun.files.export import write_table
from tests import needs
from tests.wait.helpers import crowded_history

HISTORY = crowded_history(200)


@pytest.fixture
def saved(tmp_path):
    def save(jobs=HISTORY):
        write_table(jobs, tmp_path / "history.csv")
        return tmp_path / "history.csv"

    return save


def test_the_backtest_writes_a_row_for_each_tested_job(hierrun, saved, tmp_path):
    out, page = tmp_path / "waits.csv", tmp_path / "waits.html"
    asked = "backtest", saved(), "--target", "wait", "--jobs", 1, "--json"
    run = hierrun(*asked, "--predictions", out, "--report", page)
    scores, rows = json.loads(run.out), pd.read_csv(out)
    assert (scores["target"], scores["edges_s"]) == ("wait", [60, 1800, 14400])
    assert scores["tested"] == len(rows)
    assert (
        scores["coverage"] == rows["wait_s"].between(rows["wait_low_s"], rows["wait_high_s"]).mean()
    )
    total = rows["wait_s"] + rows["runtime_s"]
    assert (
        scores["total_coverage"] == total.between(rows["total_low_s"], rows["total_high_s"]).mean()
    )
    assert rows.filter(like="p_class_").sum(axis=1).tolist() == pytest.approx([1] * len(rows))
    assert "cancelled in the queue" in run.err
    assert "held at first" in run.err
    assert "Where waits go wrong" in page.read_text()


@pytest.mark.parametrize("command", [("waits",), ("backtest", "--target", "wait")])
@pytest.mark.parametrize(
    ("jobs", "reason"),
    [
        (HISTORY[["submit_time", "runtime_s"]], "no queue waits"),
        (HISTORY[["submit_time", "runtime_s"]].assign(wait_s=0), "ever waited"),
        (HISTORY[:10], "20 are needed"),
    ],
)
def test_too_few_waits_are_refused_with_the_reason(hierrun, saved, command, jobs, reason):
    run = hierrun(*command, saved(jobs))
    assert run.status == 2
    assert reason in run.err


def test_the_comparison_has_a_row_for_each_choice(hierrun, saved):
    methods = "--method", "naive-bayes", "--method", "neighbours"
    run = hierrun(
        "waits", saved(), *methods, "--binning", "all", "--classes", "all", "--jobs", 1, "--json"
    )
    results = pd.DataFrame(json.loads(run.out)["results"])
    assert len(results.drop_duplicates(["split", "binning", "classes", "method"])) == 2 * 4 * 3 * 2
    assert results["macro_f1"].between(0, 1).all()
    assert "sliding split was left out" in run.err


def test_the_dropout_network_reports_its_uncertainty(hierrun, saved):
    needs.module("torch")
    run = hierrun("waits", saved(), "--split", "random", "--epochs", 5, "--jobs", 1)
    table, _, uncertainty = run.out.partition("The dropout network's uncertainty")
    assert table.count("log-kmeans") == 5
    assert uncertainty.count("log-kmeans") == 1


def test_a_misspelt_queue_is_named(hierrun, saved):
    run = hierrun("waits", saved(), "--only-queue", "wid", "--method", "hierrun")
    assert run.status == 2
    assert "Did you mean 'wide'?" in run.err
