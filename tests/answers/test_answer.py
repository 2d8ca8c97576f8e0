import bisect
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun import display
from hierrun.answers.answer import Answer

EDGES = [480, 960, 1800]


@pytest.fixture(scope="module")
def answer(site_model):
    real = Answer.of(site_model.answer(site_model.facts_of([{}]), user=None, at=None, risk=0.1))

    def make(chances, seconds, **others):
        own = {"edges_s": "480,960,1800", "predicted_runtime_s": seconds, "p_hit_advised_limit": 0}
        return real.model_copy(update={"p_class": chances, **own, **others})

    return make


def test_the_json_has_each_of_the_models_columns_and_reads_back(site_model):
    columns = site_model.answer(site_model.facts_of([{}]), user="new", at=None, risk=0.1)
    fields = Answer.of(columns).to_json()
    assert fields.keys() == columns.keys() - {"p_finish_class"}
    assert "This user is new" in fields["notes"]
    assert Answer.from_json(json.loads(json.dumps(fields))).to_json() == fields


def test_the_headline(answer):
    advice = {"recommended_walltime_s": 1500, "recommended_memory_bytes": 11.2 * 2**30}
    headline = answer([0.1, 0.78, 0.1, 0.02], 700, **advice).headline()
    assert headline == "Most likely 8 to 16 min (78%). Ask for 25 min and 12 GB."


def test_two_close_classes_are_both_named(answer):
    headline = answer([0.05, 0.48, 0.42, 0.05], 900).headline()
    assert headline.startswith("Most likely 8 to 16 min (48%), or 16 to 30 min (42%).")


def test_a_doubtful_walltime_is_only_a_floor(answer):
    doubtful = answer([0, 0, 0, 1], 7000, recommended_walltime_s=7200, p_hit_advised_limit=0.4)
    assert "Ask for at least 2 h" in doubtful.headline()


@given(st.lists(st.floats(0.01, 1), min_size=4, max_size=4), st.floats(1, 5000))
def test_the_expected_time_is_always_in_a_named_class(answer, weights, seconds):
    headline = answer([weight / sum(weights) for weight in weights], seconds).headline()
    assert display.class_names(EDGES)[bisect.bisect_left(EDGES, seconds)] in headline
