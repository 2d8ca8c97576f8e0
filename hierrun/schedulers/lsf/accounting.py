"""LSF's lsb.acct: a line of blank-separated fields for each job."""

import csv
import functools
import re

import pandas as pd

from hierrun.jobs.reading.records import (
    RUN_TOGETHER,
    Job,
    collect,
    count,
    damage,
    number,
    reached,
    unix_time,
)
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.lsf.directives import reserved_bytes

_RECORD = re.compile(r'^"(JOB_FINISH|JOB_RESIZE|EVENT_ADRSV_FINISH)" "', re.M)
_SECOND_RECORD = re.compile(r'FINISH" "\d+\.\d+" \d{9}')
_ASKED_HOSTS = 22
# Counted from the field after the hosts that ran the job.
_STATUS, _NAME, _COMMAND, _PROJECT, _INDEX, _MAX_KB = 0, 2, 3, 24, 29, 30
_EXIT_INFO, _APPLICATION, _EXTENSIONS = 38, 43, 53
_DONE = 64
# Any other reason means that somebody or something stopped the job.
_REASONS = {0: "failed", 5: "timeout", 12: "timeout", 16: "out_of_memory", 20: "out_of_memory"}

fits = _RECORD.search


def read(source: Source) -> pd.DataFrame:
    return collect(source.lines(), functools.partial(_job, source=source))


def _job(line: str, source: Source) -> Job | None:
    if not re.match(r'"[A-Z_0-9]+" "', line):
        raise damage("not an lsb.acct record", line)
    if _SECOND_RECORD.search(line, line.index(" ")):
        raise ValueError(RUN_TOGETHER)
    if not line.startswith('"JOB_FINISH" '):
        source.leave_out("records of events other than a job's end")
        return None
    try:
        fields = next(csv.reader([line], delimiter=" "))
        position = _ASKED_HOSTS + 1 + count(fields[_ASKED_HOSTS], "the number of hosts")
        after_hosts = position + 1 + count(fields[position], "the number of hosts")
        return _finished(fields, fields[position + 1 : after_hosts], fields[after_hosts:], source)
    except (IndexError, csv.Error):
        raise ValueError("the record is cut short") from None


def _finished(fields: list[str], hosts: list[str], rest: list[str], source: Source) -> Job:
    start, end = unix_time(fields[10], "startTime"), unix_time(fields[2], "the event time")
    cpus, index = count(fields[6], "numProcessors"), count(rest[_INDEX], "the array index")
    nodes = len({host.rpartition("*")[2] for host in hosts})
    runtime, limit = end - start if start and end else None, _run_limit(rest)
    reason = count(rest[_EXIT_INFO], "exitInfo") if len(rest) > _EXIT_INFO else 0
    if count(rest[_STATUS], "jStatus") & _DONE:
        state = "completed"
    elif reason == 0 and (start is None or reached(runtime, limit)):
        state = "timeout" if start else "cancelled"
    else:
        state = _REASONS.get(reason, "cancelled")
    return {
        "job_id": str(count(fields[3], "jobId")) + (f"[{index}]" if index else ""),
        "user": fields[11],
        "account": None if rest[_PROJECT] == "default" else rest[_PROJECT],
        "queue": fields[12],
        "name": rest[_NAME],
        "application": rest[_APPLICATION] if len(rest) > _APPLICATION else None,
        "state": state,
        "submit_time": unix_time(fields[7], "submitTime"),
        "start_time": start,
        "end_time": end,
        "runtime_s": runtime,
        "requested_walltime_s": limit,
        "nodes": nodes,
        "cpus": cpus,
        "requested_memory_bytes": reserved_bytes(fields[13], cpus, nodes or 1, source),
        "used_memory_bytes": number(rest[_MAX_KB], "maxRMem") * 1024,
        "workdir": fields[17],
        "command": rest[_COMMAND],
    }


def _run_limit(rest: list[str]) -> float | None:
    """The run limit, which follows two counted lists. Old releases lack it."""
    try:
        position = _EXTENSIONS + 1 + 2 * count(rest[_EXTENSIONS], "extensions")
        position += 1 + 6 * count(rest[position], "hosts")
        return count(rest[position], "runLimit")
    except (IndexError, ValueError):
        return None
