"""Folders, archives, limits, merging and telling the solver."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.files.limits import MAX_LINE_BYTES
from hierrun.jobs.frames import conform
from hierrun.jobs.recognise import solver_in
from hierrun.jobs.recognise_table import recognise_solvers
from tests.history.helpers import SOLVERS, pbs_record, read, values, warned

HEADER = "JobID|Submit|Start|Elapsed|State\n"
WAITING = "1|2025-01-01T08:00:00|Unknown|00:00:00|PENDING\n"
RUNNING = "1|2025-01-01T08:00:00|2025-01-01T09:00:00|00:05:00|RUNNING\n"
DONE = "1|2025-01-01T08:00:00|2025-01-01T09:00:00|00:20:00|COMPLETED\n"


@pytest.mark.parametrize("rows", [(WAITING, RUNNING, DONE), (DONE, WAITING, DONE, RUNNING)])
def test_a_jobs_end_replaces_its_earlier_records(rows):
    for files in ([HEADER + row for row in rows], [HEADER + "".join(rows)]):
        assert values(read(*files), "state", "runtime_s") == [("completed", 1200)]


def test_exports_with_different_columns_add_up():
    other = "JobID|Start|JobName|State\n1|2025-01-01T09:00:00|hood|COMPLETED\n"
    assert values(read(HEADER + DONE, other), "name", "wait_s") == [("hood", 3600)]


def test_one_id_on_two_clusters_is_two_jobs():
    assert len(read("JobID|Cluster|Elapsed\n1|a|01:00\n1|b|01:00\n1|a|01:00\n").jobs) == 2


def test_an_id_that_array_tasks_share_merges_nothing():
    text = "job_id,start,runtime_s\n" + "".join(f"1,2025-01-01 08:00,{s}\n" for s in (5, 6, 6))
    assert values(read(text, text), "runtime_s") == [5, 6, 6]


def test_rows_without_ids_merge_only_across_files():
    first, second = "cpus,runtime_s\n1,5\n1,5\n", "cpus,runtime_s\n1,5\n2,5\n"
    assert values(read(first, second), "cpus") == [1, 1, 2]


def test_a_folder_of_daily_files(tmp_path):
    (tmp_path / "20231114").write_text(pbs_record(job="1.srv"))
    (tmp_path / "20231115.gz").write_bytes(gzip.compress(pbs_record(job="2.srv").encode()))
    (tmp_path / "README").write_text("Copied from the server.")
    reading = read(tmp_path)
    assert values(reading, "job_id") == ["1.srv", "2.srv"]
    assert "README: it is no job history" in warned(reading)


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("logs/day", data)
    return file.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("./day")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped, tarred])
def test_compressed(pack):
    packed = pack(pbs_record().encode())
    assert values(read(packed), "job_id") == ["1.srv"]
    with pytest.raises(InputError, match="damaged or cut short"):
        read(packed[:-30])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (lambda: b"", "empty"),
        (lambda: pd.DataFrame({"end": [2**62]}, dtype="M8[us]").to_parquet(), "damaged"),
        (lambda: bytes(range(256)) + bytes(99), "not text"),
        (lambda: b"name,price\nbolt,3\n", "no column gives a runtime"),
        (lambda: b"runtime_s\n" + b"1" * (MAX_LINE_BYTES + 1), "line 2 is longer than the limit"),
        (lambda: gzip.compress(b"1\n" * 2**25, 6), "once decompressed"),
        (lambda: zipped(b"1\n" * 2**25), "once decompressed"),
        (lambda: b"runtime_s" + b",a" * 3000, "columns, the limit"),
        (lambda: b'[{"a":' * 100_000, "nested too deeply"),
    ],
)
def test_refusals(content, reason):
    with pytest.raises(InputError, match=reason):
        read(content())


def test_a_tree_of_runs_joins_the_schedulers_records(public_data, tmp_path):
    shutil.copytree(public_data / "decks/abaqus/contact_static", tmp_path / "run")
    (tmp_path / "run/slurm-41.out").touch()
    reading = read(tmp_path, "JobID|User|Elapsed\n41|eva|01:00:00\n")
    assert values(reading, "user", "solver", "runtime_s") == [("eva", "abaqus", 3600)]
    assert values(reading, "elements")[0] > 0


@pytest.mark.parametrize(
    ("job", "solver"),
    [
        ({"application": "RADIOSS", "name": "nastran_x"}, "radioss"),
        ({"command": "/home/abaqus/bin/nastran a.bdf"}, "nastran"),
        ({"command": "abaqus job=from_nastran"}, "abaqus"),
        ({"name": "biw_sol103"}, "nastran"),
        ({"name": "console103"}, None),
        ({"name": "madams"}, None),
        ({"deck": "/a/b.FEM"}, "optistruct"),
        ({"solver": "Pamcrash", "name": "abaqus"}, "pamcrash"),
    ],
)
def test_the_solver_is_told(job, solver):
    found = recognise_solvers(conform(pd.DataFrame([job])), SOLVERS)
    assert found.fillna("").tolist() == [solver or ""]


WORDS = st.sampled_from(["abq", "Adams", "sol", "101", "_", " ", "/", "x", "nastran", "é", "2024"])


@given(st.lists(st.lists(WORDS, min_size=1, max_size=6).map("".join), min_size=1))
def test_arrow_and_python_tell_the_same_solver(texts):
    for field in ("name", "command"):
        found = recognise_solvers(conform(pd.DataFrame({field: texts})), SOLVERS).fillna("")
        assert found.tolist() == [solver_in(field, text, SOLVERS) or "" for text in texts]
