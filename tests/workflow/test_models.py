from dataclasses import replace

import numpy as np
import pytest

from hierrun.errors import InputError
from hierrun.workflow.evaluation import Scores, evaluate, out_of_fold
from hierrun.workflow.inputs import Encoding, as_number
from hierrun.workflow.model import WorkflowModel
from hierrun.workflow.prediction import predict_inputs, predict_tasks, review
from hierrun.workflow.resources import GB, RESOURCES
from hierrun.workflow.target import FEW_TASKS, NO_INPUTS, STEADY, Settings, Target, targets_of
from hierrun.workflow.tasks import History, Lookup, Task
from tests.workflow import made_up


@pytest.fixture(scope="module")
def model():
    return WorkflowModel.train(made_up.history(), Settings())


def runtime(model, **inputs):
    row = predict_inputs(model, inputs).iloc[0]
    return row["runtime_low_s"], row["predicted_runtime_s"], row["runtime_high_s"]


@pytest.mark.parametrize(
    ("count", "deviation_gb", "has_inputs", "basis"),
    [
        (20, 0.101, True, "trees"),
        (20, 0.099, True, STEADY),
        (19, 5, True, FEW_TASKS),
        (20, 5, False, NO_INPUTS),
    ],
)
def test_which_targets_get_a_model(count, deviation_gb, has_inputs, basis):
    steps = np.arange(count, dtype=float)
    inputs = [{"size": str(step)} if has_inputs else {} for step in steps]
    target = Target("p", RESOURCES["memory"], inputs, steps / steps.std(ddof=1) * deviation_gb * GB)
    assert target.basis(Settings()) == basis


def test_failed_tasks_teach_nothing():
    killed = Task("SOLVE", status="failed", usage={"runtime": 1})
    assert [len(target) for target in targets_of([*made_up.solver_tasks(5), killed])] == [5, 5, 5]


def test_labels_constants_and_renamed_numbers_are_no_inputs():
    tasks = [
        {"id": f"s{n}", "fixed": "1", "mesh": "abc"[n % 3], "nodes": str(n % 3), "gpu": "xy"[n % 2]}
        | ({"rare": str(n)} if n < 5 else {})
        for n in range(30)
    ]
    assert Encoding.learn(tasks) == Encoding(["nodes"], {"gpu": ["x", "y"]})


@pytest.mark.parametrize(
    ("text", "number"),
    [("2.5e3", 2500), ("-1", -1), ("2GB", 2 * GB), ("18b", None), ("inf", None), ("1_2", None)],
)
def test_numbers_in_inputs(text, number):
    assert as_number(text) == number


@pytest.mark.parametrize("elements", [50_000, 5_000_000])
def test_predicts_within_and_beyond_the_sizes_seen(model, elements):
    low, predicted, high = runtime(model, elements=str(elements), solver="iterative")
    truth = made_up.runtime_s(elements, "iterative")
    assert predicted == pytest.approx(truth, rel=0.12)
    assert low < truth < high < 2 * truth


@pytest.mark.parametrize("solver", [{}, {"solver": "never seen"}])
def test_an_unknown_input_widens_the_interval_and_is_named(model, solver):
    low, _, high = runtime(model, elements="100000", **solver)
    assert low < made_up.runtime_s(1e5, "iterative") < made_up.runtime_s(1e5, "direct") < high
    assert predict_inputs(model, {"elements": "1e5"} | solver)["unknown_inputs"][0] == "solver"


def test_a_join_key_stands_for_its_inputs(model):
    joined = replace(model, lookups=[Lookup("mesh", {"door": {"elements": "50000"}})])
    assert runtime(joined, mesh="door") == runtime(model, elements="50000")
    with pytest.raises(InputError, match="Did you mean 'door'"):
        runtime(joined, mesh="dor")


def test_a_prediction_ignores_the_task_s_own_measurements(model):
    task = made_up.solver_tasks(1, seed=1)[0]
    rows = predict_tasks(model, [task, replace(task, usage={"runtime": 1e7}), Task("OTHER")])
    assert rows["runtime_high_s"][0] == rows["runtime_high_s"][1]
    assert rows["flag"].notna().tolist() == [False, True, False]
    assert rows["error"].notna().tolist() == [False, False, True]


def test_cross_validation_never_sees_the_task_it_predicts():
    target = next(targets_of(made_up.solver_tasks(30)))
    changed = replace(target, amounts=np.r_[1e7, target.amounts[1:]])
    before, after = (out_of_fold(each, Settings(), "trees") for each in (target, changed))
    assert before[:, 0].tolist() == after[:, 0].tolist()
    assert before.tolist() != after.tolist()


def test_review_flags_only_the_tasks_far_outside():
    history = made_up.history()
    history.tasks[7].usage["runtime"] *= 30
    history.tasks[12].usage["memory"] /= 20
    flags = review(history, Settings())["flag"].dropna()
    assert flags.index.tolist() == [7, 12]
    assert "far above" in flags[7]
    assert "far below" in flags[12]


def test_scores_by_hand():
    interval = np.array([[5, 0, 50, 0], [11, 10, 80, 1], [20, 15, 90, 2]])
    scores = Scores.of(np.array([10.0, 20, 40, 0]), interval)
    assert scores.mape == pytest.approx((0.1 + 0.5 + 1) / 3)
    assert scores.median_relative_error == 0.5
    assert (scores.under_provisioned, scores.coverage_error) == (0.25, 0.5)
    assert (scores.interval_width, scores.waste) == (72 / 70, 62 / 70)


def test_held_out_runs_leave_out_tasks_that_were_trained_on():
    test = History(made_up.solver_tasks(5) + made_up.solver_tasks(10, seed=1))
    (trial,) = evaluate(made_up.history(), Settings(), test=test).trials
    assert len(trial.actual) == 10
    assert "left out 5" in test.warnings()[0]
    with pytest.raises(InputError, match="no new, successful task"):
        evaluate(made_up.history(), Settings(), test=made_up.history())


def test_a_long_history_is_sampled_for_the_model_but_not_for_the_bound(monkeypatch):
    monkeypatch.setattr("hierrun.workflow.target.MAX_FITTED_TASKS", 30)
    history = made_up.history()
    target = WorkflowModel.train(history, Settings()).targets[0]
    assert (len(target.regression.examples), target.usage.tasks) == (30, 80)
    assert target.usage.largest == max(task.usage["runtime"] for task in history.tasks)
