import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hierrun.evaluation.backtest import Replay, backtest
from hierrun.evaluation.methods import Window, predict_waits
from hierrun.evaluation.metrics import distances_to_class
from hierrun.features.facts import Facts
from hierrun.history.complete import derive
from hierrun.jobs.quantities import WAIT
from hierrun.jobs.solvers import shipped_solvers
from hierrun.models.calibration import HIGH
from hierrun.models.distribution import Distribution
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.training import Settings
from hierrun.predictor.wait import DEFAULT_EDGES
from hierrun.predictor.wait.total import added
from tests.wait.helpers import crowded_history

HIERARCHY, SETTINGS = Hierarchy.from_edges(DEFAULT_EDGES), Settings(thresholds=DEFAULT_EDGES)
SHORT, WINDOW = crowded_history(120), np.arange(90, 120)


def predicted(history):
    facts = Facts.of(history, {})
    ended = facts["end_time"] < facts["submit_time"][WINDOW[0]]
    return predict_waits(Window(facts, ended, WINDOW, SETTINGS, HIERARCHY))["hierrun"]


@pytest.fixture(scope="module")
def untouched():
    return predicted(SHORT)


def with_another_future(history, row, rng):
    """Everything from the job's submission on is changed, its own eligibility and start too."""
    now, jobs = history["submit_time"][row], history.copy()
    delay = pd.Series(pd.Timedelta(0), jobs.index)
    for name in ("eligible_time", "start_time", "end_time"):
        delay += pd.to_timedelta(rng.integers(1, 9000, len(jobs)) * (jobs[name] >= now), unit="s")
        jobs[name] += delay
    unstarted, later = jobs["start_time"] >= now, jobs.index > row
    dropped = unstarted & (rng.random(len(jobs)) < 0.3)
    jobs.loc[jobs["end_time"] >= now, "state"] = "failed"
    jobs.loc[dropped, ["state", "start_time"]] = "cancelled", pd.NaT
    jobs.loc[later, ["cpus", "user"]] = 64, "analyst_0"
    return derive(jobs.assign(wait_s=np.nan, runtime_s=np.nan))


@settings(max_examples=10)
@given(st.sampled_from(WINDOW.tolist()), st.integers(0, 1000))
def test_nothing_after_a_submission_changes_its_prediction(untouched, row, seed):
    changed = predicted(with_another_future(SHORT, row, np.random.default_rng(seed)))
    pd.testing.assert_frame_equal(
        changed.loc[: row - 90], untouched.loc[: row - 90], check_exact=True
    )
    assert row == WINDOW[-1] or not changed.equals(untouched)


def test_on_a_crowded_cluster_it_beats_recent_waits_and_its_ranges_hold():
    replay = Replay.of(crowded_history(1200), shipped_solvers())
    result = backtest(replay, SETTINGS, Workers(), quantity=WAIT, windows=1)
    own, peer = result.scores.methods.values()
    assert own["macro_f1"] > peer["macro_f1"] + 0.1
    assert own["mae_s"] < 0.7 * peer["mae_s"]
    assert 0.8 < result.scores.intervals["wait"]["coverage"] < 0.99
    assert 0.8 < result.scores.intervals["total"]["coverage"] < 0.99
    found = result.predictions
    assert (HIERARCHY.classify(found["predicted_wait_s"]) == found["predicted_class"]).all()
    for name in ("wait", "total"):
        assert (
            found[f"predicted_{name}_s"]
            .between(found[f"{name}_low_s"], found[f"{name}_high_s"])
            .all()
        )


def test_the_total_is_a_sum_of_times_and_not_of_ranges():
    levels = np.linspace(0.001, 0.999, 200)
    uniform = Distribution.through(np.log(1000 * levels)[None], levels[None])
    # The sum of two uniform times is triangular.
    expected = 2000 - 1000 * np.sqrt(2 * (1 - HIGH))
    assert added(uniform, uniform).quantile(HIGH) == pytest.approx(expected, rel=0.02)


def test_the_time_error_is_the_distance_to_the_predicted_class():
    truth, classes = np.array([100, 100, 100, 20_000.0]), np.array([0, 1, 2, 3])
    assert distances_to_class(truth, classes, HIERARCHY).tolist() == [40, 0, 1700, 0]
