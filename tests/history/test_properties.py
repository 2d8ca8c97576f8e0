"""Fuzzing, and that reading what was written changes nothing."""

import contextlib
import math

import pandas as pd
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.files.export import table_bytes
from hierrun.files.values import parse_duration, parse_size, parse_time
from hierrun.jobs.table import COLUMNS, STATES
from tests.history.helpers import SAMPLES, gridengine_record, lsf_record, pbs_record, read, utc

TABLE = pd.DataFrame({"job": [1, 2], "runtime_s": [1.5, 2], "end": [utc("2025-01-01")] * 2})
VALID = [
    *(path.read_bytes() for path in sorted(SAMPLES.iterdir())),
    *(table_bytes(TABLE, suffix) for suffix in ("json", "jsonl", "xlsx", "parquet")),
    *map(
        str.encode,
        [
            "JobID|JobName|Start|Elapsed|State|ReqMem|MaxRSS\n1_[1-2]|a|Unknown|00:00|PENDING|1Gn|\n"
            "2|b|2024-10-27T02:30:00|1-00:00:01|TIMEOUT|2G|\n2.0|c|None|00:01|FAILED||5K\n",
            "JobID    Elapsed\n----- ----------\n1       00:01:00\n",
            'Job;Start;End;Runtime;Elements\n"a";25/03/25 8:00;25/03/25 9:00;1,5 h;1.500\n',
            '{"jobs":[{"job_id":1,"state":{"current":["FAILED"]},"time":{"elapsed":4,"limit":2}}]}',
            '{"pbs_version":"1","Jobs":{"1":{"job_state":"Q","ctime":"Sun Jul 20 11:46:27 2025"}}}',
            "Job Id: 1\n    job_state = F\n  Exit_status = 0\n  Resource_List.select = 2:ncpus=4\n",
            "; UnixStartTime: 9\n1 10 5 60 4 -1 1 -1 60 2 0 7 8 9 -1 3 -1 -1\n",
            "#!/bin/sh\n#SBATCH -t 5 -N2 --mem=1G\nA=${B:-x.inp}\nabaqus job=${A%.*}\n",
            "#BSUB -W 1:00 -n 2 -M 4 -R span[ptile=1]\n#$ -pe smp 2\nnastran `basename a`\n",
            pbs_record(extra="Exit_status=271 Resource_List.nodes=2:ppn=4") * 2,
            lsf_record(wants="rusage[mem=4]"),
            gridengine_record(),
        ],
    ),
]
NOISE = st.binary(max_size=3) | st.sampled_from(
    [*(bytes([mark]) for mark in b'\n\r"|,;:-.[{= '), b"9" * 25, b"1e999", "²٣".encode(), b"null"]
)
# Shrinking would read thousands of tables.
FEW = settings(max_examples=settings().max_examples // 2, phases=[Phase.generate])


@pytest.mark.parametrize("keep_bad_rows", [False, True])
@FEW
@given(
    st.sampled_from(VALID),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), NOISE), max_size=3),
)
def test_mutated_input_is_read_or_refused(keep_bad_rows, data, edits):
    for place, removed, noise in edits:
        at = int(place * len(data))
        data = data[:at] + noise + data[at + removed :]
    with contextlib.suppress(InputError):
        jobs = read(data, keep_bad_rows=keep_bad_rows, timezone="Europe/Rome").jobs
        assert {name: str(jobs[name].dtype) for name in COLUMNS} == COLUMNS
        assert set(jobs["state"].dropna()) <= set(STATES)


TEXT = st.sampled_from(["=1+1", "'=x", "-5", "007", "NA", "1.0", 'a,"b"', "--"]) | st.text(
    max_size=6
)
TIME = st.sampled_from([utc("2025-01-01 08:00"), utc("2025-01-01 09:00:00.25")])
JOB = st.fixed_dictionaries(
    {"runtime_s": st.none() | st.sampled_from([0, 1.234, 60]) | st.floats(0, 1e7)},
    optional={
        "job_id": st.sampled_from(["1", "2", "2.0"]),
        "name": TEXT,
        "state": st.sampled_from(STATES),
        "submit_time": TIME,
        "start_time": TIME,
        "cpus": st.integers(0, 9),
        "elements": st.integers(0, 10**9),
        "analysis": TEXT,
        "note": TEXT,
    },
)


def assert_unchanged_when_read_again(jobs, suffix):
    written = table_bytes(jobs, suffix)
    again = read(written, timezone="Asia/Tokyo").jobs
    if suffix == "xlsx":  # It keeps 16 digits, and a zip file holds the time of day.
        pd.testing.assert_frame_equal(again[list(COLUMNS)], jobs[list(COLUMNS)], rtol=1e-14)
    else:
        assert table_bytes(again, suffix) == written


@FEW
@given(
    st.lists(st.lists(JOB, min_size=1, max_size=6), min_size=1, max_size=2),
    st.sampled_from(["csv", "tsv", "parquet", "jsonl", "xlsx"]),
)
@example(
    [
        [
            *({"job_id": "2", "state": "queued", "name": name, "runtime_s": None} for name in "ab"),
            {"job_id": "2", "runtime_s": 60, "submit_time": utc("2025-01-01")},
        ]
    ],
    "csv",
)
def test_ingesting_what_was_ingested_changes_nothing(files, suffix):
    jobs = read(*(table_bytes(pd.DataFrame(rows), "parquet") for rows in files)).jobs
    assert_unchanged_when_read_again(jobs, suffix)


@pytest.mark.parametrize("data", VALID, ids=range(len(VALID)))
def test_every_format_survives_being_written(data):
    assert_unchanged_when_read_again(read(data).jobs, "csv")


@given(st.text("0123456789.,:-+ edhmsPTkGB", max_size=12) | st.text(max_size=5))
def test_a_value_is_parsed_or_refused(text):
    for parse in (parse_duration, parse_size):
        with contextlib.suppress(ValueError):
            assert 0 <= parse(text) < math.inf
    with contextlib.suppress(ValueError):
        assert parse_time(text, "Europe/Rome").utcoffset().total_seconds() == 0


def test_values_as_people_type_them():
    durations = ["90", "2h30", "1,5 h", "PT1H30M", "1-00:00:00"]
    assert [parse_duration(text) for text in durations] == [90, 9000, 5400, 5400, 86_400]
    assert [parse_size(text) for text in ("12", "1.5 GiB", "2k")] == [12, 1.5 * 2**30, 2048]
    assert parse_time("2025-07-01 12:00", "Europe/Rome") == utc("2025-07-01 10:00")
    for unclear in ("1:30", "1,500 h", "-5", "soon"):
        with pytest.raises(ValueError, match="Write it like"):
            parse_duration(unclear)
