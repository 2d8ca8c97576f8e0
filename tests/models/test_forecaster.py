import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from hierrun.models.calibration import HIGH, LOW, Calibration
from hierrun.models.distribution import Distribution
from hierrun.models.evidence import Neighbours
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.trend import Prior, Trend

KNOTS = np.linspace(-6, 6, 61)
PRIOR = Prior(np.array([0.5, 0.5]), np.array([0.3, 0.3]), np.array([[1, 0.95], [0.95, 1]]))


def lognormal(count, spread):
    return Distribution.through(
        np.tile(KNOTS, (count, 1)), np.tile(norm.cdf(KNOTS, scale=spread), (count, 1))
    )


@given(st.integers(0, 10**6))
def test_classes_quantiles_and_chances_are_one_distribution(seed):
    rng, edges = np.random.default_rng(seed), [1.0, 10.0, 50.0]
    knots = np.sort(np.hstack([rng.uniform(-4, 8, (4, 8)), np.tile(np.log(edges), (4, 1))]), axis=1)
    wanted = rng.dirichlet(np.ones(4), 4)
    shape = Distribution.through(knots, rng.random(knots.shape))
    shaped = shape.with_classes(edges, shape.class_probabilities(edges), wanted)
    assert shaped.class_probabilities(edges) == pytest.approx(wanted, abs=1e-6)
    calibrated = Calibration(0.8, 0.02, 0.99).apply(shaped)
    levels = np.sort(rng.uniform(0.01, 0.99, 3))
    quantiles = np.array([calibrated.quantile(level) for level in levels])
    assert (np.diff(quantiles, axis=0) >= 0).all()
    assert calibrated.at_most(quantiles[1]) == pytest.approx(levels[1], abs=1e-6)


def coverage_after_calibration(claimed_spread, seen, counts=None):
    unseen, predicted = (
        np.random.default_rng(1).lognormal(0, 1, 3000),
        lognormal(3000, claimed_spread),
    )
    calibrated = Calibration.fit(predicted, seen, counts).apply(predicted)
    return np.mean((unseen >= calibrated.quantile(LOW)) & (unseen <= calibrated.quantile(HIGH)))


@pytest.mark.parametrize("claimed_spread", [0.6, 1.0, 1.3])
def test_calibration_restores_coverage(claimed_spread):
    seen = np.random.default_rng(0).lognormal(0, 1, 3000)
    assert coverage_after_calibration(claimed_spread, seen) == pytest.approx(0.9, abs=0.025)


def test_an_easy_spell_hardly_narrows_the_range():
    easy = np.random.default_rng(0).lognormal(0, 0.1, 3000)
    assert coverage_after_calibration(1, easy, np.ones(3000)) > 0.86


def test_an_easy_array_does_not_hide_that_the_range_is_too_narrow():
    seen = np.append(np.ones(2500), np.random.default_rng(0).lognormal(0, 1, 500))
    counts = np.append(np.full(2500, 0.002), np.ones(500))
    assert coverage_after_calibration(0.6, seen) < 0.75
    assert coverage_after_calibration(0.6, seen, counts) == pytest.approx(0.9, abs=0.03)


def test_a_lower_bound_votes_only_once_it_has_passed_the_threshold():
    neighbours = Neighbours.of(
        np.array([[1.0, 3, 5, np.nan]]), np.ones(4), np.array([[0, 1, 0, 0]], bool)
    )
    assert neighbours.share_above(np.array([[2.0, 4.0]]))[0] == pytest.approx([2 / 3, 1 / 2])


def test_weighted_quantiles_skip_the_unknown():
    neighbours = Neighbours.of(
        np.array([[9.0, np.nan, 1, 5], [np.nan] * 4]), np.array([6, 9, 1, 3])
    )
    quantiles = neighbours.quantiles([0.05, 0.3, 0.5])
    assert quantiles[0].tolist() == [1, 5, 9]
    assert np.isnan(quantiles[1]).all()


def test_a_trend_answers_from_whichever_columns_are_known():
    size = np.random.default_rng(0).normal(0, 1, 2000)
    trend = Trend.fit(np.column_stack([size, size]), 2 * size + 1, np.zeros(2000, bool), PRIOR)
    asked = np.array([[10, 10], [10, np.nan], [np.nan, np.nan]])
    assert trend.predict(asked)[0] == pytest.approx([21, 21, np.nan], rel=0.01, nan_ok=True)


def test_a_trend_reads_lower_bounds_as_such():
    rng = np.random.default_rng(0)
    size = rng.normal(0, 1, 2000)
    y = 2 * size + rng.normal(0, 0.3, 2000)
    trend = Trend.fit(np.column_stack([size, size]), y.clip(max=1), y > 1, PRIOR)
    assert trend.predict(np.array([[2.0, 2.0]]))[0] == pytest.approx(4, abs=0.15)


def test_equal_rows_leave_a_margin_and_the_prior_slope():
    trend = Trend.fit(np.zeros((10, 2)), np.zeros(10), np.zeros(10, bool), PRIOR)
    found = trend.distribution(np.array([[0.0, 0.0], [2.0, 2.0]]))
    near, far = found.quantile(HIGH) / found.quantile(0.5)
    assert np.log(found.quantile(0.5)) == pytest.approx([0, 2], abs=0.01)
    assert 1.1 < near < 1.6 < far


@given(st.floats(0.01, 5000))
def test_a_distribution_given_a_bound_keeps_to_its_side_of_it(bound):
    plain, bounds = Calibration(0.8, 0.02, 0.99).apply(lognormal(1, 1)), np.array([bound])
    assert plain.given_above(bounds).quantile(0.001) >= bound * 0.999
    assert plain.given_below(bounds).quantile(0.999) <= bound * 1.001
    if 0.1 < (below := plain.at_most(bounds)) < 0.7:
        median = plain.given_above(bounds).quantile(0.5)
        assert median == pytest.approx(plain.quantile((1 + below) / 2), rel=0.02)


@given(st.integers(0, 10**6))
def test_stacked_questions_equal_an_interpolation_of_each_row(seed):
    rng = np.random.default_rng(seed)
    shape = Distribution.through(np.sort(rng.uniform(-4, 8, (3, 6))), rng.random((3, 6)))
    logs, levels = rng.uniform(-6, 11, (5, 3)), rng.random(4)
    chances, quantiles = shape.at_most(np.exp(logs)), np.log(shape.quantiles(*levels))
    for row, (knots, cumulative) in enumerate(zip(shape.knots, shape.cumulative, strict=True)):
        assert chances[:, row] == pytest.approx(np.interp(logs[:, row], knots, cumulative))
        assert quantiles[:, row] == pytest.approx(np.interp(levels, cumulative, knots))


def test_the_odds_of_each_split_come_back_from_the_classes():
    hierarchy = Hierarchy.from_edges([1, 2, 3, 4])
    p_longer = np.random.default_rng(0).uniform(0.1, 0.9, (3, 4))
    odds = hierarchy.odds_of_longer(hierarchy.probabilities(p_longer))
    assert odds == pytest.approx(p_longer / (1 - p_longer))
