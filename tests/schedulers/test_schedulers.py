"""PBS, LSF, Grid Engine and SWF."""

import pytest

from tests.history.helpers import (
    GB,
    gridengine_record,
    lsf_record,
    pbs_record,
    read,
    utc,
    values,
    warned,
)

PRO, TORQUE = "run_count=1", "owner=eva@login"


@pytest.mark.parametrize(
    ("extra", "state"),
    [
        (f"Exit_status=-11 {PRO}", "cancelled"),
        (f"Exit_status=-11 {TORQUE}", "timeout"),
        (f"Exit_status=-10 {PRO}", "failed"),
        (f"Exit_status=-10 {TORQUE}", "out_of_memory"),
        ("Exit_status=-27", "out_of_memory"),
        ("Exit_status=271 Resource_List.walltime=600", "timeout"),
        ("Exit_status=271 Resource_List.walltime=30:00", "cancelled"),
        ("Exit_status=1", "failed"),
    ],
)
def test_pbs_exit_status(extra, state):
    assert values(read(pbs_record(extra=extra)), "state") == [state]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("select=3:ncpus=2:mem=1GB+mem=1gw", (4, 7, 11 * GB)),
        ("nodes=2:ppn=8+big:ppn=4 Resource_List.pmem=1gb", (3, 20, 20 * GB)),
        ("select=2:ncpus=4 exec_host=n1/0*4+n1/1*4", (2, 8, None)),
        ("mem=1024 exec_host=a/0-3,6+b/1", (2, 6, 1024)),
    ],
)
def test_pbs_request(asked, expected):
    reading = read(pbs_record(extra=f"Resource_List.{asked}"))
    assert values(reading, "nodes", "cpus", "requested_memory_bytes") == [expected]


def test_pbs_values_with_blanks_quotes_and_semicolons():
    extra = """account="a "b";c" Resource_List.software='MSC Nastran' Exit_status=0"""
    assert values(read(pbs_record(extra=extra)), "account", "solver", "wait_s") == [
        ('a "b";c', "nastran", 60)
    ]


def test_pbs_reruns_stay_apart_and_parents_and_damage_are_left_out():
    reading = read(
        pbs_record("R", extra="Exit_status=-11", used="90.5")
        + pbs_record(start=1700005000)
        + pbs_record(job="2[].srv")
        + "noise\n"
        + pbs_record(job="3.srv", extra="")[:-6]
    )
    assert values(reading, "runtime_s", "censored") == [(90.5, True), (600, False)]
    assert "line 4: not an accounting record" in warned(reading)
    assert "line 5: the record is cut short" in warned(reading)


def test_qstat_text():
    reading = read(
        "Job Id: 4.srv\n    Job_Name = ho\n\tod\n    Job_Owner = eva@login\n    job_state = R\n"
        "    comment = one\ntwo\n\tthree\n    stime = Tue Apr  9 15:01:47 2013\n"
        "    Variable_List = A=1,PBS_O_WORKDIR=/ru\n\tns/a\\,b,B=2\n"
        "    resources_used.walltime = 00:01:00\n",
        timezone="Europe/Zurich",
    )
    assert values(reading, "name", "user", "state", "workdir", "start_time", "end_time") == [
        ("hood", "eva", "running", "/runs/a,b", utc("2013-04-09 13:01:47"), None)
    ]


@pytest.mark.parametrize(
    "odd", ['"A":0012', '"A":.5e', r'"A":"it\'s\, \d"', '"A":nan', '\n"A":"say "hi" \\"\n']
)
def test_qstat_illegal_json(odd):
    reading = read(
        'Job ID  User\n------- ----\n4.srv   eva\n{\n"timestamp":1,"pbs_version":"20","Jobs":{\n'
        '"4.srv":{"job_state":"Q","Resource_List":{"ncpus":2},"Resource_List":{"mem":"1gb"},'
        f'"Variable_List":{{{odd}}}}}}}}}'
    )
    assert values(reading, "job_id", "cpus", "requested_memory_bytes") == [("4.srv", 2, GB)]


def test_lsf():
    reading = read(lsf_record(index=3, wants="rusage[mem=1GB/task]", limit=3600))
    assert values(reading, "job_id", "solver", "command", "nodes", "requested_walltime_s") == [
        ("55[3]", "abaqus", 'abaqus job="my hood"', 2, 3600)
    ]
    assert values(reading, "requested_memory_bytes", "used_memory_bytes") == [(8 * GB, 2**21)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"reason": 5}, ("timeout", 600)),
        ({"reason": 16}, ("out_of_memory", 600)),
        ({"reason": 14, "start": 0}, ("cancelled", None)),
        ({}, ("failed", 600)),
    ],
)
def test_lsf_exits(given, expected):
    assert values(read(lsf_record(32, **given)), "state", "runtime_s") == [expected]


def test_lsf_memory_unit_is_named():
    record = lsf_record(wants="rusage[mem=2]")
    assert "--unit memory=" in warned(read(record))
    assert values(read(record, units={"memory": "GB"}), "requested_memory_bytes") == [4 * GB]


@pytest.mark.parametrize(
    ("given", "state"),
    [
        ({"failed": 37, "status": 137, "ran": 3601}, "timeout"),
        ({"failed": 37, "status": 137, "asked": "h_vmem=1g"}, "out_of_memory"),
        ({"failed": 100, "status": 137}, "cancelled"),
        ({"failed": 25}, "cancelled"),
        ({"status": 2}, "failed"),
    ],
)
def test_gridengine_exits(given, state):
    assert values(read(gridengine_record(**given)), "state") == [state]


def test_gridengine_tasks_and_memory_for_each_slot():
    text = gridengine_record(task=2, asked="h_rt=1:00:00,h_vmem=2G") + gridengine_record(
        part="1.n1"
    )
    columns = ("job_id", "requested_walltime_s", "requested_memory_bytes", "used_memory_bytes")
    assert values(read(text), *columns) == [("77.2", 3600, 8 * GB, 4e9)]


@pytest.mark.parametrize(("asked", "tokens"), [("abaqus=8", 8), ("abaqus=1.25", 5)])
def test_gridengine_licences_are_for_the_job_unless_they_are_shared_out(asked, tokens):
    reading = read(gridengine_record(asked=f"gpu=0.5,{asked},h_rt=60"))
    found = values(reading, "solver", "licence", "licence_tokens")
    assert found == [("abaqus", f"abaqus:{tokens}", tokens)]


def test_swf():
    reading = read(
        "; UnixStartTime: 1700000000\n"
        "0 10 5 60.5 4 -1 1024 -1 60 2048 0 7 8 9 -1 3 -1 -1\n"
        "1\t20\t-1\t30\t2\t-1\t-1\t8\t-1\t-1\t1\t7\t8\t-1\t1\t3\t-1\t-1\textra\n"
        "2 30 9 -1 -1 -1 -1 8 60 -1 5 7 8 -1 1 3 -1 -1\n"
        "3 40 9\n"
    )
    assert values(reading, "job_id", "queue", "state", "runtime_s", "wait_s", "cpus") == [
        ("0", "3", "timeout", 60.5, 5, 4),
        ("1", "1", "completed", 30, None, 8),
        ("2", "1", "cancelled", None, None, 8),
    ]
    assert values(reading, "start_time") == [utc("2023-11-14 22:13:35"), None, None]
    assert values(reading, "requested_memory_bytes")[0] == 8 * 2**20
    assert "line 5" in warned(reading)
