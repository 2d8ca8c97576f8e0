"""A bundle answers as it did when it was trained, however the predictor has changed since."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hierrun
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
    with np.load(Path(PINNED, f"{name}-features.npz")) as pinned:
        for booster, rows in pinned.items():
            gaps = [np.abs(now[booster] - row).max(axis=1).min() for row in rows]
            assert max(gaps) < 1e-3, booster
