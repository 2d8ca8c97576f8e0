"""A small sound file of each format, with several jobs, for the fuzzer to damage."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pandas as pd
import pyarrow as pa

from hierrun.files.export import table_bytes
from tests.history.helpers import SAMPLES, gridengine_record, lsf_record, pbs_record, utc

_IDS = (11, 22, 33)
_TABLE = pd.DataFrame({"job": _IDS, "runtime_s": [1.5, 2, 60], "end": [utc("2025-01-01")] * 3})
_PBS_REQUESTS = (
    "Exit_status=271 Resource_List.nodes=2:ppn=4 Resource_List.pmem=1gb exec_host=a/0-3+b/0*4",
    'Exit_status=-29 Resource_List.select=2:ncpus=4:mem=8gb+1 account="a b"',
    "Exit_status=0 Resource_List.walltime=01:00:00 resources_used.mem=20kb",
)
_QSTAT = {
    "Job_Name": "hood",
    "job_state": "F",
    "ctime": "Sun Jul 20 11:46:27 2025",
    "stime": "Sun Jul 20 11:50:00 2025",
    "Exit_status": 0,
}


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def _sacct_job(job):
    memory = [{"type": "mem", "count": 4000}, {"type": "cpu", "count": 4}]
    return {
        "job_id": job,
        "array": {"job_id": 0, "task_id": {"set": False, "number": 0}, "task": "0x6"},
        "state": {"current": ["FAILED"]},
        "time": {"elapsed": 4, "limit": {"number": 2}, "start": 1700000000, "end": 1700000004},
        "required": {"CPUs": 4, "memory_per_cpu": 1000},
        "tres": {"allocated": memory},
        "steps": [{"tres": {"requested": {"max": memory}}}],
    }


def _squeue_job(job):
    return {
        "job_id": job,
        "array_job_id": job,
        "array_task_string": "4",
        "job_state": ["PENDING"],
        "time_limit": {"set": True, "number": 30},
        "submit_time": 1700000000,
        "tres_req_str": "cpu=2,mem=1G,node=1",
    }


def _qstat_text(job):
    attributes = _QSTAT | {"Resource_List.select": "2:ncpus=4:m\n\tem=2gb"}
    return f"Job Id: {job}.srv\n" + "".join(f"    {k} = {v}\n" for k, v in attributes.items())


def _qstat_json():
    jobs = {f"{job}.srv": _QSTAT | {"Resource_List": {"ncpus": 4}} for job in _IDS}
    return json.dumps({"timestamp": 1, "pbs_version": "22", "Jobs": jobs}, indent=1)


_TEXTS = {
    "sacct": "JobID|JobName|Start|Elapsed|Timelimit|State|NCPUS|ReqMem|MaxRSS|AllocTRES\n"
    "11_[1]|a|Unknown|00:00|UNLIMITED|PENDING|2|1Gn||\n"
    "22|b|2024-10-27T02:30:00|1-00:00:01|1-00:00:00|TIMEOUT|2K|2Gc||cpu=4,mem=8G,node=1\n"
    "22.0|c|None|00:01||FAILED|4||5K|\n"
    "33|d|1700000000|00:01:00|30:00|CANCELLED by 7|4|0?||\n",
    "sacct fixed width": "JobID    Elapsed      State\n----- ---------- ----------\n"
    + "".join(f"{job}      00:01:00 CANCELLED+\n" for job in _IDS),
    "sacct JSON": json.dumps({"jobs": list(map(_sacct_job, _IDS))}, indent=1),
    "squeue JSON": json.dumps({"jobs": list(map(_squeue_job, _IDS))}),
    "PBS accounting": "".join(
        pbs_record(job=f"{job}.srv", extra=extra)
        for job, extra in zip(_IDS, _PBS_REQUESTS, strict=True)
    ),
    "qstat": "\n".join(map(_qstat_text, _IDS)),
    "qstat JSON": _qstat_json(),
    "LSF": "".join(lsf_record(32, 5, job, wants="rusage[mem=4]", limit=60) for job in _IDS),
    "Grid Engine": "".join(
        gridengine_record(37, 137, "h_rt=1:00:00,h_vmem=4G", job) for job in _IDS
    ),
    "SWF": "; StartTime: Mon Sep 23 14:00:31 1996\n; TimeZone: 3600\n"
    + "".join(f"{job} 10 5 60 4 -1 1 -1 60 2 0 7 8 9 -1 3 -1 -1\n" for job in _IDS),
    "CSV": "job_id,name,submit,end,runtime_min,cpus,memory,censored\n"
    '11,"a, b",2025-03-25 08:00:00+01:00,2025-03-25T09:00:00Z,1.5,8 cores,4 GB,no\n'
    "22,'=b,1700000000,25 Mar 2025 9:00 pm,2h 30m,2,512M,1\n"
    "33,c,45000.5,,90,,,\n",
    "European CSV": "Job;Start;End;Runtime;Nodes;Elements\n"
    + "".join(f'"a{job}";25/03/25 8:00;25/03/25 9:00;1,5 h;2.100;1.500\n' for job in _IDS),
    "JSON": table_bytes(_TABLE, "json").decode(),
    "JSON by column": _TABLE.to_json(date_format="iso"),
    "JSON Lines": table_bytes(_TABLE, "jsonl").decode(),
}
TEXTS = {name: text.encode() for name, text in _TEXTS.items()}
TEXTS |= {path.name: path.read_bytes() for path in sorted(SAMPLES.iterdir())}

_DAYS = {str(job): pbs_record(job=f"{job}.srv").encode() for job in _IDS}
PACKED = {
    "Excel": table_bytes(_TABLE, "xlsx"),
    "Parquet": table_bytes(_TABLE.assign(name="hood"), "parquet"),
    "gzip": gzip.compress(TEXTS["CSV"], mtime=0),
    "bzip2": bz2.compress(TEXTS["CSV"]),
    "xz": lzma.compress(TEXTS["CSV"]),
    "zstd": pa.compress(TEXTS["CSV"], "zstd", asbytes=True),
    "zip": zipped(_DAYS),
    "tar": tarred(_DAYS).rstrip(b"\0") + bytes(1500),
}
