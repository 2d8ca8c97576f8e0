import json

import pandas as pd
import pytest

from hierrun import samples
from hierrun.files.export import write_table
from tests.histories import site_history


def test_scores_predictions_and_report(hierrun, tmp_path):
    history, predictions, report = (tmp_path / n for n in ("jobs.csv", "out.csv", "report.html"))
    write_table(site_history(300), history)
    files = ("--predictions", predictions, "--report", report)
    result = json.loads(hierrun("backtest", history, "--jobs", "1", "--json", *files).out)
    assert (result["jobs"], result["tested"]) == (300, 90)
    assert result["macro_f1"] > result["peers"]["user_request"]["macro_f1"] + 0.2
    assert result["mae_s"] < result["peers"]["last_two"]["mae_s"]
    assert set(result["peers"]) == {"user_request", "last_two", "flat"}
    assert 0.8 <= result["coverage"] <= 1
    assert result["memory"]["unused_bytes"] < result["memory"]["requests_unused_bytes"] / 2
    table = pd.read_csv(predictions)
    assert table["job_id"].tolist() == list(range(211, 301))
    assert table.filter(like="p_class_").sum(axis=1).tolist() == pytest.approx([1] * 90)
    assert (
        table["predicted_runtime_s"].between(table["runtime_low_s"], table["runtime_high_s"]).all()
    )
    assert "last two jobs" in report.read_text()


def test_a_history_without_times_is_refused(hierrun):
    run = hierrun("backtest", samples.HISTORY)
    assert run.status == 2
    assert "no submit_time" in run.err


def test_a_short_history_is_refused(hierrun, tmp_path):
    write_table(site_history(20), tmp_path / "jobs.csv")
    run = hierrun("backtest", tmp_path / "jobs.csv")
    assert run.status == 2
    assert "at least 30" in run.err
