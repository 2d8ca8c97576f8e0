"""Waits in a model's answers: from Python, and from predict, score and info."""

import json
import os
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from hierrun import load, train
from hierrun.answers.choices import AS_GIVEN, compare_choices
from hierrun.answers.clock import Clock
from hierrun.bundle.model import SiteModel
from hierrun.errors import InputError
from hierrun.files.export import write_table
from hierrun.predictor.wait.predictor import FIELDS
from tests.wait.helpers import crowded_history, finished_by, listing_at

HISTORY = crowded_history(500)
RUSH = HISTORY["submit_time"][HISTORY["wait_s"][400:].idxmax()]
LISTING = listing_at(HISTORY, RUSH)
JOB = {"user": "analyst_1", "queue": "wide", "cpus": 4, "walltime": "4h"}
WAITS = list(FIELDS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("waits")
    with pytest.warns(UserWarning, match="held at first|cancelled in the queue"):
        train(finished_by(HISTORY, RUSH).assign(wait_s=np.nan)).save(folder / "model")
    write_table(LISTING, folder / "queue.csv")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return load(folder / "model")


def answer(model, job=JOB, time=RUSH):
    return model.predict(job, time=time).iloc[0]


def width(found):
    return found["wait_high_s"] - found["wait_low_s"]


def test_a_listing_moves_the_wait_and_leaves_the_runtime_alone(model):
    busy, idle = (answer(model.with_queue(each, time=RUSH)) for each in (LISTING, LISTING[:0]))
    assert busy["predicted_wait_s"] > 600 > 60 > idle["predicted_wait_s"]
    assert pd.isna(busy["notes"])
    assert busy.drop([*WAITS, "notes"]).equals(answer(model).drop([*WAITS, "notes"]))


def test_a_missing_or_stale_listing_is_said_and_widens_the_range(model):
    idle, later = model.with_queue(LISTING[:0], time=RUSH), RUSH + timedelta(hours=1)
    missing, stale = answer(model), answer(idle, time=later)
    assert "no queue listing" in missing["notes"]
    assert "stale" in stale["notes"]
    assert min(width(missing), width(stale)) > 2 * width(answer(idle))
    busy = model.with_queue(LISTING, time=RUSH)
    assert width(answer(busy, time=later)) > width(answer(busy))


def test_a_listing_from_after_the_submission_is_not_used(model):
    found = answer(model.with_queue(LISTING, time=RUSH + timedelta(hours=1)))
    assert "later time" in found["notes"]
    assert found[WAITS].equals(answer(model)[WAITS])


def test_a_job_gets_the_same_answer_in_any_batch(model):
    listed = model.with_queue(LISTING, time=RUSH)
    others = [{}, {"cpus": 1, "submit_time": RUSH + timedelta(days=2)}, {"state": "running"}]
    together = listed.predict([*others, JOB], time=RUSH)[WAITS]
    alone = pd.concat([listed.predict(job, time=RUSH)[WAITS] for job in [*others, JOB]])
    np.testing.assert_array_equal(together, alone)
    assert together.isna().any(axis=1).tolist() == [False, False, True, False]


def test_the_front_of_the_queue_starts_before_its_back(model):
    found = model.with_queue(LISTING, time=RUSH).predict(LISTING, time=RUSH)
    queued = LISTING[LISTING["state"] == "queued"].sort_values("eligible_time").index
    assert found["predicted_wait_s"][queued[0]] < found["predicted_wait_s"][queued[-1]]


def test_a_hold_and_an_unknown_queue_are_said(model):
    notes = answer(model, JOB | {"state": "held", "queue": "gpu"})["notes"]
    assert "counts from its release" in notes
    assert "No past job was in this queue" in notes


def test_choices_are_the_same_work_with_requests_that_the_queues_have_run(model, folder):
    listed = SiteModel.load(folder / "model").with_listing(LISTING, RUSH, RUSH)
    choices = compare_choices(listed, JOB, user=None, at=RUSH)
    given = choices[choices["change"] == AS_GIVEN].iloc[0]
    assert given[WAITS].tolist() == answer(model.with_queue(LISTING, time=RUSH))[WAITS].tolist()
    assert set(choices["change"]) == {AS_GIVEN, "queue", "cores", "walltime"}
    assert choices["results_by_s"].is_monotonic_increasing
    assert set(choices["cpus"]) == {4, 8}
    ratios = choices["predicted_runtime_s"] / given["predicted_runtime_s"]
    assert (ratios[choices["cpus"] == 4] == 1).all()
    assert ratios.between(0.499, 1).all()
    assert "queue" not in set(compare_choices(listed, JOB | {"cpus": 64}, at=RUSH)["change"])
    assert len(compare_choices(listed, {}, at=RUSH)) > 2


def test_a_history_without_waits_gives_runtime_alone_and_says_why(tmp_path):
    model = train(HISTORY[["runtime_s"]][:40])
    found = answer(model.with_queue(LISTING), {})
    assert "Runtime only: the history has no queue waits" in found["notes"]
    assert not set(WAITS) & set(found.index)
    model.save(tmp_path / "model")
    with pytest.raises(InputError, match="no queue waits"):
        compare_choices(SiteModel.load(tmp_path / "model"), {})


@pytest.mark.parametrize(
    ("hours", "words"),
    [(1.01, "16:05"), (9, "tomorrow 00:00"), (48, "Sunday 14:00"), (24 * 7, "31 Oct 14:00")],
)
def test_the_clock_names_the_day_and_follows_the_end_of_summer_time(hours, words):
    clock = Clock(datetime(2025, 10, 24, 13, tzinfo=UTC), ZoneInfo("Europe/Rome"))
    assert clock.after(hours * 3600) == words


def test_predict_says_when_the_results_arrive(hierrun, folder, model):
    job = [word for name, value in JOB.items() for word in ("--set", f"{name}={value}")]
    asked = ["predict", "--model", folder / "model", *job, "--queue", folder / "queue.csv"]
    asked += ["--time", RUSH.isoformat(), "--timezone", "Asia/Tokyo", "--compare"]
    expected = answer(model.with_queue(LISTING, time=RUSH))
    text = hierrun(*asked).out
    clock = Clock(RUSH, ZoneInfo("Asia/Tokyo"))
    likely, latest = map(clock.after, expected[["results_by_s", "results_by_high_s"]])
    assert f"results by {likely}, at the latest {latest}" in text
    assert "narrow" in text
    document = json.loads(hierrun(*asked, "--json").out)
    assert [document[name] for name in WAITS] == expected[WAITS].tolist()
    assert AS_GIVEN in [choice["change"] for choice in document["choices"]]


def test_a_listing_without_a_clock_is_as_old_as_its_file(hierrun, folder, tmp_path):
    path = tmp_path / "queue.csv"
    path.write_text("job_id,state,cpus\n1,running,8\n2,queued,4\n")
    asked = "predict", "--model", folder / "model", "--queue", path
    assert "queue listing" not in hierrun(*asked).out
    os.utime(path, (0, path.stat().st_mtime - 3600))
    assert "listing is stale" in hierrun(*asked).out


def test_score_uses_its_listing_as_the_queue(hierrun, folder, model):
    asked = "score", folder / "queue.csv", "--model", folder / "model"
    rows = pd.DataFrame(json.loads(hierrun(*asked, "--time", RUSH.isoformat(), "--json").out))
    expected = model.with_queue(LISTING, time=RUSH).predict(LISTING, time=RUSH)
    np.testing.assert_array_equal(rows[WAITS], expected[WAITS])
    today = hierrun(*asked)
    assert "results by" in today.out
    assert "listing is stale" in today.err


def test_info_reports_the_wait_model(hierrun, folder):
    waits = json.loads(hierrun("info", folder / "model", "--json").out)["waits"]
    assert waits["queues"] == ["narrow", "wide"]
    assert waits["scores"]["macro_f1"] > waits["scores"]["peers"]["recent_waits"]["macro_f1"]
    assert "wait plus runtime" in hierrun("info", folder / "model").out
