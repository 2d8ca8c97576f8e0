"""What must hold of every answer, so that an analyst can act on it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hierrun
from hierrun.jobs.table import OUTCOMES
from tests.histories import START, site_history

LATER = pd.Timedelta(hours=1)
SIZES = ["dofs", "mesh_nodes", "elements"]


def _few_jobs(request):
    return site_history(40, solvers=["nastran"])


def _real_trace(request):
    trace = request.getfixturevalue("public_data") / "traces" / "alcf-mira-2018.swf.gz"
    return hierrun.read_history(trace)[:1500]


def _real_decks(request):
    series = request.getfixturevalue("public_data") / "runs" / "series" / "nastran-stability.csv"
    return hierrun.read_history(series).assign(end_time=START)


@pytest.fixture(scope="module", params=[None, _few_jobs, _real_trace, _real_decks])
def site(request, site_jobs, site_bundle):
    """A way to ask a model, and jobs like its latest."""
    history = request.param(request) if request.param else site_jobs
    model = hierrun.train(history) if request.param else hierrun.load(site_bundle)
    jobs = history.drop(columns=[*OUTCOMES, "submit_time"], errors="ignore").tail(30)
    now = history["end_time"].max() + LATER

    def ask(jobs, **options):
        answers = model.predict(jobs, time=now, **options)
        assert answers["error"].isna().all()
        return answers

    return ask, jobs


@st.composite
def changes(draw):
    """Turn some jobs into others: with any request, and some fields left out."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))

    def change(jobs):
        jobs = jobs.assign(requested_walltime_s=60 * np.ceil(10 ** rng.uniform(0, 4, len(jobs))))
        for names in (["user"], ["requested_walltime_s"], jobs.columns.intersection(SIZES)):
            jobs.loc[rng.random(len(jobs)) < 0.25, names] = None
        return jobs

    return change


RISKS = st.floats(0.001, 0.5)
FEW = settings(max_examples=8)


@FEW
@given(changes(), RISKS, RISKS)
def test_advice_covers_the_expected_time_and_grows_as_the_risk_shrinks(site, change, one, other):
    ask, jobs = site[0], change(site[1])
    careful, bold = (ask(jobs, risk=risk) for risk in sorted([one, other]))
    assert (bold["recommended_walltime_s"] >= bold["time_to_finish_s"]).all()
    assert (bold["time_to_finish_s"] >= bold["predicted_runtime_s"]).all()
    for name in ("recommended_walltime_s", "recommended_memory_bytes"):
        assert not (careful[name] < bold[name]).any()


@FEW
@given(changes(), st.floats(1, 100))
def test_a_request_does_not_change_the_work_of_a_known_deck(site, change, factor):
    ask, jobs = site[0], change(site[1])
    longer = jobs.assign(requested_walltime_s=jobs["requested_walltime_s"] * factor)
    first, second = ask(jobs), ask(longer)
    sized = jobs.reindex(columns=SIZES).notna().any(axis=1)
    assert ((first["basis"] == "deck") == sized).all()
    for name in ("time_to_finish_s", "recommended_walltime_s"):
        assert list(first.loc[sized, name]) == pytest.approx(list(second.loc[sized, name]))


@FEW
@given(changes(), st.floats(0, 6))
def test_nothing_about_a_running_job_is_below_its_time_so_far(site, change, digits):
    ask, jobs, elapsed = site[0], change(site[1]), 10**digits
    answers = ask(jobs.assign(state="running", runtime_s=elapsed))
    times = answers.filter(regex="^(time_to_finish|predicted_runtime|runtime|recommended_wall)")
    assert times.shape[1] == 7
    assert (times >= elapsed).all(axis=None)
    assert answers["remaining_s"].to_numpy() == pytest.approx(
        answers["predicted_runtime_s"] - elapsed, abs=1
    )
    edges = np.array(answers["edges_s"].str.split(",").tolist(), dtype=float)
    passed = answers.filter(like="p_class_").to_numpy()[:, :-1][edges < elapsed * 0.999]
    assert (passed < 1e-6).all()


@FEW
@given(changes())
def test_results_never_arrive_by_a_kill(site, change):
    ask, jobs = site[0], change(site[1])
    answers = ask(jobs).reindex(columns=["results_by_s", "predicted_wait_s", "p_hit_limit"])
    running_time = answers["results_by_s"] - answers["predicted_wait_s"]
    assert not (running_time > jobs["requested_walltime_s"] + 1).any()
    assert running_time[answers["p_hit_limit"] > 0.5].isna().all()


def test_taking_the_advice_again_and_again_does_not_wear_it_down(site):
    ask, jobs = site
    first = ask(jobs)
    advice = first["recommended_walltime_s"]
    for _ in range(6):
        advice = ask(jobs.assign(requested_walltime_s=advice))["recommended_walltime_s"]
    assert (advice >= first["time_to_finish_s"]).mean() > 0.9


def test_a_job_just_past_its_limit_has_no_time_left(site_model):
    job = {"user": "analyst_5", "walltime": "4h", "state": "running", "runtime_s": 4 * 3600 + 20}
    answer = site_model.predict(job).iloc[0]
    assert answer["remaining_s"] < 1
    assert answer["p_hit_limit"] == 1


def test_a_finished_job_gets_no_wait_and_no_risk(site_model, site_jobs):
    answers = site_model.predict(site_jobs.tail(5))
    assert answers["predicted_runtime_s"].notna().all()
    assert answers[["predicted_wait_s", "results_by_s", "p_hit_limit"]].isna().all(axis=None)


def test_too_short_a_request_for_a_user_s_usual_job_is_raised_to_what_that_takes():
    rng, count = np.random.default_rng(0), 300
    need = 8300 * rng.lognormal(0, 0.1, count) / np.tile([1, 10], count // 2)
    request = np.tile([[14_400, 1800]], (count // 2, 1)).ravel()
    request[::10] = 1800
    table = {
        "user": ["ann", "bob"] * (count // 2),
        "submit_time": START + pd.to_timedelta(3 * np.arange(count), unit="h"),
        "requested_walltime_s": request,
        "runtime_s": np.minimum(need, request),
    }
    asked = {"user": "ann", "walltime": "30min"}
    now = START + pd.Timedelta(hours=3 * count)
    answer = hierrun.train(pd.DataFrame(table)).predict(asked, time=now).iloc[0]
    assert (answer["limit_outlook"], answer["basis"]) == ("killed", "request_and_recent_jobs")
    assert answer["recommended_walltime_s"] > 9000


def test_a_deck_that_plays_no_part_is_said_to():
    answer = hierrun.train(site_history(30)).predict({"solver": "nastran", "dofs": 5e7}).iloc[0]
    assert answer["basis"] == "history"
    assert "plays no part" in answer["notes"]


def test_a_solver_without_memory_figures_gets_no_memory_advice():
    jobs = site_history(60, solvers=["nastran", "abaqus"])
    jobs.loc[jobs["solver"] == "abaqus", "used_memory_bytes"] = np.nan
    answers = hierrun.train(jobs).predict(
        [{"solver": s, "dofs": 2e4} for s in ("nastran", "abaqus")]
    )
    assert answers["recommended_memory_bytes"].notna().tolist() == [True, False]


def test_one_large_array_does_not_set_the_classes():
    jobs = site_history(60)[["user", "name", "submit_time", "runtime_s"]]
    task = {"user": "zoe", "name": "sweep", "submit_time": START}
    array = pd.DataFrame([task | {"runtime_s": 20 + n % 9} for n in range(300)])
    answer = hierrun.train(pd.concat([jobs, array])).predict({}).iloc[0]
    assert float(answer["edges_s"].split(",")[-1]) > jobs["runtime_s"].median()


def test_one_row_in_the_future_does_not_silence_the_warning_of_a_stale_history():
    jobs = site_history(30)
    jobs.loc[29, ["submit_time", "start_time", "end_time"]] = pd.Timestamp("2199-01-01", tz="UTC")
    assert "over a week" in hierrun.train(jobs).predict({}).at[0, "notes"]


@pytest.mark.parametrize("count", [30, 130])
def test_scratch_disk_is_advised_like_memory(count):
    jobs = site_history(count, solvers=["nastran"])[["solver", "dofs", "runtime_s"]]
    noise = np.random.default_rng(0).lognormal(0, 0.1, count)
    model = hierrun.train(jobs.assign(used_disk_bytes=5e4 * jobs["dofs"] * noise))
    advised = model.predict({"solver": "nastran", "dofs": 2e5}).at[0, "recommended_disk_bytes"]
    assert 1.1e10 < advised < 2e10


def test_crashes_hold_the_machine_briefly_and_leave_a_deck_s_time_to_finish_alone(tmp_path):
    jobs = site_history(250, solvers=["nastran"])[["solver", "dofs", "runtime_s", "state"]]
    jobs.loc[::6, ["state", "runtime_s"]] = "failed", 20
    hierrun.train(jobs).save(tmp_path / "model")
    answer = hierrun.load(tmp_path / "model").predict({"solver": "nastran", "dofs": 5e5}).iloc[0]
    assert answer["runtime_low_s"] < 30
    assert answer["time_to_finish_low_s"] > 5e5**1.1 / 100 / 3


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([10, 13, 45]))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_short_history_gives_finite_answers_in_order(tmp_path, seed, count):
    rng = np.random.default_rng(seed)
    columns = {
        "solver": ["nastran", "radioss", None],
        "state": ["completed", "timeout", "failed", "cancelled", "out_of_memory", None],
        "runtime_s": [0.01, 20, 3600, 3600, 1e6],
        "requested_walltime_s": [60, 3600, np.nan],
        "elements": [0, 1, 1e9, np.nan],
        "dofs": [6, 1e7, np.nan],
        "cpus": [1, 4096, np.nan],
        "used_memory_bytes": [1, 1e12, np.nan],
    }
    # Each column gets only some of its values, so that many are constant or empty.
    some = {name: rng.choice(values, rng.integers(1, 4)) for name, values in columns.items()}
    hierrun.train(pd.DataFrame({n: rng.choice(x, count) for n, x in some.items()})).save(
        tmp_path / "m"
    )
    asked = pd.DataFrame({n: rng.choice(x, 20) for n, x in columns.items() if n not in OUTCOMES})
    answers = hierrun.load(tmp_path / "m").predict(asked)
    times = answers[["time_to_finish_low_s", "time_to_finish_s", "recommended_walltime_s"]]
    assert np.isfinite(times).all(axis=None)
    assert (np.diff(times) >= 0).all()
