import json
import os
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.files.export import table_bytes, write_table
from hierrun.history import read_history, submissions
from hierrun.submission.record import write_record
from hierrun.submission.scorecard import scorecard
from tests.history.helpers import read, values, warned

STORED = Path(__file__).parents[1] / "stored" / "submission-v1.json"
RECORD = json.loads(STORED.read_text(encoding="utf-8"))


def accounting(job_id="41", user="ada", submit="2025-03-25T14:30:01Z"):
    return (
        f"job_id,user,submit_time,runtime_s,cpus,state\n{job_id},{user},{submit},90,8,completed\n"
    )


def changed(**changes):
    return json.dumps(RECORD | changes)


def test_version_1_still_opens():
    columns = ("solver", "dofs", "analysis", "nlgeom", "predicted_runtime_s", "edges_s", "cpus")
    expected = ("abaqus", 3600, "static", 0, 200, "60,300", 8)
    assert values(read(accounting(), STORED), *columns) == [expected]


def test_what_is_written_is_read(tmp_path):
    path = write_record(tmp_path, "41.head", RECORD["job"], RECORD["prediction"])
    record = submissions.read(path.read_bytes(), "")
    assert (record.job, record.prediction) == (RECORD["job"], RECORD["prediction"])
    assert record.format_version == submissions.FORMAT_VERSION
    demonstration = write_record(tmp_path, "41", {}, {"sample": True})
    assert json.loads(demonstration.read_text())["prediction"] is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_record_may_have_been_saved_again(encoding):
    text = STORED.read_text(encoding="utf-8").replace("\n", "\r\n")
    assert values(read(accounting(), text.encode(encoding)), "dofs") == [3600]


@pytest.mark.parametrize("job_id", ["41_3", "41.head", "41[3].head", "41[3]", "41+0"])
def test_tasks_and_long_ids_find_their_record(job_id):
    assert values(read(accounting(job_id), STORED), "dofs") == [3600]


@pytest.mark.parametrize(
    "other",
    [{"job_id": "410"}, {"job_id": "41+1"}, {"user": "bob"}, {"submit": "2024-03-25T14:30:00Z"}],
)
def test_another_job_does_not_get_it(other):
    reading = read(accounting(**other), STORED)
    assert (len(reading.jobs), "dofs" in reading.jobs) == (1, False)
    assert "submission records without a job 1" in "".join(reading.summary())


def test_a_record_cannot_rewrite_the_accounting():
    claims = {"runtime_s": 1, "wait_s": 5, "state": "failed", "dofs": "many", "elements": 9}
    reading = read(accounting(), changed(job=claims, prediction=claims))
    assert values(reading, "runtime_s", "wait_s", "state", "elements") == [
        (90, None, "completed", 9)
    ]
    assert values(reading, "dofs") == [None]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_joined_table_is_a_history_too(suffix, tmp_path):
    jobs, table = read(accounting(), STORED).jobs, tmp_path / f"jobs{suffix}"
    write_table(jobs, table)
    for again in (read(table), read(table, accounting(), STORED)):
        pd.testing.assert_frame_equal(again.jobs, jobs)


def test_no_file_in_the_shared_folder_stops_or_poisons_the_reading(tmp_path):
    inbox = tmp_path / "records"
    inbox.mkdir()
    inbox.chmod(0o1733)
    assert len(read(accounting(), inbox).jobs) == 1
    contents = {
        "good.submission.json": changed(),
        "newer.submission.json": changed(format_version=2),
        "cut.submission.json": changed()[:200],
        "huge.submission.json": changed(padding="x" * 2**18),
        "planted.csv": accounting("99"),
    }
    for name, text in contents.items():
        (inbox / name).write_text(text)
    (inbox / "link.submission.json").symlink_to("x" * 300)
    os.mkfifo(inbox / "pipe.submission.json")
    reading = read(accounting(), inbox)
    assert values(reading, "job_id", "dofs") == [("41", 3600)]
    assert all(word in warned(reading) for word in ("Upgrade", "damaged", "at most", "planted"))


def test_nothing_planted_is_read_before_the_first_record_either(tmp_path):
    (tmp_path / "planted.csv").write_text(accounting("99"))
    tmp_path.chmod(0o1733)
    assert values(read(accounting(), tmp_path), "job_id") == ["41"]
    tmp_path.chmod(0o1777)  # Scratch space.
    assert values(read(tmp_path), "job_id") == ["99"]


def test_each_task_gets_its_own_arrays_record():
    rows = [accounting(job_id).splitlines()[1] for job_id in ("42_1", "7", "41_1", "42_2")]
    later = changed(job_id="42", job={"dofs": 5})
    reading = read("\n".join([accounting("41_2").strip(), *rows, ""]), later, STORED)
    assert values(reading, "dofs") == [3600, 5, None, 3600, 5]


def test_records_may_lie_in_any_folder(tmp_path):
    (tmp_path / "jobs.csv").write_text(accounting())
    (tmp_path / "a.json").write_text(changed())
    assert read_history([tmp_path]).jobs["dofs"].tolist() == [3600]


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 700), st.integers(0, 12), st.binary(max_size=6))
def test_a_mutated_record_is_read_or_refused(at, length, inserted):
    data = STORED.read_bytes()
    try:
        reading = read(accounting(), data[:at] + inserted + data[at + length :])
    except InputError:
        return
    assert values(reading, "runtime_s")[0] == 90


NAMES = st.sampled_from([*RECORD["job"], *submissions.PREDICTION_COLUMNS, "command", "runtime_s"])
VALUES = st.sampled_from([0, -1, 1e308, 10**17, "", "nan", "1e999", "60,", "\0", "5", None])
# JSON has no NaN or infinity, so a record with one is damaged.
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
FIELDS = st.dictionaries(NAMES, VALUES | NUMBERS | st.booleans() | st.text(), max_size=4)
TIMES = st.sampled_from(
    [RECORD["submit_time"]] * 4 + ["0001-01-01T00:00+23:00", "9999-12-31T23:59Z"]
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=settings().max_examples // 10)
@given(FIELDS, FIELDS, TIMES)
@example({"mesh_nodes": -2, "nlgeom": 5}, {}, RECORD["submit_time"])
@example({"mesh_nodes": -0.0, "dofs": 1e308}, {}, RECORD["submit_time"])
def test_whatever_a_record_claims_the_nightly_run_goes_on(job, prediction, time):
    job, prediction = RECORD["job"] | job, RECORD["prediction"] | prediction
    history = accounting().replace("state", "state,end_time").rstrip() + ",2025-03-25T15:00Z\n"
    jobs = read(history, changed(job=job, prediction=prediction, submit_time=time)).jobs
    assert values(read(table_bytes(jobs, ".parquet")), "job_id", "runtime_s") == [("41", 90)]
    with suppress(InputError):  # The record may hold no prediction, or be another job's.
        assert scorecard(jobs, 1).table().rows[0][2] == "1"
