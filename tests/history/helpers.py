"""Shared by the tests of the readers."""

import tempfile
from pathlib import Path

import pandas as pd

from hierrun.history import ReadOptions, read_history
from hierrun.jobs.solvers import load_solvers

SOLVERS = load_solvers()
# Written by Slurm 22.05 on the cluster that tools/slurm_cluster.sh starts.
SAMPLES = Path(__file__).with_name("samples")
GB = 2**30


def read(*contents, **options):
    """Read texts, bytes or paths as one history."""
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, content in enumerate(contents):
            path = content if isinstance(content, Path) else Path(folder, f"file{number}")
            if path is not content:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            paths.append(path)
        return read_history(paths, ReadOptions(solvers=SOLVERS, **options))


def values(reading, *columns):
    """One column as a list, or several as tuples. Unknown is None."""
    jobs = reading.jobs[list(columns)].astype(object)
    rows = list(jobs.where(jobs.notna(), None).itertuples(index=False, name=None))
    return rows if len(columns) > 1 else [row[0] for row in rows]


def warned(reading):
    return "\n".join(reading.warnings())


def utc(text):
    return pd.Timestamp(text, tz="UTC")


def pbs_record(kind="E", job="1.srv", extra="Exit_status=0", start=1700000100, used="00:10:00"):
    return (
        f"11/14/2023 23:00:00;{kind};{job};user=eva jobname=hood queue=cae ctime=1700000000 "
        f"etime=1700000040 start={start} end={start + 600} resources_used.walltime={used} {extra}\n"
    )


def lsf_record(status=64, reason=0, index=0, start=1700000100, wants="", limit=-1):
    usage = " ".join(["0"] * 19)
    return (
        f'"JOB_FINISH" "10.1" 1700000700 55 1000 0 8 1700000000 0 0 {start} "eva" "cae" "{wants}" '
        f'"" "" "login" "/runs/hood" "" "" "" "1.55" 1 "asked" 2 "4*n1" "4*n2" {status} 1.0 "hood" '
        f'"abaqus job=""my hood""" {usage} "" "body" 0 8 "" "" {index} 2048 0 "" "" "" "" 0 "" '
        f'{reason} "" -1 "" "" "" "" -1 "" "" 0 "" 0 "" "" 1 1110 "x" 1 n1 1 0 1 1 0 {limit} 0 0\n'
    )


def gridengine_record(failed=0, status=0, asked="h_rt=1:00:00", task=0, part="NONE", ran=600):
    usage = ":".join(["0"] * 17)
    return (
        f"cae.q:n1:eng:eva:hood:77:sge:0:1700000000:1700000100:{1700000100 + ran}:{failed}:"
        f"{status}:{ran}:{usage}:body:dept:smp:4:{task}:0:0:0:-l {asked} -pe smp 4:0.0:{part}:"
        "4000000000:0:0\n"
    )
