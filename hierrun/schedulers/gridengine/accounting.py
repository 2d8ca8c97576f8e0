"""Grid Engine accounting: a line of colon-separated fields for each job."""

import functools
import re

import pandas as pd

from hierrun.jobs.licences import LicenceReader, licence_reader
from hierrun.jobs.reading.fields import Job, count, number, reached
from hierrun.jobs.reading.records import RUN_TOGETHER, collect, unix_time
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.gridengine.directives import requested

_RECORD = re.compile(r"^(?:[^:\n]*:){5}\d+:[^:\n]*:-?\d+:\d+:\d+:\d+:\d+:", re.M)
# A job's number, account and priority, and its submit, start and end times.
_JOB_AND_TIMES = re.compile(r":\d+:[^:\d][^:]*:-?\d+:\d{10,13}:\d+:\d+:\d+:")
_FIELDS = 43
_CATEGORY, _UNIVA_FIELDS = 39, 52
# After the category, which may itself hold colons: iow, pe_taskid and maxvmem.
_AFTER_CATEGORY = re.compile(r":-?[\d.]+:(NONE|\d+\.[^:\s]+):(-?[\d.]+)(?::|$)")
_UNSET = ("NONE", "sge", "")
_OVER_A_LIMIT = 37
_KILLED = (17, 24, 25, 100)
_KILL_SIGNALS = {128 + signal for signal in (1, 2, 9, 10, 12, 15, 24)}
# Grid Engine samples memory, so the last sample of a job killed for it may be just under the limit.
_NEAR_THE_LIMIT = 0.9

fits = _RECORD.search


def read(source: Source) -> pd.DataFrame:
    records = ((number, line) for number, line in source.lines() if not line.startswith("#"))
    among = licence_reader(source.options.solvers)
    return collect(records, functools.partial(_job, source=source, among=among))


def _job(line: str, source: Source, among: LicenceReader) -> Job | None:
    fields = line.split(":", _CATEGORY)
    rest = _AFTER_CATEGORY.search(fields[-1])
    if len(fields) <= _CATEGORY or not rest:
        raise ValueError(f"the record has fewer than {_FIELDS} fields")
    if len(_JOB_AND_TIMES.findall(line)) > 1:
        raise ValueError(RUN_TOGETHER)
    if rest[1] != "NONE":
        source.leave_out("tasks of parallel jobs")
        return None
    category, extras = fields[-1][: rest.start()], fields[-1][rest.end() :].split(":")
    asked = ",".join(re.findall(r"(?:^| )-l (\S+)", category))
    slots, task = count(fields[34], "slots"), fields[35]
    start, end = unix_time(fields[9], "start_time"), unix_time(fields[10], "end_time")
    job = requested(dict(re.findall(r"([^,=]+)=([^,]*)", asked)), slots, among) | {
        "job_id": str(count(fields[5], "job_number")) + (f".{task}" if task.strip("0") else ""),
        "queue": fields[0],
        "group": fields[2],
        "user": fields[3],
        "name": fields[4],
        "account": next((name for name in (fields[31], fields[6]) if name not in _UNSET), None),
        "submit_time": unix_time(fields[8], "submission_time"),
        "start_time": start,
        "end_time": end,
        "runtime_s": number(fields[13].removesuffix("s"), "ru_wallclock") if start else None,
        "nodes": 1 if slots == 1 else None,
        "used_memory_bytes": number(rest[2], "maxvmem"),
    }
    if _FIELDS + len(extras) >= _UNIVA_FIELDS:
        # Univa writes the byte 255 in place of a colon.
        workdir, command = (text.replace("ÿ", ":") for text in extras[7:9])
        job |= {"workdir": None if workdir == "NONE" else workdir}
        job |= {"command": None if command == "NONE" else command}
    failed, status = count(fields[11], "failed"), int(number(fields[12], "exit_status"))
    return job | {"state": _state(failed, status, job)}


def _state(failed: int, status: int, job: Job) -> str:
    if failed == status == 0:
        return "completed"
    if reached(job["runtime_s"], job["requested_walltime_s"]):
        return "timeout"
    if failed == _OVER_A_LIMIT:
        # The code is the same for time and memory, and a queue's own limits are not in the record.
        memory = job["requested_memory_bytes"]
        if memory and job["used_memory_bytes"] >= _NEAR_THE_LIMIT * memory:
            return "out_of_memory"
        limit = job["requested_walltime_s"]
        had_time_left = limit and (job["runtime_s"] or 0) < _NEAR_THE_LIMIT * limit
        return "out_of_memory" if had_time_left else "timeout"
    crashed = 128 < status < 160 and status not in _KILL_SIGNALS
    return (
        "cancelled" if status in _KILL_SIGNALS or (failed in _KILLED and not crashed) else "failed"
    )
