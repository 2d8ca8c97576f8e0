"""The OpenPBS queuejob hook. It keeps to the standard library of Python 3.6."""

import math
import re
from typing import Any

from hierrun.submission.client import ask

_LEAST_SOFT_WALLTIME_S = 60
_WORD_BYTES = 8


def on_queuejob(pbs: Any, server: str, timeout_s: float, token_file: "str | None") -> None:
    """Set the job's soft walltime, and accept it. PBS would reject it if anything escaped."""
    event = pbs.event()
    try:
        _set_soft_walltime(pbs, event, server, timeout_s, token_file)
    except Exception as error:
        pbs.logmsg(pbs.LOG_WARNING, f"hierrun left a job unchanged: {error!a}")
    event.accept()


def _set_soft_walltime(
    pbs: Any, event: Any, server: str, timeout_s: float, token_file: "str | None"
) -> None:
    resources = event.job.Resource_List
    # PBS refuses a soft walltime for a job that shrinks to fit.
    if resources["soft_walltime"] is not None or resources["min_walltime"] is not None:
        return
    queue = pbs.server().queue(str(event.job.queue or pbs.server().default_queue))
    answer = ask(server, _job(event, queue), timeout_s, token_file)
    # The upper end of the range: a job that overruns upsets the plan that was built on it.
    seconds = max(_LEAST_SOFT_WALLTIME_S, math.ceil(answer["runtime_high_s"]))
    if not answer.get("sample") and seconds < _hard_limit(pbs, resources, queue):
        resources["soft_walltime"] = pbs.duration(seconds)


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
    chunks = _chunks(str(resources["select"] or ""))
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
        "nodes": sum(count for count, _ in chunks),
        "cpus": sum(count * int(each.get("ncpus", 1)) for count, each in chunks)
        or int(resources["ncpus"] or 0),
        "requested_memory_bytes": sum(count * _bytes(each.get("mem")) for count, each in chunks)
        or _bytes(resources["mem"]),
    }
    fields = {name: str(value) if value is not None else "" for name, value in texts.items()}
    return {name: value for name, value in {**fields, **numbers}.items() if value}


def _chunks(select: str) -> "list[tuple[int, dict[str, str]]]":
    """`2:ncpus=8:mem=16gb+ncpus=4` is two chunks of one kind and one of another."""
    chunks = []
    for chunk in filter(None, select.split("+")):
        count = chunk.partition(":")[0]
        resources = dict(re.findall(r"(\w+)=([^:]*)", chunk))
        chunks.append((int(count) if count.isdigit() else 1, resources))
    return chunks


def _bytes(size: object) -> int:
    found = re.fullmatch(r"(\d+)([kmgtp]?)([bw]?)", str(size).lower())
    if not found:
        return 0
    factor = 1 << 10 * " kmgtp".index(found.group(2) or " ")
    return int(found.group(1)) * factor * (_WORD_BYTES if found.group(3) == "w" else 1)
