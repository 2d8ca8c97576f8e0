import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from hierrun.evaluation import leave_one_out
from hierrun.evaluation.metrics import ClassScores
from hierrun.evaluation.splits import make_validation
from hierrun.evaluation.tree.experiment import Experiment
from hierrun.evaluation.tree.study import Recipe, Study
from hierrun.jobs.frames import conform
from hierrun.jobs.solvers import load_solvers
from hierrun.models.tree import HierarchicalClassifier, HierarchicalRegressor
from hierrun.models.workers import Workers
from tests.histories import site_history

GENERIC = load_solvers()["generic"]


def prepared(jobs, **recipe):
    return Experiment.prepare(Study.of(jobs, GENERIC), Recipe(**recipe))


def plain_loop(experiment, estimator):
    X, y = experiment.features, experiment.runtimes
    for row in range(len(y)):
        others = experiment.kept & (np.arange(len(y)) != row)
        yield estimator.fit(X[others], y[others]), X[[row]]


@pytest.fixture(scope="module")
def twins():
    jobs = site_history(48)
    assert jobs.duplicated(["user", "cpus", "requested_walltime_s"]).sum() > 5
    return jobs


@pytest.mark.parametrize("paper", [False, True])
def test_leave_one_out_equals_a_plain_refit_loop(twins, paper):
    experiment = prepared(twins, paper=paper, cleaning="p95")
    settings = {"routing": "hard", "xgboost_params": {}} if paper else {}
    tree = HierarchicalClassifier(thresholds=experiment.hierarchy, **settings)
    expected = [(m.predict(x)[0], m.predict_proba(x)[0]) for m, x in plain_loop(experiment, tree)]
    predictions, _ = experiment.predict_tree(Workers())
    assert predictions.classes.tolist() == [label for label, _ in expected]
    assert predictions.probabilities == pytest.approx(np.array([p for _, p in expected]), abs=1e-6)


def test_leave_one_out_of_the_mixed_model_equals_a_plain_loop(twins):
    experiment = prepared(twins, leaves="mixed")
    tree = HierarchicalRegressor(thresholds=experiment.routing)
    expected = [model.predict(x)[0] for model, x in plain_loop(experiment, tree)]
    assert experiment.predict_tree(Workers())[0].seconds == pytest.approx(expected, rel=1e-4)


def test_the_number_of_processes_changes_nothing(twins):
    one, two = (prepared(twins).predict_tree(Workers(count))[0] for count in (1, 2))
    assert np.array_equal(one.probabilities, two.probabilities)


def test_a_long_leave_one_out_names_the_alternative(twins, monkeypatch):
    monkeypatch.setattr(leave_one_out, "_LONG_S", 0)
    said = []
    prepared(twins, depth=1).predict_tree(Workers(warn=said.append))
    assert "will take about" in said[0]
    assert "--cv kfold" in said[0]


def test_time_order_learns_only_from_jobs_that_had_ended():
    jobs = site_history(200).sample(frac=1, random_state=0).reset_index(drop=True)
    experiment = prepared(jobs, cv="time")
    train, test = experiment.validation.folds[0]
    assert test.sum() == 60
    assert jobs["end_time"][train].max() < jobs["submit_time"][test].min()
    changed = jobs.assign(runtime_s=jobs["runtime_s"].where(train, jobs["runtime_s"] * 50))
    assert prepared(changed, cv="time").hierarchy == experiment.hierarchy


def test_without_times_whole_families_are_held_out():
    jobs = conform(pd.DataFrame({"runtime_s": range(1, 51), "model_family": list("abcde") * 10}))
    validation = make_validation("time", jobs, seed=0)
    train, test = validation.folds[0]
    assert "model family" in validation.description
    assert test.any()
    assert set(jobs["model_family"][train]).isdisjoint(jobs["model_family"][test])


def test_a_category_never_seen_in_training_is_unknown():
    jobs = site_history(100)
    jobs.loc[90:, "user"] = "newcomer"
    experiment = prepared(jobs, cv="time")
    column = list(experiment.study.parameters).index("user")
    assert np.isnan(experiment.features[90:, column]).all()
    assert np.isfinite(experiment.predict_tree(Workers())[0].probabilities[90:]).all()


def test_macro_f1_agrees_with_scikit_learn():
    truth, predicted = np.random.default_rng(0).integers(0, 3, (2, 50))
    assert ClassScores.of(truth, predicted, 4).macro_f1 == pytest.approx(
        f1_score(truth, predicted, average="macro")
    )
