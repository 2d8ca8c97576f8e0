import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from k_means_constrained import KMeansConstrained

from hierrun.models.hierarchy import Hierarchy
from hierrun.models.thresholds import EDGE_FINDERS, least_side, outlier_bounds, two_means

distinct = st.lists(st.integers(1, 10**6), min_size=5, max_size=60, unique=True)
tied = st.lists(st.integers(1, 7).map(lambda n: n**3), min_size=2, max_size=60).filter(
    lambda values: len(set(values)) > 1
)
shares = st.sampled_from([0.0, 0.1, 0.4, 0.5])


def spread(values, lower):
    return sum(((side - side.mean()) ** 2).sum() for side in (values[lower], values[~lower]))


@given(distinct)
def test_exact_two_means_is_never_worse_than_the_library(runtimes):
    values = np.sort(np.array(runtimes, dtype=float))
    least = least_side(len(values), 0.4)
    labels = KMeansConstrained(2, size_min=least, random_state=0).fit_predict(values[:, None])
    lower = values <= two_means(values, 0.4)
    assert min(lower.sum(), (~lower).sum()) >= least
    assert spread(values, lower) <= spread(values, labels == 0) * (1 + 1e-9)


@given(tied, shares)
def test_exact_two_means_equals_brute_force_on_ties(runtimes, share):
    values = np.sort(np.array(runtimes, dtype=float))
    smaller = {e: min((values <= e).sum(), (values > e).sum()) for e in np.unique(values)[:-1]}
    legal = [edge for edge, size in smaller.items() if size >= share * len(values) - 1e-9]
    legal = legal or [edge for edge, size in smaller.items() if size == max(smaller.values())]
    edge = two_means(values, share)
    assert edge in legal
    assert spread(values, values <= edge) == pytest.approx(
        min(spread(values, values <= each) for each in legal)
    )


@pytest.mark.parametrize("method", EDGE_FINDERS)
def test_every_method_finds_two_clear_clusters(method):
    values = np.array([1.0, 2, 3, 4, 5, 101, 102, 103, 104, 105])
    assert EDGE_FINDERS[method](values, 0.4) == 5


@given(tied, st.integers(1, 4), st.sampled_from(["kmeans", "balanced"]), st.integers(0, 99))
def test_no_class_is_empty_and_probabilities_sum_to_one(runtimes, depth, method, seed):
    y = np.array(runtimes, dtype=float)
    hierarchy = Hierarchy.grown(y, method, depth, 0.4)
    assert 2 <= hierarchy.class_count <= 2**depth
    assert set(hierarchy.classify(y)) == set(range(hierarchy.class_count))
    p_longer = np.random.default_rng(seed).random((5, len(hierarchy.splits)))
    for hard in (False, True):
        assert hierarchy.probabilities(p_longer, hard=hard).sum(axis=1) == pytest.approx(1)


def test_hard_routing_can_differ_from_the_most_probable_class():
    hierarchy, p_longer = Hierarchy.from_edges([1, 2, 3]), np.array([[0.55, 0.0, 0.5]])
    assert hierarchy.probabilities(p_longer)[0] == pytest.approx([0.45, 0, 0.275, 0.275])
    assert hierarchy.probabilities(p_longer, hard=True)[0].tolist() == [0, 0, 1, 0]


def test_a_runtime_equal_to_an_edge_is_in_the_lower_class():
    assert Hierarchy.from_edges([60, 600]).classify(np.array([60, 60.5, 600])).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("rule", "bounds"),
    [("none", (-np.inf, np.inf)), ("iqr", (-50, 150)), ("p95", (5, 95)), ("p99", (1, 99))],
)
def test_outlier_bounds(rule, bounds):
    assert outlier_bounds(np.arange(101.0), rule) == pytest.approx(bounds)
