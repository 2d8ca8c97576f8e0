import os

import pytest

JOB = """Job Id: {}.server
    Job_Name = door
    Job_Owner = analyst_1@login
    job_state = {}
    Resource_List.walltime = 02:00:00
    Resource_List.soft_walltime = {}
    resources_used.walltime = 00:30:00
"""


@pytest.fixture
def listing(tmp_path):
    jobs = [(1, "R", "00:20:00"), (2, "R", "01:00:00"), (3, "Q", "00:20:00"), (4, "R", "00:10:00")]
    path = tmp_path / "queue.txt"
    path.write_text("\n".join(JOB.format(*job) for job in jobs))
    return path


def test_only_running_jobs_that_outlived_their_estimate_get_the_request(hierrun, listing):
    run = hierrun("revise", listing)
    assert run.status == 0
    expected = [f"qalter -l soft_walltime=02:00:00 {n}.server" for n in (1, 4)]
    assert run.out.splitlines() == expected


def test_commands_run_only_when_asked_and_one_refusal_stops_no_other(hierrun, listing, monkeypatch):
    qalter, calls = listing.with_name("qalter"), listing.with_name("calls")
    qalter.write_text(f'#!/bin/sh\necho "$3" >> "{calls}"\n[ "$3" != 1.server ]\n')
    qalter.chmod(0o755)
    monkeypatch.setenv("PATH", str(listing.parent), prepend=os.pathsep)
    hierrun("revise", listing)
    assert not calls.exists()
    run = hierrun("revise", listing, "--run")
    assert (run.status, calls.read_text().split()) == (1, ["1.server", "4.server"])
