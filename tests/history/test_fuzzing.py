"""Damaged input is read, or refused with one InputError, and loses no job without a word."""

import functools
import io
import re
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.files.export import table_bytes
from hierrun.jobs.table import COLUMNS, STATES
from tests.history.helpers import read
from tests.history.seeds import PACKED, TEXTS, zipped

pytestmark = pytest.mark.filterwarnings("error")

# A reading takes a twentieth of a second, so nothing is shrunk and each format has a share.
SHARE = settings(max_examples=settings().max_examples // 15, phases=[Phase.generate])
VALUES = [
    *("", "0", "-1", "-5", "0.5", "1,5", "1.500", "1e30", "1e308", "1e999", "nan", "inf", "²", "٣"),
    *("9" * 12, "9" * 19, "9" * 400, "4294967294", "null", "true", "[]", "{}", '"x"', "[[1]]"),
    *("0001-01-01 00:00", "9999-12-31T23:59:59", "2025-02-30 00:00:00", "1:30", "99:99:99"),
    *("\\ud800", "é", "\0", " ", "+", "--", "1_[9-4]"),
]
MARKS = [*"\n\r\t\"'|,;:-.[]{}()=#\\/ \0\x85\u2028"]
NOISE = st.sampled_from([text.encode() for text in (*MARKS, *VALUES)]) | st.binary(max_size=3)
OPTIONS = st.fixed_dictionaries(
    {}, optional={"keep_bad_rows": st.just(True), "timezone": st.just("Europe/Rome")}
)
VALUE = re.compile(rb"(?<![A-Za-z_])\d[\w.]*|(?<=[=|,;>])\w[\w:.-]*|(?<=: )(\"\w*\"|\[[^\[\]]*\])")
SWF_RECORD_IN_COMMENT = re.compile(rb"[;#].* 7 8 9 ")


@st.composite
def damaged(draw, data):
    """Most edits put an odd value in a sound one's place, which leaves the format recognisable."""
    random = draw(st.randoms(use_true_random=True))
    for _ in range(random.randint(1, 4)):
        if random.random() < 0.6 and (values := list(VALUE.finditer(data))):
            (start, end), new = random.choice(values).span(), random.choice(VALUES).encode()
        else:
            breaks = [found.start() for found in re.finditer(b"\n", data)]
            start = random.choice(breaks if breaks and random.random() < 0.2 else range(len(data)))
            end, new = start + random.randint(0, 4), draw(NOISE)
        data = data[:start] + new + data[end:]
    return data


def read_or_refused(data, options):
    note(repr(data))
    try:
        reading = read(data, **options)
    except InputError as refusal:
        assert "file0" in str(refusal)  # noqa: PT017
        return None
    jobs = reading.jobs
    assert {name: str(jobs[name].dtype) for name in COLUMNS} == COLUMNS
    assert set(jobs["state"].dropna()) <= set(STATES)
    numbers = jobs[[name for name, kind in COLUMNS.items() if kind == "float64"]].fillna(0)
    assert options.get("keep_bad_rows") or ((numbers >= 0) & (numbers < 1e300)).all(axis=None)
    assert reading.summary()
    assert table_bytes(jobs, "csv")
    return reading


@functools.cache
def sound_reading(data):
    return read(data)


def assert_accounted_for(seed, data, options):
    sound, reading = sound_reading(seed), read_or_refused(data, options)
    records = sound.jobs["job_id"].str.replace("_.*", "", regex=True).nunique()  # An array is one.
    records -= len(SWF_RECORD_IN_COMMENT.findall(data))
    if reading and len(reading.jobs) < records and not options.get("keep_bad_rows"):
        said = reading.report
        is_assumed = said.assumed.keys() - sound.report.assumed.keys()
        assert said.skipped or is_assumed or said.left_out - sound.report.left_out


@pytest.mark.parametrize("name", TEXTS | PACKED)
@SHARE
@given(st.data(), OPTIONS)
def test_a_damaged_file(name, data, options):
    seed = (TEXTS | PACKED)[name]
    assert_accounted_for(seed, data.draw(damaged(seed)), options)


@SHARE
@given(st.data(), OPTIONS)
def test_a_workbook_with_a_damaged_sheet(data, options):
    with zipfile.ZipFile(io.BytesIO(PACKED["Excel"])) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    read_or_refused(zipped(parts | {sheet: data.draw(damaged(parts[sheet]))}), options)


COLUMNS_OF_ANY_TYPE = [
    pa.array([1, 2**62, None]),
    pa.array([0, 5, 2**64 - 1], pa.uint64()),
    pa.array([1.5, float("inf"), -1]),
    pa.array([1e308, 60, 1700000000]),
    pa.array([True, False, None]),
    pa.array([True, False, True]),
    pa.array(["00:01:00", " ", "COMPLETED"]),
    pa.array(["1", "2", "2"]).dictionary_encode(),
    pa.array([b"1", b"2", None]),
    pa.array([0, 1700000000, None], pa.timestamp("s")),
    pa.array([1, 2**60, None], pa.timestamp("ns", "Asia/Tokyo")),
    pa.array([-5, 60, None], pa.duration("s")),
    pa.array([0, 20_000, None], pa.date32()),
    pa.array([0, 3600, None], pa.time32("s")),
    pa.array([1, 2, None], pa.decimal128(9, 2)),
    pa.array([[1], [], None]),
    pa.array([{"a": 1}, None, None]),
    pa.nulls(3),
]
HEADINGS = [
    *("job_id", "name", "solver", "state", "censored", "start", "end", "submit", "wait", "cpus"),
    *("Runtime (min)", "Walltime", "memory_gb", "Nodes", "elements", "analysis", "note", ""),
]
SLURM_HEADINGS = [
    *("Elapsed", "ElapsedRaw", "Timelimit", "State", "Start", "End", "NCPUS", "ReqMem", "MaxRSS"),
    *("NodeList", "Reason", "AllocTRES", "TRESUsageInTot", "User"),
]


@pytest.mark.parametrize(
    ("first", "others"), [(["runtime_s"], HEADINGS), (["JobID", "NNodes"], SLURM_HEADINGS)]
)
@SHARE
@given(st.randoms(use_true_random=True), OPTIONS)
def test_parquet_columns_of_any_type(first, others, random, options):
    names = [*first, *random.choices(others, k=4)]
    columns = [pa.array([1, 2, 3])] * len(first) + random.choices(COLUMNS_OF_ANY_TYPE, k=4)
    note(repr(table := pa.table(columns, names)))
    pq.write_table(table, file := io.BytesIO())
    read_or_refused(file.getvalue(), options)
