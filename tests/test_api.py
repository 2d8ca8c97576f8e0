"""What a caller hands the Python API is read rightly, or refused with an InputError."""

import time
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import hierrun
from tests.histories import site_history

JOB = {"solver": "nastran", "dofs": 1e5}


@pytest.fixture(scope="module")
def model(site_bundle):
    return hierrun.load(site_bundle)


def test_a_table_takes_the_short_names_that_a_dict_takes(model):
    job, now = JOB | {"cores": 8, "walltime": 600, "state": "Queued"}, datetime.now(UTC)
    as_table = model.predict(pd.DataFrame([job]), time=now)
    pd.testing.assert_frame_equal(as_table, model.predict(job, time=now))
    assert as_table.at[0, "p_hit_limit"] > 0


def test_a_time_without_a_zone_is_in_utc(model):
    naive = datetime(2025, 1, 9, 12)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "XXX-11")
        time.tzset()
        answer = model.predict(JOB, user="analyst_1", time=naive)
    time.tzset()
    expected = model.predict(JOB, user="analyst_1", time=naive.replace(tzinfo=UTC))
    pd.testing.assert_frame_equal(answer, expected)


@pytest.mark.parametrize(
    ("jobs", "message"),
    [
        (pd.DataFrame({"submit_time": [1_736_000_000]}), "submit_time .* numbers, not times"),
        (pd.DataFrame({"walltime": ["8h"]}), "column requested_walltime_s .*read_history"),
        (pd.DataFrame({"runtime_s": [pd.Timedelta("1h")]}), "column runtime_s"),
        (pd.DataFrame({"state": ["R"]}), "a state is one of queued, held"),
        (pd.DataFrame([[1, 2]], columns=["cpus", "cpus"]), "two columns named cpus"),
        ({"state": "R"}, "a state is one of queued, held"),
        ({1: 2}, "Unknown field '1'"),
        ("job.sh", "a dict of fields, not a str"),
    ],
)
def test_jobs_that_would_be_misread_are_refused(model, jobs, message):
    with pytest.raises(hierrun.InputError, match=message):
        model.predict(jobs)


@pytest.mark.parametrize(
    "settings",
    [
        {"edges_s": [600, 60]},
        {"edges_s": [0]},
        {"edges_s": [np.nan]},
        {"edges_s": range(1, 17)},
        {"seed": -1},
    ],
)
def test_impossible_settings_are_refused(site_jobs, settings):
    with pytest.raises(hierrun.InputError, match=r"edges in seconds|The seed must"):
        hierrun.train(site_jobs, **settings)


def test_training_takes_a_table_and_not_a_path():
    with pytest.raises(hierrun.InputError, match=r"not a str\. hierrun\.read_history"):
        hierrun.train("jobs.csv")


def test_jobs_that_are_too_old_to_keep_are_counted(monkeypatch):
    monkeypatch.setattr("hierrun.bundle.training.LATEST_JOBS", 20)
    monkeypatch.setattr("hierrun.bundle.training.LATEST_OF_EACH_SOLVER", 5)
    jobs = site_history(40).assign(solver=["abaqus"] * 10 + ["nastran"] * 30)
    with pytest.warns(UserWarning, match="latest 25 of 40 jobs"):
        hierrun.train(jobs)
