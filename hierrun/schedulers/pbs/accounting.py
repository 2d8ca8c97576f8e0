"""Accounting logs: a line `time;type;id;attributes` for each event."""

import re

import pandas as pd

from hierrun.jobs.licences import LicenceReader, licence_reader
from hierrun.jobs.reading.fields import Job, damage
from hierrun.jobs.reading.records import RUN_TOGETHER, collect, unix_time
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.pbs.resources import final_state, request_and_use

_RECORD = re.compile(r"^\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(?:\.\d+)?;([A-Za-z]);([^;\n]*);", re.M)
_SECOND_RECORD = re.compile(r";[A-Za-z];\d[^;\s]*;")
# Quotes inside a value are not escaped, so a value ends only where another attribute begins.
_KEY = r"[A-Za-z_][\w.-]*="
_ATTRIBUTE = re.compile(rf"""(?<!\S)({_KEY})(?:(["'])(.{{0,4096}}?)\2(?= +{_KEY}|$)|(\S*))""")
_CUT_CLOCK = re.compile(r"resources_used\.walltime=(\d+:\d?\d?|\d+:\d\d:\d?)?$")
_TIMES = {
    "submit_time": "ctime",
    "eligible_time": "etime",
    "start_time": "start",
    "end_time": "end",
}

fits = _RECORD.search


def read(source: Source) -> pd.DataFrame:
    deleted: set[str] = set()
    among = licence_reader(source.options.solvers)
    last_line = source.data[source.data.rfind(b"\n") + 1 :].decode()

    def parse(line: str) -> Job | None:
        if not (record := _RECORD.match(line)):
            raise damage("not an accounting record", line)
        if _SECOND_RECORD.search(line, record.end()):
            raise ValueError(RUN_TOGETHER)
        if line == last_line and _CUT_CLOCK.search(line):
            raise ValueError("the record is cut short")
        kind, job_id = record.groups()
        if kind in "DA":
            deleted.add(job_id)
        if kind not in "ER":
            source.leave_out("records of events other than a job's end")
            return None
        if "[]" in job_id:
            source.leave_out("array parents")
            return None
        job = _job(job_id, _attributes(line[record.end() :]), job_id in deleted, among)
        if kind == "E":
            return job
        if not (job["start_time"] and job["runtime_s"]):
            source.leave_out("attempts that never ran")
            return None
        cut_short = job["state"] in ("node_failure", "timeout", "out_of_memory")
        return job if cut_short else job | {"state": "cancelled"}

    return collect(source.lines(), parse)


def _attributes(text: str) -> dict[str, str]:
    if '"' not in text and "'" not in text:
        return {key: value for key, _, value in (word.partition("=") for word in text.split())}
    return {key[:-1]: inside or bare for key, _, inside, bare in _ATTRIBUTE.findall(text)}


def _job(job_id: str, attributes: dict[str, str], deleted: bool, among: LicenceReader) -> Job:
    job = request_and_use(attributes, among)
    job |= {column: unix_time(attributes.get(key, "0"), key) for column, key in _TIMES.items()}
    if not ("end" in attributes or "runtime_s" in job):
        raise ValueError("the record is cut short")
    start, end = job["start_time"], job["end_time"]
    never_started = start is None and not job.get("runtime_s")
    if never_started:
        job["runtime_s"] = None
    else:
        job.setdefault("runtime_s", end - start if start and end else None)
    project = attributes.get("project")
    return job | {
        "job_id": job_id,
        "user": attributes.get("user"),
        "group": attributes.get("group"),
        "account": attributes.get(
            "account", None if project == "_pbs_project_default" else project
        ),
        "queue": attributes.get("queue"),
        "name": attributes.get("jobname"),
        "submit_time": job["submit_time"] or unix_time(attributes.get("qtime", "0"), "qtime"),
        "state": final_state(attributes, job, deleted=deleted or never_started),
    }
