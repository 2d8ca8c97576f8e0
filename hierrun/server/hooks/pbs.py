"""The OpenPBS hook, for qsub and qalter. It keeps to the standard library of Python 3.6."""

import json
import math
import re
import secrets
import time
from pathlib import Path
from typing import Any

from hierrun.submission.client import ask

_LEAST_SOFT_WALLTIME_S = 60
_WORD_BYTES = 8


def on_event(
    pbs: Any, server: str, timeout_s: float, token_file: "str | None", records: "str | None"
) -> None:
    """Give the job a fitting soft walltime, and accept it. PBS rejects it if anything escapes."""
    event = pbs.event()
    try:
        if event.type == pbs.QUEUEJOB:
            now, queue = time.gmtime(), _queue(pbs, event.job)
            job = _job(event, queue)
            answer = ask(server, job, timeout_s, token_file)
            if not answer.get("sample"):
                _set_soft_walltime(pbs, event.job.Resource_List, queue, answer)
                if records:
                    _record(Path(records), now, job, answer)
        else:
            _lower_soft_walltime(pbs, event.job.Resource_List, event.job_o.Resource_List)
    except Exception as error:
        pbs.logmsg(pbs.LOG_WARNING, f"hierrun's hook stopped early: {error!a}")
    event.accept()


def _queue(pbs: Any, job: Any) -> Any:
    """The queue of a destination such as `workq`, `workq@server` or `@server`."""
    name = str(job.queue or "").partition("@")[0] or str(pbs.server().default_queue)
    return pbs.server().queue(name)


def _set_soft_walltime(pbs: Any, resources: Any, queue: Any, answer: "dict[str, Any]") -> None:
    # PBS refuses a soft walltime for a job that shrinks to fit.
    if resources["soft_walltime"] is not None or resources["min_walltime"] is not None:
        return
    # Failing that, the top of the range: a job that overruns upsets the plan that was built on it.
    estimate = answer.get("soft_walltime_s") or answer["runtime_high_s"]
    seconds = max(_LEAST_SOFT_WALLTIME_S, math.ceil(estimate))
    if seconds < _hard_limit(pbs, resources, queue):
        resources["soft_walltime"] = pbs.duration(seconds)


def _lower_soft_walltime(pbs: Any, changes: Any, current: Any) -> None:
    """Follow a lowered walltime down. PBS refuses one below the soft walltime."""
    walltime, soft = changes["walltime"], current["soft_walltime"]
    if walltime is None or soft is None or changes["soft_walltime"] is not None:
        return
    if 0 < int(walltime) < int(soft):
        changes["soft_walltime"] = pbs.duration(int(walltime))


def _record(
    folder: Path, now: time.struct_time, job: "dict[str, Any]", answer: "dict[str, Any]"
) -> None:
    """Leave a submission record. The job has no id yet, so its user, name and time must tell."""
    record = {
        "kind": "hierrun submission",
        "format_version": 1,
        "job_id": None,
        "submit_time": time.strftime("%Y-%m-%dT%H:%M:%SZ", now),
        "job": {**job, "solver": answer.get("solver")},
        "prediction": {n: v for n, v in answer.items() if not isinstance(v, (list, dict))},
    }
    name = f"{time.strftime('%Y%m%d', now)}-{secrets.token_hex(6)}.submission.json"
    scratch = folder / f".{name}"
    with scratch.open("x", encoding="ascii") as file:
        json.dump(record, file, indent=1)
    scratch.chmod(0o644)
    scratch.rename(folder / name)


def _hard_limit(pbs: Any, resources: Any, queue: Any) -> float:
    """The walltime that the job will have after defaults, which a soft one may not exceed."""
    if resources["walltime"] is not None:
        return int(resources["walltime"])
    if queue is None or queue.queue_type == pbs.QTYPE_ROUTE:
        return 0  # There is no telling which limit it will get.
    server = pbs.server()
    for limits in (
        queue.resources_default,
        server.resources_default,
        queue.resources_max,
        server.resources_max,
    ):
        if limits is not None and limits["walltime"] is not None:
            return int(limits["walltime"])
    return math.inf


def _job(event: Any, queue: Any) -> "dict[str, Any]":
    job, resources = event.job, event.job.Resource_List
    chunks = _chunks(str(resources["select"] or resources["nodes"] or ""))
    is_packed = "pack" in str(resources["place"] or "").split(":")
    named = [each.get("pas_applications_enabled") for _, each in chunks]
    texts = {
        "user": event.requestor,
        "name": job.Job_Name,
        "queue": queue,
        "account": job.Account_Name or job.project,
        "application": resources["software"] or next(filter(None, named), None),
        "workdir": (job.Variable_List or {}).get("PBS_O_WORKDIR"),
    }
    numbers = {
        "requested_walltime_s": int(resources["walltime"] or 0),
        "nodes": 1 if is_packed else sum(count for count, _ in chunks),
        "cpus": sum(count * _cpus(each) for count, each in chunks) or int(resources["ncpus"] or 0),
        "requested_memory_bytes": sum(count * _bytes(each.get("mem")) for count, each in chunks)
        or _bytes(resources["mem"]),
    }
    fields = {name: str(value) if value is not None else "" for name, value in texts.items()}
    return {name: value for name, value in {**fields, **numbers}.items() if value}


def _chunks(select: str) -> "list[tuple[int, dict[str, str]]]":
    """`2:ncpus=8:mem=16gb+ncpus=4` is two chunks of one kind and one of another.

    The older `nodes=2:ppn=8+bigmem01` has the same form.
    """
    chunks = []
    for chunk in filter(None, select.split("+")):
        count = re.split("[:#]", chunk)[0]
        resources = dict(re.findall(r"(\w+)=([^:#]*)", chunk))
        chunks.append((int(count) if count.isdigit() else 1, resources))
    return chunks


def _cpus(chunk: "dict[str, str]") -> int:
    return int(chunk.get("ppn", 1)) * int(chunk.get("ncpus", 1))


def _bytes(size: object) -> int:
    found = re.fullmatch(r"(\d+)([kmgtp]?)([bw]?)", str(size).lower())
    if not found:
        return 0
    factor = 1 << 10 * " kmgtp".index(found.group(2) or " ")
    return int(found.group(1)) * factor * (_WORD_BYTES if found.group(3) == "w" else 1)
