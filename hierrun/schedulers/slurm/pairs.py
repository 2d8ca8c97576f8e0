"""`scontrol show job` and the job completion log, which both list Key=Value pairs."""

import re
from collections.abc import Iterator

from hierrun.files.report import quoted
from hierrun.files.source import FAULT
from hierrun.files.tables.grid import Grid, from_records
from hierrun.jobs.reading.records import RUN_TOGETHER
from hierrun.jobs.reading.source import Source

_START = re.compile(r"^ *JobId=\d+ ", re.M)
_KEY = re.compile(r"\s([A-Z][\w/:]*)=")
# A name or a command may hold what looks like a pair, so each runs up to the key that follows it.
_FREE_TEXT = {
    "JobName": re.compile(r"\s(?:Job)?Name=(.*?)(?=\s(?:UserId|JobState)=|$)", re.M),
    "SubmitLine": re.compile(r"\sCommand=(.*?)(?=\s(?:SubmitLine|WorkDir)=|$)", re.M),
    "Comment": re.compile(r"\sComment=(.*?)(?=\s(?:Std\w+|Power|\w*Tres\w*|Mail\w+)=|$)", re.M),
}
_NO_TASK = str(2**32 - 2)
_AS_IN_SACCT = "Cluster Account Partition Reason ReqTRES AllocTRES NodeList WorkDir Licenses"
_HEADINGS = {
    "UserId": "User",
    "GroupId": "Group",
    "JobState": "State",
    "SubmitTime": "Submit",
    "EligibleTime": "Eligible",
    "StartTime": "Start",
    "EndTime": "End",
    "RunTime": "Elapsed",
    "TimeLimit": "Timelimit",
    "NumNodes": "NNodes",
    "NodeCnt": "NNodes",
    "NumCPUs": "NCPUS",
    "ProcCnt": "NCPUS",
    "TRES": "ReqTRES",
    "Tres": "ReqTRES",
}


def fits(head: str) -> bool:
    return _START.search(head) is not None and "JobState=" in head


def read(source: Source) -> Grid:
    return from_records(((line, _fields(text)) for line, text in _records(source)), source)


def _records(source: Source) -> Iterator[tuple[int, str]]:
    """Each record and where it starts: one line, with the indented lines that follow it."""
    first = 0
    lines: list[str] = []
    for number, line in source.lines():
        if lines and (_START.match(line) or not line[0].isspace()):
            yield first, "\n".join(lines)
            lines = []
        first = first if lines else number
        lines.append(line)
    if lines:
        yield first, "\n".join(lines)


def _fields(record: str) -> dict[str, str]:
    if not _START.match(record):
        return {FAULT: f"not a job's record: {quoted(record)}"}
    fields = {}
    for heading, pattern in _FREE_TEXT.items():
        if found := pattern.search(record):
            fields[heading] = found[1]
            record = record[: found.start()] + record[found.end() :]
    _, *parts = _KEY.split(" " + record)
    pairs = {key: value.strip() for key, value in zip(parts[-2::-2], parts[::-2], strict=True)}
    fields |= {heading: pairs[key] for key, heading in _HEADINGS.items() if key in pairs}
    fields |= {key: pairs[key] for key in _AS_IN_SACCT.split() if key in pairs}
    for heading in ("User", "Group"):
        fields[heading] = fields.get(heading, "").partition("(")[0]
    fields = {key: text for key, text in fields.items() if text not in ("(null)", "unknown")}
    if "JobState" not in pairs or not pairs.keys() & {"EndTime", "RunTime", "TimeLimit"}:
        fields[FAULT] = "the record is cut short"
    elif record.count(" JobState=") > 1:
        fields[FAULT] = RUN_TOGETHER
    return fields | {"JobID": _job_id(pairs), "ReqMem": _memory(pairs)}


def _job_id(pairs: dict[str, str]) -> str:
    if (task := pairs.get("ArrayTaskId")) and task not in (_NO_TASK, "N/A"):
        array = pairs.get("ArrayJobId", pairs["JobId"])
        return f"{array}_{task}" if task.isdigit() else f"{array}_[{task}]"
    if "HetJobId" in pairs and "HetJobOffset" in pairs:
        return f"{pairs['HetJobId']}+{pairs['HetJobOffset']}"
    return pairs["JobId"]


def _memory(pairs: dict[str, str]) -> str:
    if any("mem=" in pairs.get(key, "") for key in ("TRES", "ReqTRES")):
        return ""
    scopes = {"MinMemoryCPU": "c", "MinMemoryNode": "n"}
    return next((pairs[key] + scope for key, scope in scopes.items() if key in pairs), "")
