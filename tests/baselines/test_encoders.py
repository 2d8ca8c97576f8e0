import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr

from hierrun.baselines.encodings import encoders as text
from hierrun.errors import InputError
from tests import needs

NAMES = pd.Series(["door_v1", "crash_front", "door_v1", "roof_modal", "Door_v2", "zzz"])
FIRST_FOUR = np.arange(6) < 4


@pytest.fixture(scope="module")
def model():
    needs.module("sentence_transformers")
    return text.load_sentence_bert("all-MiniLM-L6-v2")


def nearest_learnt(vectors, row):
    return NAMES[np.linalg.norm(vectors[FIRST_FOUR] - vectors[row], axis=1).argmin()]


def test_labels_follow_the_alphabet_and_mark_new_texts():
    assert text.labels(NAMES, FIRST_FOUR).ravel().tolist() == [1, 0, 1, 2, -1, -1]


def test_one_hot_has_a_column_for_each_learnt_text():
    rows = text.one_hot(NAMES, FIRST_FOUR).tolist()
    assert rows == [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]]


def test_one_hot_keeps_the_commonest_of_many_texts():
    names = pd.Series([*map(str, range(900)), "usual", "usual"])
    columns = text.one_hot(names, np.ones(len(names), dtype=bool))
    assert columns.shape[1] == 500
    assert columns[-1].sum() == 1


def test_ngrams_put_a_new_name_near_its_series():
    assert nearest_learnt(text.ngrams(NAMES, FIRST_FOUR), 4) == "door_v1"


@pytest.mark.parametrize("name", text.PLAIN_ENCODINGS)
@given(learnt=st.lists(st.none() | st.text(max_size=8), min_size=1, max_size=6), new=st.text())
def test_any_text_is_encoded_and_tested_jobs_teach_nothing(name, learnt, new):
    train = np.arange(len(learnt) + 1) < len(learnt)
    one, other = (
        text.PLAIN_ENCODINGS[name](text.as_texts(pd.Series([*learnt, last])), train)
        for last in (new, "another name")
    )
    assert np.isfinite(one).all()
    np.testing.assert_allclose(one[train], other[train], atol=1e-5)


def test_correlations_are_pearsons_on_the_training_jobs():
    rng = np.random.default_rng(0)
    runtimes, train = rng.uniform(1, 100, 4000), np.arange(4000) < 2000
    noise = rng.normal(size=4000)
    columns = {
        "falling": noise * 30 - runtimes,
        "noise": noise,
        "constant": np.ones(4000),
        "only later": np.where(train, noise, runtimes),
    }
    encoded = {name: column[:, None] for name, column in columns.items()}
    encoded["wide"] = np.column_stack([noise, runtimes])
    expected = pearsonr(columns["falling"][train], runtimes[train]).statistic
    assert text.correlations(encoded, runtimes, train)["falling"] == pytest.approx(expected)
    assert text.correlated_fields(encoded, runtimes, train) == ["falling", "wide"]


def test_sentence_bert_embeds_each_distinct_text_once(model, monkeypatch):
    embedded, encode = [], model.encode
    monkeypatch.setattr(model, "encode", lambda t, **k: embedded.extend(t) or encode(t, **k))
    encoding = text.sentence_bert(model, NAMES, components=None)
    vectors = encoding(NAMES, FIRST_FOUR)
    assert sorted(embedded) == sorted(set(NAMES))
    assert vectors.shape == (6, 384)
    np.testing.assert_allclose(vectors[1], encode("crash_front"), atol=1e-5)


def test_sentence_bert_knows_meaning_without_shared_letters(model):
    names = pd.Series([*NAMES[:4], "head-on collision", ""])
    vectors = text.sentence_bert(model, names, text.COMPONENTS)(names, FIRST_FOUR)
    assert vectors.shape == (6, 2)
    assert nearest_learnt(vectors, 4) == "crash_front"


def test_a_model_loads_from_a_folder(model, tmp_path):
    model.save(str(tmp_path), create_model_card=False)
    copy = text.load_sentence_bert(str(tmp_path))
    np.testing.assert_allclose(copy.encode("door"), model.encode("door"), atol=1e-6)


@pytest.mark.parametrize("files", [{}, {"config.json": "{"}, {"modules.json": "[{}]"}])
def test_a_folder_without_a_model_is_refused(files, tmp_path):
    needs.module("sentence_transformers")
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="holds no Sentence-BERT model"):
        text.load_sentence_bert(str(tmp_path))
