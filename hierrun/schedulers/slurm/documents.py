"""Read `sacct --json` and `squeue --json`. Schemas vary, so each value's shape decides."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from hierrun.schedulers.slurm.values import SENTINEL

# Where sacct, and where squeue, keeps each value that needs no more than finding.
_PATHS = {
    "User": ("user", "user_name"),
    "Group": ("group", "group_name"),
    "Reason": ("state.reason", "state_reason"),
    "Submit": ("time.submission", "submit_time"),
    "Eligible": ("time.eligible", "eligible_time"),
    "Start": ("time.start", "start_time"),
    "End": ("time.end", "end_time"),
    "ElapsedRaw": ("time.elapsed", None),
    "TimelimitRaw": ("time.limit", "time_limit"),
    "NNodes": ("allocation_nodes", "node_count"),
    "ReqCPUS": ("required.CPUs", None),
    "NCPUS": (None, "cpus"),
    "ReqTRES": (None, "tres_req_str"),
    "WorkDir": ("working_directory", "current_working_directory"),
    "SubmitLine": ("submit_line", "command"),
    "Cluster": ("cluster", "cluster"),
    "Account": ("account", "account"),
    "Partition": ("partition", "partition"),
    "JobName": ("name", "name"),
    "Comment": ("comment.job", "comment"),
    "Licenses": ("licenses", "licenses"),
}


def is_job(record: Mapping[str, Any]) -> bool:
    from_sacct = isinstance(record.get("time"), dict) and isinstance(record.get("state"), dict)
    from_squeue = "job_state" in record and bool(record.keys() & {"user_name", "time_limit"})
    return "job_id" in record and (from_sacct or from_squeue)


def fields(job: Mapping[str, Any]) -> dict[str, object]:
    """A job under sacct's headings."""
    is_live = "job_state" in job
    paths = {heading: both[is_live] for heading, both in _PATHS.items()}
    found = {heading: _at(job, path) for heading, path in paths.items() if path}
    return found | (_from_squeue(job) if is_live else _from_sacct(job))


def _from_sacct(job: Mapping[str, Any]) -> dict[str, object]:
    asked, given = _counts(_at(job, "tres.requested")), _counts(_at(job, "tres.allocated"))
    tres = [f"mem={given['mem']}M"] if "mem" in given else []
    tres += [f"{kind}={n}" for kind, n in (given or asked).items() if kind.startswith("license/")]
    return {
        "JobID": _job_id(job, "array.job_id array.task_id array.task het.job_id het.job_offset"),
        "State": _state(_at(job, "state.current")),
        "NCPUS": given.get("cpu") or asked.get("cpu"),
        "ReqNodes": asked.get("node"),
        "ReqMem": f"{asked['mem']}M" if "mem" in asked else _memory(_at(job, "required")),
        "AllocTRES": ",".join(tres),
        "MaxRSS": _peak_memory(_at(job, "steps")),
    }


def _peak_memory(steps: object) -> int:
    """The most that steps held together. Slurm files their use under "requested"."""
    largest, changes = 0, []
    for step in steps if isinstance(steps, list) else ():
        task, total = (
            _counts(_at(step, f"tres.requested.{statistic}")).get("mem", 0)
            for statistic in ("max", "total")
        )
        largest = max(largest, task, total)
        start, end = _at(step, "time.start"), _at(step, "time.end")
        if isinstance(start, int) and isinstance(end, int):
            changes += [(start, total), (end or math.inf, -total)]
    return max([largest, *itertools.accumulate(change for _, change in sorted(changes))])


def _from_squeue(job: Mapping[str, Any]) -> dict[str, object]:
    ids = "array_job_id array_task_id array_task_string het_job_id het_job_offset"
    return {
        "JobID": _job_id(job, ids),
        "State": _state(job["job_state"]),
        "ReqMem": None if "mem=" in str(job.get("tres_req_str")) else _memory(job),
    }


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    if isinstance(value, dict) and "number" in value:
        return value["number"] if value.get("set", True) and not value.get("infinite") else None
    return value


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 21 else value


def _job_id(job: Mapping[str, Any], paths: str) -> object:
    array, task, tasks, leader, offset = (_whole(_at(job, path)) for path in paths.split())
    if array and isinstance(task, int) and task < SENTINEL:
        return f"{array}_{task}"
    if array and tasks not in (None, ""):
        return f"{array}_[{_task_list(str(tasks))}]"
    return f"{leader}+{offset or 0}" if leader else job.get("job_id")


def _task_list(tasks: str) -> str:
    """`0x6` as `1,2`: the database keeps waiting tasks as a mask of bits."""
    try:
        bits = bin(int(tasks, 16))[:1:-1] if tasks.startswith("0x") else ""
    except ValueError:
        return tasks
    return ",".join(str(task) for task, bit in enumerate(bits) if bit == "1") or tasks


def _state(state: object) -> object:
    """The state alone, where a list has flags after it."""
    if isinstance(state, list):
        return "REQUEUED" if "REQUEUED" in state else next(iter(state), None)
    return state


def _counts(tres: object) -> dict[str, int]:
    items = tres if isinstance(tres, list) else []
    pairs = ((_kind(item), _whole(_at(item, "count"))) for item in items)
    return {kind: count for kind, count in pairs if isinstance(count, int) and count > 0}


def _kind(resource: object) -> str:
    kind = str(_at(resource, "type"))
    return f"license/{_at(resource, 'name')}" if kind == "license" else kind


def _memory(required: object) -> str | None:
    for key, scope in (("memory_per_cpu", "c"), ("memory_per_node", "n"), ("memory", "n")):
        if isinstance(amount := _whole(_at(required, key)), int) and amount:
            return f"{amount % 2**64}M{scope}"
    return None
