"""LSF's lsb.acct: a line of blank-separated fields for each job."""

import csv
import functools
import re

import pandas as pd

from hierrun.jobs.licences import LicenceReader, licence_reader
from hierrun.jobs.reading.fields import Job, count, damage, number, reached
from hierrun.jobs.reading.records import RUN_TOGETHER, collect, unix_time
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.limits import MAX_ARRAY_TASKS
from hierrun.schedulers.lsf.directives import reserved_bytes, reserved_resources

_RECORD = re.compile(r'^"(JOB_FINISH|JOB_RESIZE|EVENT_ADRSV_FINISH)" "', re.M)
_SECOND_RECORD = re.compile(r'FINISH" "\d+\.\d+" \d{9}')
_ASKED_HOSTS = 22
# Counted from the field after the hosts that ran the job.
_STATUS, _NAME, _COMMAND, _PROJECT, _INDEX, _MAX_KB = 0, 2, 3, 24, 29, 30
_EXIT_INFO, _APPLICATION, _DESCRIPTION, _EXTENSIONS = 38, 43, 52, 53
# The index in the one record for all of an array's elements that were killed while they waited.
_SEVERAL = "-1"
_DONE = 64
# Any other reason means that somebody or something stopped the job.
_REASONS = {0: "failed", 5: "timeout", 12: "timeout", 16: "out_of_memory", 20: "out_of_memory"}

fits = _RECORD.search


def read(source: Source) -> pd.DataFrame:
    among = licence_reader(source.options.solvers)
    jobs = collect(source.lines(), functools.partial(_job, source=source, among=among))
    return _with_each_element(jobs, source) if "elements" in jobs else jobs


def _job(line: str, source: Source, among: LicenceReader) -> Job | None:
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
        rest = fields[after_hosts:]
        job = _finished(fields, fields[position + 1 : after_hosts], rest, source)
        if rest[_INDEX] == _SEVERAL:
            job["elements"] = _index_ranges(rest)
    except (IndexError, csv.Error):
        raise ValueError("the record is cut short") from None
    return job | {"licence": among(reserved_resources(fields[13]))}


def _finished(fields: list[str], hosts: list[str], rest: list[str], source: Source) -> Job:
    start, end = unix_time(fields[10], "startTime"), unix_time(fields[2], "the event time")
    cpus = count(fields[6], "numProcessors")
    index = 0 if rest[_INDEX] == _SEVERAL else count(rest[_INDEX], "the array index")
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
        "comment": rest[_DESCRIPTION] if len(rest) > _DESCRIPTION else None,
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


def _after(rest: list[str], position: int, width: int) -> int:
    """The position after a list that begins with the number of its items."""
    return position + 1 + width * count(rest[position], "a list's length")


def _run_limit_position(rest: list[str]) -> int:
    return _after(rest, _after(rest, _EXTENSIONS, 2), 6)  # After the extensions and hosts' usage.


def _run_limit(rest: list[str]) -> float | None:
    """The run limit, which old releases lack."""
    try:
        return count(rest[_run_limit_position(rest)], "runLimit")
    except (IndexError, ValueError):
        return None


def _index_ranges(rest: list[str]) -> str:
    """The first, last and step of each range of elements, parted by blanks."""
    slots = _after(rest, _run_limit_position(rest) + 15, 2) + 6  # After the networks and energy.
    ranges = _after(rest, slots, 1) + 1
    positions = range(ranges + 1, _after(rest, ranges, 3))
    return " ".join(str(count(rest[at], "an index range")) for at in positions)


def _with_each_element(jobs: pd.DataFrame, source: Source) -> pd.DataFrame:
    """A row for each element of the records that stand for several."""
    listed = ([int(each) for each in text.split()] for text in jobs.pop("elements").fillna(""))
    ranges = [
        [range(ends[at], ends[at + 1] + 1, ends[at + 2] or 1) for at in range(0, len(ends), 3)]
        for ends in listed
    ]
    if sum(len(each) for of_job in ranges for each in of_job) > MAX_ARRAY_TASKS:
        raise source.refusal(
            f"its arrays stand for over {MAX_ARRAY_TASKS:,} tasks, the limit. Remove the largest."
        )
    ids = [
        [f"{job_id}[{index}]" for each in of_job for index in each] or [job_id]
        for job_id, of_job in zip(jobs["job_id"], ranges, strict=True)
    ]
    return (
        jobs.assign(job_id=pd.Series(ids, jobs.index)).explode("job_id").astype({"job_id": "str"})
    )
