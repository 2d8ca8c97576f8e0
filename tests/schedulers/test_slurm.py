import json

import pytest

from hierrun.errors import InputError
from tests.history.helpers import GB, SAMPLES, read, utc, values, warned


def one(heading, cell, column):
    return values(read(f"JobID|NCPUS|NNodes|{heading}\n1|6|3|{cell}\n"), column)[0]


@pytest.mark.parametrize(
    ("heading", "cell", "column", "expected"),
    [
        ("Elapsed", "3-01:02:03", "runtime_s", 262_923),
        ("Elapsed", "07:05", "runtime_s", 425),
        ("Elapsed", "INVALID", "runtime_s", None),
        ("ElapsedRaw", "425", "runtime_s", 425),
        ("Timelimit", "90", "requested_walltime_s", 5400),
        ("Timelimit", "2-12", "requested_walltime_s", 216_000),
        ("Timelimit", "2-12:00", "requested_walltime_s", 216_000),
        ("Timelimit", "NOT_SET", "requested_walltime_s", None),
        ("Timelimit", "INFINITE", "requested_walltime_s", None),
        ("Timelimit", "00:00:00", "requested_walltime_s", None),
        ("TimelimitRaw", "30", "requested_walltime_s", 1800),
        ("TimelimitRaw", "Partition_Limit", "requested_walltime_s", None),
        ("TimelimitRaw", "4294967294", "requested_walltime_s", None),
        ("TimelimitRaw", "2147483647", "requested_walltime_s", None),
        ("ReqMem", "1Gc", "requested_memory_bytes", 6 * GB),
        ("ReqMem", "1.50Gn", "requested_memory_bytes", 4.5 * GB),
        ("ReqMem", "5G", "requested_memory_bytes", 5 * GB),
        ("ReqMem", "2048", "requested_memory_bytes", 2 * GB),
        ("ReqMem", "0?", "requested_memory_bytes", None),
        ("ReqMem", f"{2**31 + 1024}Mn", "requested_memory_bytes", 6 * GB),
        ("ReqMem", f"{2**63 + 1024}", "requested_memory_bytes", 6 * GB),
        ("ReqTRES", "cpu=6,mem=62.50G,node=3", "requested_memory_bytes", 62.5 * GB),
        ("TRESUsageInTot", "cpu=00:10:00,mem=3G,vmem=9G", "used_memory_bytes", 3 * GB),
        ("State", "OUT_OF_ME+", "state", "out_of_memory"),
        ("State", "CANCELLED by 7", "state", "cancelled"),
        ("State", "NODE_FAIL", "state", "node_failure"),
        ("State", "PREEMPTED", "censored", True),
        ("Submit", "1700000000", "submit_time", utc("2023-11-14 22:13:20")),
    ],
)
def test_fields(heading, cell, column, expected):
    assert one(heading, cell, column) == expected


def test_steps_give_their_peak_to_their_own_attempt():
    reading = read(
        "JobID|Start|Elapsed|State|MaxRSS\n"
        "5|2025-01-01T00:00:00|00:01:00|REQUEUED|\n"
        "5.batch|2025-01-01T00:00:00|00:01:00|CANCELLED|1048576K\n"
        "5|2025-01-01T01:00:00|00:09:00|COMPLETED|\n"
        "6+1|2025-01-01T01:00:00|00:09:00|COMPLETED|\n"
        "6+1.0|2025-01-01T01:00:00|00:09:00|COMPLETED|3G\n"
        "9.0|2025-01-01T01:00:00|00:09:00|COMPLETED|9G\n"
    )
    expected = [("5", True, GB), ("5", False, None), ("6+1", False, 3 * GB)]
    assert values(reading, "job_id", "censored", "used_memory_bytes") == expected
    assert "steps 3" in reading.summary()[3]


def test_a_group_of_tasks_is_expanded_except_for_scoring():
    text = "JobID|State\n7_[1-5:2,9%2]|PENDING\n8_[1,3,...]|PENDING\n"
    assert values(read(text), "job_id") == ["7_1", "7_3", "7_5", "7_9", "8_[1,3,...]"]
    assert len(read(text, keep_bad_rows=True).jobs) == 2
    with pytest.raises(InputError, match="tasks, the limit"):
        read("JobID|State\n7_[1-999999999]|PENDING\n")


def test_a_job_cancelled_in_the_queue_has_no_runtime():
    time = "2025-01-01T00:00:00"
    reading = read(f"JobID|Start|End|Elapsed|State\n1|{time}|{time}|00:00:00|CANCELLED\n")
    assert values(reading, "start_time", "runtime_s", "end_time") == [(None, None, utc(time))]


@pytest.mark.parametrize(
    ("row", "name", "workdir"),
    [
        ("a|b|00:01:00|/x", "a|b", "/x"),
        ("a|00:01:00|/x|y", "a", "/x|y"),
        ("a|b|00:01:00|/x|y", "a|b", "/x|y"),
        ('"a|00:01:00|/x', '"a', "/x"),
        ("NA|00:01:00|", "NA", None),
    ],
)
def test_free_text_may_hold_the_delimiter(row, name, workdir):
    reading = read(f"JobID|JobName|Elapsed|WorkDir\n1|{row}\n")
    assert values(reading, "name", "runtime_s", "workdir") == [(name, 60, workdir)]


@pytest.mark.parametrize(
    "text", ["1|a|b|00:01:00|\n2|c|00:02:00|\n", "1|a|b|00:01:00\n2|c|02:00\n"]
)
def test_named_fields(text):
    reading = read(text, fields=("jobid", "jobname", "elapsed"))
    assert values(reading, "name", "runtime_s") == [("a|b", 60), ("c", 120)]


def test_a_delimiter_of_the_users_choice():
    assert values(read("JobID^|^JobName^|^Elapsed\n1^|^a|b^|^01:00\n"), "name") == ["a|b"]


def test_fixed_width():
    reading = read(
        "       JobID    JobName  Partition    Elapsed      State     MaxRSS \n"
        "------------ ---------- ---------- ---------- ---------- ---------- \n"
        "12345678      Tür vorn               00:05:00 CANCELLED+            \n"
        "12345678.ba+      batch              00:05:00  CANCELLED         2G \n"
    )
    row = values(reading, "name", "queue", "runtime_s", "state", "used_memory_bytes")
    assert row == [("Tür vorn", None, 300, "cancelled", 2 * GB)]


@pytest.mark.parametrize("state", ["COMPLETED", "PENDING"])
def test_tasks_whose_ids_are_cut_alike_stay_apart(state):
    task = (
        f"700001234_1+        doe        cae   00:05:00 {state:>10} \n"
        f"700001234_1+      batch              00:05:00 {state:>10} \n"
    )
    text = (
        "       JobID    JobName  Partition    Elapsed      State \n"
        "------------ ---------- ---------- ---------- ---------- \n"
    ) + task * 3
    assert values(read(text), "name") == values(read(text, text), "name") == ["doe"] * 3


def test_damaged_lines_are_reported_and_the_rest_is_read():
    good = "".join(f"{n}|00:01:00|2025-01-01T00:00:00\n" for n in range(1, 6))
    bad = "6|soon|2025-01-01T00:00:00\n7|00:01:00|2025-02-30T00:00:00\n\n8|00:0\n"
    reading = read("JobID|Elapsed|Submit\n" + good + bad + "JobID|Elapsed|Submit\n")
    assert len(reading.jobs) == 5
    for part in ("line 7: Elapsed is not", "line 8: Submit is not a time", "line 10: the line has"):
        assert part in warned(reading)
    with pytest.raises(InputError, match="mostly damaged, in 3 of 3"):
        read("JobID|Elapsed|Submit\n" + bad)


def test_the_hour_that_repeats_is_settled_by_the_other_times():
    reading = read(
        "JobID|Submit|Start|End|Elapsed\n"
        "1|2023-11-05T01:50:00|2023-11-05T01:05:00|2023-11-05T01:15:00|00:10:00\n"
        "2|2023-11-05T00:00:00|2023-11-05T01:05:00|2023-11-05T01:15:00|01:10:00\n",
        timezone="America/New_York",
    )
    expected = [(900, utc("2023-11-05 06:15")), (3900, utc("2023-11-05 06:15"))]
    assert values(reading, "wait_s", "end_time") == expected


@pytest.mark.parametrize("wrap", [lambda n: n, lambda n: {"set": True, "number": n}])
def test_json_of_each_schema(wrap):
    step = {"tres": {"requested": {"max": [{"type": "mem", "count": GB}]}}}
    job = {
        "job_id": 14,
        "array": {"job_id": 10, "task_id": wrap(4)},
        "state": {"current": "TIMEOUT" if wrap(0) == 0 else ["TIMEOUT"]},
        "time": {"elapsed": 65, "limit": wrap(1), "submission": 1700000000, "start": 1700000009},
        "required": {"CPUs": 4, "memory_per_cpu": wrap(1024)},
        "steps": [step],
    }
    reading = read(json.dumps({"meta": {}, "jobs": [job]}))
    assert values(reading, "job_id", "state", "requested_walltime_s", "wait_s") == [
        ("10_4", "timeout", 60, 9)
    ]
    assert values(reading, "requested_memory_bytes", "used_memory_bytes") == [(4 * GB, GB)]


@pytest.mark.parametrize("name", ["squeue", "squeue-long", "squeue-parsable", "squeue-wide"])
def test_real_squeue(name):
    rows = values(read(SAMPLES / f"{name}.txt"), "name", "state", "runtime_s")
    assert rows[1:3] == [("Tür", "queued", None), ("held", "held", None)]
    assert rows[3][0].startswith("door sla")
    assert rows[3][1:] == ("running", 8)


def test_real_completion_log():
    rows = values(read(SAMPLES / "completions.log"), "name", "state", "runtime_s", "cpus")
    assert rows[:4] == [
        ("bad deck", "failed", 1, 1),
        ("ok", "completed", 2, 2),
        ("never", "cancelled", None, 8),
        ("again", "cancelled", 5, 2),
    ]


def test_listings_and_the_log_merge():
    names = ("completions.log", "scontrol-one-line.txt", "squeue-parsable.txt")
    jobs = read(*(SAMPLES / name for name in names)).jobs
    assert list(jobs[jobs.job_id == "3"].state) == ["cancelled", "queued"]
    door = jobs[jobs.job_id == "4"]
    assert door[["state", "runtime_s", "solver"]].to_numpy().tolist() == [
        ["cancelled", 8, "nastran"]
    ]
