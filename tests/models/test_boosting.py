import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hierrun.errors import InputError
from hierrun.models import libxgboost
from hierrun.models.boosting import Booster, Boosting

OBJECTIVES = {
    "reg:squarederror": {},
    "binary:logistic": {},
    "multi:softmax": {"num_class": 3},
    "multi:softprob": {"num_class": 3},
}
VALUES = st.floats(-3, 3, width=32) | st.just(np.nan)
MATRICES = arrays(np.float32, st.tuples(st.integers(1, 70), st.just(4)), elements=VALUES)


@pytest.fixture(scope="module", params=OBJECTIVES)
def booster(request):
    X = np.random.default_rng(0).normal(size=(200, 4))
    y = (X[:, 0] > X[:, 1]) * 1.0 + ("multi" in request.param) * (X[:, 2] > 0)
    X[::7, 1] = np.nan
    return Boosting(8, {"objective": request.param, **OBJECTIVES[request.param]}).fit(X, y)


@given(X=MATRICES, layout=st.sampled_from([np.array, np.asfortranarray, np.flipud, np.float64]))
def test_predictions_are_those_of_xgboosts_python_package(booster, X, layout):
    own, X = xgboost.Booster({"nthread": 1}, model_file=bytearray(booster.content)), layout(X)
    for found, kind in ((booster.predict(X), "value"), (booster.margins(X), "margin")):
        expected = own.inplace_predict(X, predict_type=kind).astype(float)
        np.testing.assert_array_equal(found, expected, strict=True)


def test_no_rows_give_no_predictions(booster):
    assert len(booster.predict(np.empty((0, 4)))) == 0


@pytest.mark.parametrize("columns", [3, 5])
def test_other_columns_are_refused(booster, columns):
    with pytest.raises(ValueError, match="columns"):
        booster.margins(np.zeros((2, columns)))


def test_threads_that_share_a_booster_get_their_own_answers(booster):
    batches = [np.random.default_rng(rows).normal(size=(rows, 4)) for rows in range(1, 200)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(Booster(booster.content).margins, batches))
    for X, found in zip(batches, together, strict=True):
        np.testing.assert_array_equal(found, booster.margins(X))


def test_a_booster_that_has_been_used_can_go_to_another_process(booster):
    expected = booster.predict(np.eye(4))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(booster)).predict(np.eye(4)), expected)


def test_trees_that_xgboost_cannot_read_are_one_clear_error():
    with pytest.raises(InputError, match=r"^XGBoost cannot read .* train the model again\.$"):
        Booster(b"no trees").predict(np.eye(4))


def test_a_library_in_a_rare_place_is_found_by_the_python_package(monkeypatch):
    monkeypatch.setattr(libxgboost, "Path", lambda *parts: "/nowhere/libxgboost.so")
    assert libxgboost._open_library().XGBoosterPredictFromDense


def test_predicting_does_not_import_the_python_package(tmp_path):
    (tmp_path / "trees").write_bytes(Boosting(2).fit(np.eye(4), np.arange(4.0)).content)
    probe = (
        "import sys, numpy; from hierrun.models.boosting import Booster; "
        "Booster(open(sys.argv[1], 'rb').read()).predict(numpy.eye(4)); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", probe, tmp_path / "trees"], text=True)
    assert "xgboost" not in loaded.split()
