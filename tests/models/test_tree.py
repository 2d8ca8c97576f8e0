import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from hierrun.models.tree import HierarchicalClassifier, HierarchicalRegressor

QUICK = {"n_estimators": 10}


@pytest.fixture
def power_law():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 10, (300, 3))
    return X, X[:, 0] ** 2 * rng.lognormal(0, 0.05, 300)


@parametrize_with_checks(
    [HierarchicalClassifier(xgboost_params=QUICK), HierarchicalRegressor(xgboost_params=QUICK)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline(power_law):
    pipeline = make_pipeline(StandardScaler(), HierarchicalClassifier(xgboost_params=QUICK))
    search = GridSearchCV(pipeline, {"hierarchicalclassifier__depth": [1, 4]}, cv=3).fit(*power_law)
    assert search.best_params_ == {"hierarchicalclassifier__depth": 1}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("regressor", ["xgboost", "forest", "lasso"])
@pytest.mark.parametrize("routing", ["soft", "hard"])
def test_regressors_in_the_leaves(power_law, regressor, routing):
    X, y = power_law
    tree = HierarchicalRegressor(regressor=regressor, routing=routing).fit(X[:200], y[:200])
    assert tree.score(X[200:], y[200:]) > 0.95
    assert tree.feature_importances_.argmax() == 0


def test_the_papers_settings_are_xgboosts_own(power_law):
    X, y = power_law
    y = y * np.random.default_rng(1).lognormal(0, 1, len(y))
    tree = HierarchicalClassifier(thresholds=[30], xgboost_params={}).fit(X, y)
    plain = XGBClassifier(n_jobs=1).fit(X, y > 30)
    assert tree.predict_proba(X) == pytest.approx(plain.predict_proba(X), abs=1e-6)


def test_nodes_with_one_class_or_none(power_law):
    X, y = power_law
    tree = HierarchicalClassifier(thresholds=[1e3, 1e4, 1e5]).fit(X, y)
    assert tree.predict_proba(X[:1]).tolist() == [[1, 0, 0, 0]]


def test_one_runtime_gives_one_class(power_law):
    X, _ = power_law
    assert HierarchicalClassifier().fit(X, np.full(300, 7.0)).predict(X[:2]).tolist() == [0, 0]
    assert HierarchicalRegressor().fit(X, np.full(300, 7.0)).predict(X[:2]).tolist() == [7, 7]
