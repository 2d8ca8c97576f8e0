import json

import numpy as np
import pandas as pd
import pytest

from hierrun.files.export import write_table

MONDAY = pd.Timestamp("2025-03-03T12:00Z")
PREDICTION = {
    "predicted_class": 1,
    "edges_s": "60,300",
    "predicted_runtime_s": 200,
    "runtime_low_s": 50,
    "runtime_high_s": 500,
    "recommended_walltime_s": 600,
}


def week(number, runtimes, solver="nastran", state="completed"):
    end = MONDAY + pd.Timedelta(weeks=number)
    job = {"solver": solver, "state": state, "end_time": end, "runtime_s": runtimes}
    return pd.DataFrame(job | PREDICTION)


@pytest.fixture
def scorecard(hierrun, tmp_path):
    def run(weeks, *options):
        jobs = pd.concat(weeks)
        write_table(jobs.assign(job_id=np.arange(len(jobs))), tmp_path / "jobs.csv")
        return hierrun("scorecard", tmp_path / "jobs.csv", *options)

    return run


def test_scores_by_week_and_solver(scorecard):
    weeks = [week(0, [300, 55, 400, 700]), week(0, [100], "abaqus"), week(1, [100])]
    weeks.append(week(1, [5], state="running"))
    card = json.loads(scorecard(weeks, "--json").out)
    assert card["weeks"][1] == {
        "week": "2025-03-03",
        "solver": "nastran",
        "jobs": 4,
        "accuracy": 0.25,
        "coverage": 0.75,
        "median_error_s": 172.5,
        "advice_too_short": 0.25,
        "wait_coverage": None,
    }
    assert (card["total"]["jobs"], card["unscored"], card["warnings"]) == (6, 1, [])
    latest = scorecard(weeks, "--weeks", 1).out
    assert ("2025-03-10" in latest, "2025-03-03" in latest) == (True, False)


@pytest.mark.parametrize(
    ("latest", "drifts"),
    [
        ([200] * 45 + [900] * 5, []),
        ([900] * 5, []),
        ([200] * 25 + [400] * 25, ["accuracy"]),
        ([200] * 25 + [900] * 25, ["accuracy", "coverage"]),
    ],
)
def test_drift_is_told_from_chance(scorecard, latest, drifts):
    usual = [200] * 46 + [900] * 4
    run = scorecard([week(0, usual), week(1, usual), week(2, latest), week(2, usual, "abaqus")])
    warnings = [line.partition(" has drifted")[0] for line in run.err.splitlines()]
    assert (run.status, warnings) == (0, [f"Warning: nastran: {what}" for what in drifts])


def test_a_job_dated_in_the_future_hides_no_drift(scorecard):
    run = scorecard([week(0, [200] * 50), week(2, [900] * 50), week(5000, [200])])
    assert "coverage has drifted" in run.err
    assert "1 job dated in the future" in run.err


def test_without_predictions_it_says_what_is_missing(scorecard):
    run = scorecard([week(0, [100]).drop(columns=list(PREDICTION))])
    assert run.status == 2
    assert "submission records" in run.err
