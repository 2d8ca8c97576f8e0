"""`qstat -f`, as text and as its not quite legal JSON."""

import io
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from hierrun.files.source import FAULT
from hierrun.files.tables.times import read_times
from hierrun.jobs.licences import LicenceReader, licence_reader
from hierrun.jobs.reading.fields import Job, damage
from hierrun.jobs.reading.records import collect, note_single_user
from hierrun.jobs.reading.source import Source
from hierrun.jobs.table import WAITING_STATES
from hierrun.schedulers.pbs import lenient_json
from hierrun.schedulers.pbs.resources import final_state, request_and_use, seconds
from hierrun.schedulers.pbs.waiting import wait_reason

_JOB = re.compile(r"^Job Id: *(\S+)", re.M | re.I)
_ATTRIBUTE = re.compile(r" +([A-Za-z_][\w.-]*) =(?: (.*)|$)")
_JSON_START = re.compile(r'\A\s*\{|^\{\s*"timestamp"', re.M)
_JSON_KEY = re.compile(r'"pbs_(?:version|server)"\s*:|"Jobs"\s*:\s*\{')
_WORKDIR = re.compile(r"(?:^|,)PBS_O_WORKDIR=((?:\\.|[^,])*)")
_WITHOUT_BLANKS = ("Resource_List.select", "Resource_List.nodes", "exec_host")
_ONCE = ("Job_Name", "job_state")
_ENDED = ("F", "C", "X")
_STATES = (
    dict.fromkeys("QT", "queued") | dict.fromkeys("HW", "held") | dict.fromkeys("RESUB", "running")
)
_TIMES = {
    "submit_time": ("ctime", "qtime"),
    "eligible_time": ("etime",),
    "start_time": ("stime", "start_time"),
    "end_time": ("obittime", "comp_time"),
}


def fits_text(head: str) -> bool:
    return bool(_JOB.search(head) and re.search(r"^[ \t]+(Job_Name|job_state) = ", head, re.M))


def fits_json(head: str) -> bool:
    return bool(_JSON_START.search(head) and _JSON_KEY.search(head))


def read_text(source: Source) -> pd.DataFrame:
    return _read(source, _text_records(source))


def read_json(source: Source) -> pd.DataFrame:
    source.place = "job"
    return _read(source, enumerate(_json_records(source), start=1))


def _text_records(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    first_line, key = 0, ""
    parts: dict[str, list[str]] = {}
    for number, raw in enumerate(io.BytesIO(source.data), start=1):
        line = raw.decode().removesuffix("\n")
        job, attribute = _JOB.match(line), _ATTRIBUTE.match(line)
        # Where a job's first line is lost, its attributes must not pass for the previous job's.
        is_next = attribute and attribute[1] in _ONCE and (attribute[1] in parts or not parts)
        if job or is_next:
            if parts:
                yield first_line, _joined(parts)
            first_line, parts, key = number, {"id": [job[1] if job else ""]}, ""
        if parts and attribute:
            key = attribute[1]
            parts[key] = [attribute[2] or ""]
        elif key and line.startswith(("\t", " " * 8)):
            parts[key].append(line.removeprefix(" " * 8).removeprefix("\t"))
        elif line.strip():
            key = ""  # A line break inside a comment or a variable. What follows is not needed.
    if parts:
        yield first_line, _joined(parts)


def _joined(parts: dict[str, list[str]]) -> dict[str, str]:
    return {
        key: "".join(map(str.strip, lines) if key in _WITHOUT_BLANKS else lines)
        for key, lines in parts.items()
    }


def _json_records(source: Source) -> Iterator[dict[str, str]]:
    for document in lenient_json.documents(source):
        jobs = document.get("Jobs") if isinstance(document, dict) else None
        for job_id, attributes in jobs.items() if isinstance(jobs, dict) else ():
            yield _flattened(attributes if isinstance(attributes, dict) else {}) | {"id": job_id}


def _flattened(attributes: dict[str, Any]) -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in attributes.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": str(item) for name, item in value.items() if item is not None}
        elif value is not None:
            flat[key] = str(value)
    return flat


def _read(source: Source, records: Iterator[tuple[int, dict[str, str]]]) -> pd.DataFrame:
    among = licence_reader(source.options.solvers)

    def parse(attributes: dict[str, str]) -> Job | None:
        if "[]" in attributes["id"] and not source.options.keep_bad_rows:
            source.leave_out("array parents")
            return None
        if attributes.get("job_state") == "M" and not source.options.keep_bad_rows:
            source.leave_out("jobs moved to another server")
            return None
        return _job({key: value.strip() for key, value in attributes.items()}, among)

    jobs = collect(records, parse)
    note_single_user(jobs, source, "export as an operator, or set query_other_jobs")
    texts = {column: jobs.pop(keys[0]) for column, keys in _TIMES.items() if keys[0] in jobs}
    times, faults = read_times(texts, jobs.get("runtime_s"), source)
    for fault in faults:
        jobs[FAULT] = jobs[FAULT].fillna(fault)
    return jobs.assign(**times)


def _job(attributes: dict[str, str], among: LicenceReader) -> Job:
    if not attributes["id"]:
        raise ValueError("the record has no Job Id")
    job = request_and_use(attributes, among)
    if soft := attributes.get("Resource_List.soft_walltime"):
        job["stated_soft_walltime_s"] = seconds(soft)
    for keys in _TIMES.values():  # As text, until all the jobs' times are read together.
        job[keys[0]] = next((attributes[key] for key in keys if key in attributes), None)
    code = attributes.get("job_state", "")
    if code not in (*_STATES, *_ENDED, "M"):
        raise damage("job_state is missing or unknown", code)
    never_started = "runtime_s" not in job and not job["stime"]
    workdir = _WORKDIR.search(attributes.get("Variable_List", ""))
    project = attributes.get("project", "").removeprefix("_pbs_project_default")
    is_over = code in _ENDED
    state = final_state(attributes, job, deleted=never_started) if is_over else _STATES.get(code)
    if state in WAITING_STATES:
        job["wait_reason"] = wait_reason(attributes, among)
    return job | {
        "job_id": attributes["id"],
        "user": attributes.get("Job_Owner", "").partition("@")[0] or attributes.get("euser"),
        "group": attributes.get("egroup"),
        "account": attributes.get("Account_Name", project),
        "queue": attributes.get("queue"),
        "name": attributes.get("Job_Name"),
        "state": state,
        "workdir": workdir[1].replace("\\,", ",")
        if workdir
        else attributes.get("Variable_List.PBS_O_WORKDIR", attributes.get("init_work_dir")),
        "command": attributes.get("Submit_arguments", attributes.get("submit_args")),
    }
