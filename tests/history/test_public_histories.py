"""Real files, against their sources' counts and Open XDMoD's independent parses."""

import json

import pytest

from hierrun.jobs.table import epoch_seconds
from tests.history.helpers import read

XDMOD_FIELDS = (
    "jobid jobidraw cluster partition qos account group gid user uid submit eligible start end "
    "elapsed exitcode state nnodes ncpus reqcpus reqmem reqtres alloctres timelimit nodelist "
    "jobname"
)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("scheduler-samples/pbs/pbspro-accounting-casper-2025.log", 4),
        ("scheduler-samples/pbs/pbspro-accounting-laramie-20180212.log", 33),
        ("scheduler-samples/pbs/torque-accounting-20130819.log", 234),
        ("scheduler-samples/pbs/qstat-f-pbspro.txt", 6),
        ("scheduler-samples/pbs/qstat-f-stray-newlines.txt", 10),
        ("scheduler-samples/pbs/qstat-xf-aurora-2025.json", 4),
        ("scheduler-samples/slurm/sacct-parsable-steps-beluga.txt", 680),
        ("scheduler-samples/slurm/sacct-json-21.8.8.json", 1),
        ("scheduler-samples/slurm/sacct-json-23.11.5.json", 1),
        ("scheduler-samples/slurm/scontrol-show-job.txt", 2),
        ("scheduler-samples/lsf/lsb.acct-10.1.log", 82),
        ("scheduler-samples/sge/sge-8.1.9-accounting-wynton.log", 1000),
        ("accounting/nrel-eagle/sample_eagle_data.csv.gz", 1000),
        ("traces/kth-sp2.swf.gz", 28_476),
    ],
)
def test_counts(public_data, name, count):
    reading = read(public_data / name)
    assert len(reading.jobs) == count
    assert reading.report.skipped == []


SLURM = {name: name for name in ("submit_time", "start_time", "end_time")}
GRID_ENGINE = SLURM | {"submit_time": "submission_time", "runtime_s": "ru_wallclock"}
GRID_ENGINE |= {"job_id": "job_number", "cpus": "slots", "used_memory_bytes": "maxvmem"}
THEIR_NAMES = {
    "slurm/xdmod-slurm-accounting": SLURM
    | {"job_id": "job_id", "runtime_s": "elapsed", "cpus": "ncpus", "nodes": "nnodes"}
    | {"requested_walltime_s": "timelimit"},
    "pbs/xdmod-pbs-accounting": {
        "job_id": "job_id",
        "submit_time": "ctime",
        "start_time": "start",
        "end_time": "end",
        "runtime_s": "resources_used_walltime",
        "requested_walltime_s": "resource_list_walltime",
        "used_memory_bytes": "resources_used_mem",
        "nodes": "resources_used_nodes",
        "cpus": "resources_used_cpus",
    },
    "lsf/xdmod-lsf-accounting": SLURM
    | {"job_id": "job_id", "end_time": "event_time", "cpus": "num_processors"},
    "sge/xdmod-sge-accounting": GRID_ENGINE,
    "sge/xdmod-uge-accounting": GRID_ENGINE,
}


@pytest.mark.parametrize("name", THEIR_NAMES)
def test_agreement_with_xdmod(public_data, name):
    path = public_data / "scheduler-samples" / name
    jobs = read(
        path.with_suffix(".log"), fields=tuple(XDMOD_FIELDS.split()) if "slurm" in name else ()
    ).jobs
    parsed = json.loads(path.with_suffix(".expected.json").read_text())
    parsed = list(parsed.values()) if isinstance(parsed, dict) else parsed
    jobs["job_id"] = jobs["job_id"].str.extract(r"(\d+)")[0].astype(float)
    for job in parsed:
        # XDMoD counts the slots in exec_host, where this job lists none. Its ncpus is 48.
        if job.get("job_id") == "3073070":
            job["resources_used_cpus"] = 48
    for ours, theirs in THEIR_NAMES[name].items():
        found = epoch_seconds(jobs[ours]) if ours.endswith("_time") else jobs[ours]
        for value, job in zip(found, parsed, strict=True):
            # XDMoD writes 0 for unknown, and drops fractions.
            if expected := float(job.get(theirs) or 0):
                assert value == pytest.approx(expected, abs=1, rel=0), (ours, job)
