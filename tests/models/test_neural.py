import numpy as np
import pytest
from sklearn.base import clone

from hierrun.models.neural import DropoutClassifier, DropoutRegressor
from tests import needs

X = np.random.default_rng(0).uniform(-1, 1, (128, 2))
SMALL = {"hidden_layers": (32, 32), "epochs": 40, "learning_rate": 0.01}


@pytest.fixture(autouse=True)
def torch():
    needs.module("torch")


@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_regressor_learns_a_curve(loss):
    y = X[:, 0] * X[:, 1]
    assert DropoutRegressor(loss=loss, **SMALL).fit(X, y).score(X, y) > 0.85


def test_passes_differ_by_dropout_alone():
    network = DropoutRegressor(passes=7, **SMALL).fit(X, X[:, 0])
    passes = network.predict_passes(X)
    assert passes.shape == (7, len(X))
    assert passes.std(axis=0).min() > 0
    np.testing.assert_allclose(network.predict_passes(X[5:6])[:, 0], passes[:, 5])
    np.testing.assert_array_equal(clone(network).fit(X, X[:, 0]).predict_passes(X), passes)

    many = network.set_params(passes=500).predict(X)
    (without_dropout,) = network.set_params(passes=None).predict_passes(X)
    np.testing.assert_allclose(many, without_dropout, atol=0.1)


def test_classifier_learns_labels():
    labels = np.where(X[:, 0] * X[:, 1] > 0, "same", "opposite").astype(object)
    network = DropoutClassifier(**SMALL).fit(X, labels)
    assert network.score(X, labels) > 0.9
    np.testing.assert_allclose(network.predict_proba_passes(X).sum(axis=2), np.ones((10, len(X))))


def test_regressor_restores_from_plain_arrays():
    network = DropoutRegressor(**SMALL).fit(X, X[:, 0])
    arrays = network.to_arrays()
    assert not any(array.dtype.hasobject for array in arrays.values())
    restored = clone(network).restore(arrays)
    np.testing.assert_array_equal(restored.predict(X), network.predict(X))
