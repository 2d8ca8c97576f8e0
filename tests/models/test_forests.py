import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from hierrun.models.forests import PackedForest, bag_counts
from hierrun.models.jackknife import JackknifeForest
from hierrun.models.quantile_forest import QuantileForest


def sample(count, seed):
    """A line whose noise is ten times larger on the right."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (count, 2))
    return X, 2 * X[:, 0] + random.normal(0, np.where(X[:, 1] > 0, 0.5, 0.05))


def test_packed_trees_reach_the_leaves_that_scikit_learn_does():
    forest = RandomForestRegressor(5, random_state=0).fit(*sample(100, 0))
    packed, (X, _) = PackedForest.of(forest), sample(300, 1)
    np.testing.assert_array_equal(packed.leaves(X).T - packed.roots, forest.apply(X))


def test_jackknife_follows_the_formula_of_wager_hastie_and_efron():
    (X, y), (unseen, _), trees = sample(30, 0), sample(40, 1), 400
    forest = RandomForestRegressor(trees, criterion="absolute_error", random_state=0).fit(X, y)
    votes = np.array([tree.predict(unseen) for tree in forest])
    covariances = (bag_counts(forest, 30) - 1).T @ (votes - votes.mean(axis=0)) / trees
    variance = (covariances**2).sum(axis=0) - (30 - 1) * votes.var(axis=0) / trees

    own = JackknifeForest(trees).fit(X, y)
    np.testing.assert_allclose(own.predict(unseen), forest.predict(unseen))
    np.testing.assert_allclose(own.predict_deviation(unseen) ** 2, variance, rtol=0.02, atol=3e-4)


def test_jackknife_deviations_are_never_negative_or_missing():
    X, y = sample(300, 0)
    assert JackknifeForest(30).fit(X, y).predict_deviation(X).min() > 0
    assert JackknifeForest(10).fit(X, np.ones(300)).predict_deviation(X).max() == 0


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_intervals_hold_as_often_as_promised_and_follow_the_noise(coverage):
    X, y = sample(4000, 1)
    low, _, high = QuantileForest(coverage=coverage).fit(*sample(800, 0)).predict_interval(X)
    for missed in (y < low, y > high):
        assert missed.mean() == pytest.approx((1 - coverage) / 2, rel=0.6)
    noisy = X[:, 1] > 0
    assert np.median((high - low)[noisy]) > 3 * np.median((high - low)[~noisy])


def test_the_line_carries_on_past_the_data_despite_outliers():
    X, y = sample(200, 0)
    y[:6] += 50
    low, middle, high = QuantileForest().fit(X, y).predict_interval([[0.9, -0.5], [4, -0.5]])
    assert middle == pytest.approx([1.8, 8], rel=0.05)
    assert high[1] - low[1] > high[0] - low[0] + 1
