import numpy as np
import pytest

from hierrun.baselines.waits import BINNINGS, CLASS_COUNTS
from hierrun.baselines.waits.features import Reduction
from hierrun.baselines.waits.learners import by_vote
from hierrun.baselines.waits.splits import DAY_S, binned, folds
from hierrun.baselines.waits.study import studied_rows
from hierrun.features.facts import Facts
from tests.histories import site_history


def test_twin_features_are_averaged_and_idle_ones_dropped():
    rng = np.random.default_rng(0)
    telling, idle = rng.normal(size=(2, 500))
    X = np.column_stack([telling, 50 * telling + rng.normal(size=500), idle, np.ones(500)])

    def columns(steps):
        return sorted(Reduction.fit(X, 100 + 10 * telling, steps).mixing.T.tolist())

    assert len(columns("none")) == 3
    assert columns("pca") == [[0, 0, 1, 0], [0.5, 0.5, 0, 0]]
    assert columns("both") == [[0.5, 0.5, 0, 0]]
    assert [0, 0, 1, 0] not in columns("lasso")


@pytest.mark.parametrize(
    ("binning", "edges"),
    [
        ("uniform", [63.75, 127.5, 191.25]),
        ("log-uniform", [3, 15, 63]),
        ("log-kmeans", [1, 10.314, 89.51]),
        ("balanced", [0, 3, 31]),
    ],
)
def test_each_binning_cuts_where_it_says(binning, edges):
    assert binned(np.repeat([0, 3, 31, 255.0], 5), binning, 4, 0).edges == pytest.approx(edges)


@pytest.mark.parametrize("binning", BINNINGS)
def test_binnings_give_the_classes_asked_for_or_one_when_all_waits_tie(binning):
    seconds = np.random.default_rng(0).lognormal(6, 2, 200)
    assert tuple(binned(seconds, binning, n, 0).class_count for n in CLASS_COUNTS) == CLASS_COUNTS
    assert binned(np.zeros(30), binning, 4, 0).class_count == 1


def test_the_two_uncertainties_add_up_to_the_whole_variance():
    chances = np.array([0.9, 0.6, 0.3])
    guess = by_vote(np.stack([1 - chances, chances], axis=1)[:, None], np.array([2, 5]))
    assert guess.values == [5]
    assert guess.epistemic == pytest.approx(0.06)
    assert guess.epistemic + guess.aleatoric == pytest.approx(0.6 * 0.4)


def test_splits_in_time_learn_only_from_jobs_that_had_ended():
    history = Facts.of(site_history(), {})
    rows, submit = studied_rows(history, 34, None), history["submit_time"]
    [random], [last], sliding = (
        folds(history, rows, s, 0) for s in ("random", "last-day", "sliding")
    )
    assert len(random.asked) == 60
    assert sorted([*random.known, *random.asked]) == rows.tolist()
    assert len(sliding) > 3
    assert len(last.known) > max(len(fold.known) for fold in sliding)
    for fold in (last, *sliding):
        assert history["end_time"][fold.known].max() < submit[fold.asked].min()
        assert np.ptp(submit[fold.asked]) <= DAY_S
    assert all(np.ptp(submit[fold.known]) <= 7 * DAY_S for fold in sliding)
