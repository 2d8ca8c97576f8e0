import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.readers import read_history, submissions
from hierrun.storage.tables import write_table
from hierrun.submission.record import write_record
from tests.readers.helpers import read, values, warned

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
    reading = read(accounting(), inbox)
    assert values(reading, "job_id", "dofs") == [("41", 3600)]
    assert all(word in warned(reading) for word in ("Upgrade", "damaged", "at most", "planted"))


def test_records_may_lie_in_any_folder(tmp_path):
    (tmp_path / "jobs.csv").write_text(accounting())
    (tmp_path / "a.json").write_text(changed())
    assert read_history([tmp_path]).jobs["dofs"].tolist() == [3600]


@given(st.integers(0, 700), st.integers(0, 12), st.binary(max_size=6))
def test_a_mutated_record_is_read_or_refused(at, length, inserted):
    data = STORED.read_bytes()
    try:
        reading = read(accounting(), data[:at] + inserted + data[at + length :])
    except InputError:
        return
    assert values(reading, "runtime_s")[0] == 90
