import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hierrun
from hierrun.answers.answer import Answer
from hierrun.evaluation.backtest import Replay, backtest
from hierrun.jobs.frames import conform
from hierrun.jobs.solvers import load_solvers
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.training import Settings
from tests.histories import START, site_history

SOLVERS = load_solvers()
FIXED_EDGES = Settings.for_solvers(SOLVERS, thresholds=(200.0, 1000.0, 5000.0))
HISTORY = site_history(120).drop(columns="used_memory_bytes").pipe(conform)


def replayed(jobs):
    result = backtest(Replay.of(jobs, SOLVERS), FIXED_EDGES, Workers(), windows=1, baselines=False)
    return result.predictions.set_index("job_id").drop(columns="runtime_s")


@pytest.fixture(scope="module")
def untouched():
    return replayed(HISTORY)


@settings(max_examples=6)
@given(row=st.integers(84, 118), seed=st.integers(0, 10**6))
def test_outcomes_not_yet_known_change_nothing(untouched, row, seed):
    jobs, rng = HISTORY.copy(), np.random.default_rng(seed)
    now = jobs.at[row, "submit_time"]
    open_jobs = jobs["end_time"] >= now
    so_far = (now - jobs["start_time"]).dt.total_seconds().clip(lower=0)
    jobs["runtime_s"] = jobs["runtime_s"].mask(open_jobs, so_far + rng.integers(1, 9999, len(jobs)))
    jobs["end_time"] = jobs["start_time"] + pd.to_timedelta(jobs["runtime_s"], unit="s")
    jobs["state"] = jobs["state"].mask(open_jobs, rng.choice(["failed", "timeout"], len(jobs)))
    changed, job_id = replayed(jobs), jobs.at[row, "job_id"]
    pd.testing.assert_frame_equal(changed[:job_id], untouched[:job_id], check_exact=True)
    assert row > 110 or not changed.equals(untouched)


def test_a_larger_model_than_any_seen_takes_longer_in_proportion(site_model):
    jobs = [{"solver": "nastran", "dofs": n, "mesh_nodes": n / 6} for n in (1e5, 1e7, 1e8)]
    answers = site_model.predict(jobs)
    truth = np.array([1e5, 1e7, 1e8]) ** 1.1 / 100
    assert answers["predicted_runtime_s"].to_numpy() == pytest.approx(truth, rel=0.5)
    assert "unlike any past job" in answers.at[2, "notes"]


@pytest.mark.parametrize(
    "blank", [[], ["requested_walltime_s"], ["user"], ["dofs", "mesh_nodes", "analysis"]]
)
def test_the_range_holds_on_partial_knowledge(site_model, blank):
    later = site_history(900, solvers=("nastran", "abaqus"), seed=1)[500:]
    answers = site_model.with_history(later).predict(later.drop(columns=blank))
    inside = later["runtime_s"].between(answers["runtime_low_s"], answers["runtime_high_s"])
    assert 0.8 <= inside.mean() <= 0.99
    assert (answers["recommended_walltime_s"] < later["runtime_s"]).mean() < 0.06


def test_taking_the_advice_and_asking_again_does_not_shrink_it(site_model):
    jobs = site_history(700, solvers=("nastran", "abaqus"), seed=1)[600:]
    advice = site_model.predict(jobs)["recommended_walltime_s"]
    again = site_model.predict(jobs.assign(requested_walltime_s=advice))["recommended_walltime_s"]
    assert (advice < jobs["requested_walltime_s"]).mean() > 0.2
    assert (again >= advice).all()


def test_a_lower_risk_asks_for_more(site_model):
    job = {"solver": "abaqus", "dofs": 5e5, "cpus": 4}
    bold, careful = (site_model.predict(job, risk=risk).iloc[0] for risk in (0.4, 0.01))
    assert bold["recommended_walltime_s"] < careful["recommended_walltime_s"]
    assert bold["recommended_memory_bytes"] < careful["recommended_memory_bytes"]


@pytest.fixture(scope="module")
def troubled_site():
    """Most of Ann's jobs crash at once; the rest take an hour. Bob's are all killed after one."""
    rng, count = np.random.default_rng(0), 300
    is_ann, crashes = np.arange(count) % 2 == 0, rng.random(count) < 0.8
    ann_ran = np.where(crashes, 3, np.round(rng.normal(3600, 100, count)))
    table = {
        "user": np.where(is_ann, "ann", "bob"),
        "submit_time": START + pd.to_timedelta(2 * np.arange(count), unit="h"),
        "requested_walltime_s": np.where(is_ann, 36_000, 3600),
        "runtime_s": np.where(is_ann, ann_ran, 3605),
        "state": np.where(is_ann, np.where(crashes, "failed", "completed"), "timeout"),
    }
    return hierrun.train(pd.DataFrame(table)), START + pd.Timedelta(hours=2 * count)


def test_crashes_shape_the_estimate_but_not_the_advice(troubled_site):
    model, now = troubled_site
    answer = model.predict({"user": "ann", "walltime": "10h"}, time=now).iloc[0]
    assert answer["predicted_runtime_s"] < 60
    assert 3700 < answer["recommended_walltime_s"] < 20_000


def test_a_chain_of_restarts_is_not_asked_for_ever_more(troubled_site):
    model, now = troubled_site
    answer = model.predict({"user": "bob", "walltime": "1h"}, time=now).iloc[0]
    assert answer["predicted_runtime_s"] == pytest.approx(3605, rel=0.1)
    assert (answer["limit_outlook"], answer["recommended_walltime_s"]) == ("restarts", 3600)
    assert answer["p_hit_limit"] > 0.8


def test_a_killed_job_needed_more_than_it_got():
    """They were all submitted at once, so nobody has chosen to run into the limit again."""
    killed = {"user": "bob", "state": "timeout", "runtime_s": 3605, "walltime": 3600}
    model = hierrun.train(pd.DataFrame([killed | {"submit_time": START}] * 120))
    for job in ({"user": "bob"}, {"user": "bob", "walltime": "1h"}):
        answer = model.predict(job, time=START + pd.Timedelta(days=1)).iloc[0]
        assert 3700 < answer["time_to_finish_s"] < answer["recommended_walltime_s"]
        assert "No past job ever completed" in answer["notes"]
    assert answer["limit_outlook"] == "killed"


def test_a_dozen_bare_runtimes_still_give_an_answer_and_a_warning():
    model = hierrun.train(pd.DataFrame({"runtime_s": np.arange(100, 1300, 100)}))
    answer = model.predict({"cpus": 4}).iloc[0]
    assert answer["runtime_low_s"] < 300 < 1000 < answer["runtime_high_s"]
    assert "only 12 jobs" in answer["notes"]
    assert "no user names" in answer["notes"]


@pytest.mark.parametrize("seconds", [1, 600])
def test_equal_runtimes_are_predicted_and_covered(seconds):
    answer = hierrun.train(pd.DataFrame({"runtime_s": [seconds] * 12})).predict({}).iloc[0]
    assert answer["runtime_low_s"] <= seconds <= answer["runtime_high_s"]
    assert answer["predicted_runtime_s"] == pytest.approx(seconds, rel=0.05)
    assert Answer.of(answer.to_frame().T.reset_index()).headline().startswith("Most likely about")


def test_a_job_holds_the_machine_no_longer_than_its_limit(site_model):
    answer = site_model.predict({"solver": "nastran", "dofs": 1e7, "walltime": "1h", "user": "x"})
    assert answer.at[0, "runtime_high_s"] <= 1.06 * 3600
    assert answer.at[0, "p_hit_limit"] > 0.9
    assert answer.at[0, "recommended_walltime_s"] > 10 * 3600


def test_blank_sizes_get_the_model_that_was_trained_without_them():
    jobs = site_history(60, solvers=["nastran"]).drop(columns=["user", "requested_walltime_s"])
    bare = jobs.drop(columns=["dofs", "mesh_nodes"])
    blanked, without = (hierrun.train(each).predict(bare) for each in (jobs, bare))
    assert blanked["predicted_runtime_s"].equals(without["predicted_runtime_s"])
