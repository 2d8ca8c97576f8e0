"""An answer's JSON, and its sentences for numbers that are set by hand."""

import bisect
import json
import re
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from hierrun import display
from hierrun.answers import sentences
from hierrun.answers.answer import Answer
from hierrun.answers.clock import Clock
from hierrun.files.values import parse_duration

EDGES = [480, 960, 1800]
CLOCK = Clock(datetime(2025, 3, 25, 14, tzinfo=UTC), UTC)
# As the first release's server sends it.
OLD_REPLY = {
    "predicted_class": 1,
    "class_name": "8 to 16 min",
    "edges_s": "480,960,1800",
    **{f"p_class_{k}": chance for k, chance in enumerate([0.1, 0.78, 0.1, 0.02])},
    "predicted_runtime_s": 700,
    "runtime_low_s": 420,
    "runtime_high_s": 1260,
    "recommended_walltime_s": 1500,
    "recommended_memory_bytes": None,
    "p_hit_limit": 0.01,
    "p_hit_advised_limit": 0.02,
    "remaining_s": None,
    "predicted_wait_s": 1200,
    "predicted_total_s": 5900,
    "total_high_s": 11_400,
    "model": "pooled",
    "sample": False,
    "notes": None,
    "summary": "Old words.",
}


def answer(chances=(0, 0, 0, 1), seconds=700, **others):
    times = {
        "time_to_finish_s": seconds,
        "time_to_finish_low_s": seconds / 2,
        "time_to_finish_high_s": seconds * 2,
    }
    own = {"p_finish_class": chances, "basis": "deck", "recommended_walltime_s": 60 * 3000}
    return Answer.from_json(OLD_REPLY).model_copy(update=times | own | others)


def whole(found):
    parts = found.headline(), sentences.details(found), sentences.schedule(found, CLOCK)
    return " ".join((*parts, sentences.basis(found)))


def test_the_json_has_each_of_the_models_columns_and_reads_back(site_model):
    columns = site_model.answer(site_model.facts_of([{}]), user="new", at=None, risk=0.1)
    fields = Answer.of(columns).to_json()
    assert fields.keys() == columns.keys() - {"p_finish_class"}
    assert "This user is new" in fields["notes"]
    assert Answer.from_json(json.loads(json.dumps(fields))).to_json() == fields


def test_the_headline_names_the_classes_of_the_time_to_finish():
    advice = {"recommended_walltime_s": 1500, "recommended_memory_bytes": 11.2 * 2**30}
    found = answer([0.1, 0.78, 0.1, 0.02], p_class=[1, 0, 0, 0], **advice)
    assert found.headline() == "Most likely 8 to 16 min (78%). Ask for 25 min and 12 GB."
    with_disk = found.model_copy(update={"recommended_disk_bytes": 40 * 2**30})
    assert with_disk.headline().endswith("Ask for 25 min, 12 GB and 40 GB of scratch.")


def test_two_close_classes_are_both_named():
    headline = answer([0.05, 0.48, 0.42, 0.05], 900).headline()
    assert headline.startswith("Most likely 8 to 16 min (48%), or 16 to 30 min (42%).")


def test_an_open_ended_class_gives_way_to_the_time():
    assert answer(seconds=9720).headline().startswith("Most likely about 2.7 h.")


def test_a_doubtful_walltime_is_only_a_floor():
    doubtful = answer(seconds=6000, recommended_walltime_s=7200, p_hit_advised_limit=0.4)
    assert "Ask for at least 2 h" in doubtful.headline()


@given(st.lists(st.floats(0.01, 1), min_size=4, max_size=4), st.floats(1, 5000))
def test_the_headline_has_the_expected_time_or_its_class(weights, seconds):
    headline = answer([weight / sum(weights) for weight in weights], seconds).headline()
    own_class = display.class_names(EDGES)[bisect.bisect_left(EDGES, seconds)]
    assert own_class in headline or f"about {display.duration(seconds)}" in headline


@given(st.integers(1, 20_000), st.floats(0.9, 1))
def test_rounding_never_makes_the_advice_look_shorter_than_the_expected_time(minutes, share):
    found = answer(seconds=60 * minutes * share, recommended_walltime_s=60 * minutes)
    said = re.fullmatch(r"Most likely about (.*)\. Ask for (.*)\.", found.headline())
    expected, advised = (parse_duration(each.replace(",", "")) for each in said.groups())
    assert expected <= advised


def test_a_version_1_bundles_short_advice_is_overruled_openly():
    text = whole(answer(seconds=6720, recommended_walltime_s=5400, p_hit_advised_limit=0.6))
    assert text.startswith("Most likely about 112 min. Ask for 3 h 44 min.")
    assert "own advice, 1 h 30 min, would probably cut it short" in text


def test_a_chain_of_restarts_is_told_so_and_not_asked_for_more():
    chain = {"limit_outlook": "restarts", "results_by_s": None, "p_hit_advised_limit": 0.9}
    text = whole(answer(seconds=86_500, recommended_walltime_s=86_400, **chain))
    assert text.startswith("It may well run to its limit")
    assert "If it restarts from a checkpoint, ask for 24 h. If it is meant to finish" in text
    assert "results by" not in text


def test_a_limit_that_is_not_enforced_kills_nothing():
    text = whole(answer(limit_outlook=None, p_hit_limit=0.9))
    assert "outlasting the request is 90%" in text
    assert "limit" not in text


def test_an_older_servers_answer_is_understood():
    assert whole(Answer.from_json(OLD_REPLY)).strip() == (
        "Most likely 8 to 16 min (78%). Ask for 25 min. Expect about 12 min. "
        "Nine in ten jobs like this need 7 to 21 min. "
        "The chance of hitting the requested limit is 1%. "
        "Starts in about 20 min; results by 15:40, at the latest 17:10."
    )
    assert whole(Answer.from_json(OLD_REPLY | {"p_hit_limit": 0.9})).strip() == (
        "It will probably be killed at its limit. Ask for 25 min. "
        "The chance of hitting the requested limit is 90%. Starts in about 20 min."
    )
