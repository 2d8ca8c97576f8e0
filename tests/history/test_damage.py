"""Kinds of damage that once passed for sound records."""

import json

import pytest

from tests.history.helpers import SAMPLES, read, values, warned
from tests.history.seeds import TEXTS


@pytest.mark.parametrize("name", ["PBS accounting", "LSF", "Grid Engine", "completions.log"])
def test_two_records_on_one_line_are_reported(name):
    first, second, *_ = lines = TEXTS[name].decode().splitlines(keepends=True)
    reading = read("".join([*lines, first.rstrip(), second]))
    assert "two records have run together" in warned(reading)
    assert reading.jobs.equals(read(TEXTS[name]).jobs)


def test_two_lines_of_squeue_on_one_are_reported():
    header, first, second, *rest = (SAMPLES / "squeue.txt").read_text().splitlines(keepends=True)
    reading = read("".join([header, first.rstrip(), second, *rest]))
    assert "line 2: the line has more fields" in warned(reading)


@pytest.mark.parametrize("name", ["sacct JSON", "squeue JSON"])
def test_json_whose_whole_numbers_became_floats(name):
    rewritten = json.dumps(json.loads(TEXTS[name], parse_int=float))
    assert read(rewritten).jobs.equals(read(TEXTS[name]).jobs)


def test_a_fraction_is_no_count_of_cores():
    reading = read("JobID|Elapsed|NCPUS\n1|01:00|1.5K\n2|01:00|4.0\n3|01:00|1.500\n")
    assert values(reading, "cpus") == [1536, 4]
    assert "line 4" in warned(reading)


def test_a_table_above_the_header_is_mentioned():
    reading = read("a,b,c\n1,2,3\n4,5,6\n\njob,runtime_s,cpus\n1,60,4\n")
    assert "above the header" in warned(reading)


def test_slurms_steps_under_other_headings_are_mentioned():
    assert "Slurm's steps" in warned(read("job,runtime_s\n12,60\n12.batch,60\n"))


@pytest.mark.filterwarnings("error")
def test_a_kept_row_with_an_absurd_runtime_raises_no_warning():
    reading = read("job,runtime_s,end\n1,1e308,2025-01-01T00:00Z\n", keep_bad_rows=True)
    assert values(reading, "start_time", "error") == [(None, "the runtime is negative or absurd")]


def test_a_line_of_sacct_without_an_id_is_no_job():
    reading = read("JobID|Elapsed|State\n|-|\n1|01:00|COMPLETED\n2|01:00|FAILED\n")
    assert values(reading, "job_id") == ["1", "2"]
    assert "line 2" in warned(reading)


def test_more_memory_than_a_scheduler_can_count_is_unknown():
    reading = read("runtime_s,used_memory_bytes\n60,1e308\n60,2048\n")
    assert values(reading, "used_memory_bytes") == [None, 2048]
