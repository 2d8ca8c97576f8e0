"""A bundle answers as it did when it was trained, however the predictor has changed since."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import hierrun
from hierrun.bundle import version1
from hierrun.features.encoder import Encoder
from tests.histories import site_history
from tests.promises.pinning import PINNED, answers, feature_matrices

BUNDLES = sorted(path.stem for path in PINNED.glob("*.hierrun"))


def asked(name):
    model = hierrun.load(PINNED / f"{name}.hierrun")
    return model, pd.read_parquet(PINNED / f"{name}-questions.parquet")


def moved_answers(name):
    """The fields in which any answer is more than 0.1% from the pinned one."""
    pinned, now = pd.read_parquet(PINNED / f"{name}-answers.parquet"), answers(*asked(name))
    numbers = pinned.select_dtypes("number").astype(float)
    close = np.isclose(now[numbers.columns].astype(float), numbers, 1e-3, 1e-6, equal_nan=True)
    texts = [name for name in ("model", "edges_s") if list(now[name]) != list(pinned[name])]
    return [*numbers.columns[~close.all(axis=0)], *texts]


@pytest.mark.parametrize("name", BUNDLES)
def test_the_answers_stay(name):
    assert moved_answers(name) == []


@pytest.mark.parametrize("name", BUNDLES)
def test_each_booster_gets_the_features_that_it_got(name):
    now = feature_matrices(*asked(name))
    with np.load(PINNED / f"{name}-features.npz") as pinned:
        for booster, rows in pinned.items():
            gaps = [np.abs(now[booster] - row).max(axis=1).min() for row in rows]
            assert max(gaps) < 1e-3, booster


def test_a_model_with_one_more_feature_answers_beside_the_pinned_ones(tmp_path):
    plain = Encoder.evidence

    def with_parity(encoder, jobs, past):
        evidence = plain(encoder, jobs, past)
        parity = jobs["submit_time"] % 2
        return replace(evidence, context={"parity": parity, **evidence.context})

    jobs = site_history(150)[["submit_time", "runtime_s"]]
    jobs["runtime_s"] = np.where(jobs["submit_time"].dt.second % 2 == 1, 900, 30)
    asked_about = [{"submit_time": f"2025-01-12T12:00:0{second}"} for second in (1, 2)]
    with mock.patch.object(Encoder, "evidence", with_parity):
        hierrun.train(jobs).save(tmp_path / "new")
        odd, even = hierrun.load(tmp_path / "new").predict(asked_about)["predicted_runtime_s"]
        assert odd > 5 * even
        assert [field for name in BUNDLES for field in moved_answers(name)] == []
    with pytest.raises(hierrun.InputError, match=r"feature 'parity'.*Upgrade"):
        hierrun.load(tmp_path / "new").predict(asked_about)


def test_a_change_to_a_weight_that_they_rely_on_is_noticed(monkeypatch):
    monkeypatch.setitem(version1._TUNING["other_label"], "name", 0.4)
    monkeypatch.setitem(version1._WAIT_TUNING, "other_queue", 1.0)
    assert {"predicted_runtime_s", "wait_high_s"} <= set(moved_answers("accounting-v1"))


@pytest.mark.parametrize("name", BUNDLES)
def test_saved_again_it_answers_the_same(name, tmp_path):
    model, questions = asked(name)
    model.save(tmp_path / "again")
    again = hierrun.load(tmp_path / "again")
    pd.testing.assert_frame_equal(again.predict(questions), model.predict(questions))
