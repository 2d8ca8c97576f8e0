"""Read a job's request and outcome, as qsub, qstat and the accounting log spell them."""

import functools
import re
from collections import Counter
from collections.abc import Mapping

from hierrun.files.values import BYTES_IN
from hierrun.jobs.licences import LicenceReader
from hierrun.jobs.reading.fields import Job, count, damage, reached

_DURATION = re.compile(r"(?:(?:(\d{1,12}):)?(\d{1,12}):)?(\d{1,12}(?:\.\d*)?)")
_SIZE = re.compile(r"(\d{1,20}(?:\.\d*)?)([kmgtp]?)([bw]?)", re.IGNORECASE)
_COUNT = re.compile(r"\d{1,9}")
_WORD_BYTES = 8
# The job-wide memory resources, the most telling first. Those with a `p` are for each process.
MEMORY_RESOURCES = ("mem", "pmem", "vmem", "pvmem")

_PRO_MARKS = ("exec_vnode", "Resource_List.select", "run_count", "project", "eligible_time")
_TORQUE_MARKS = ("owner", "Resource_List.neednodes", "total_execution_slots", "submit_args")
_PRO_EXITS = {
    -11: "cancelled",  # To be run again.
    -12: "cancelled",  # Checkpointed and stopped.
    -14: "node_failure",
    -20: "node_failure",
    -24: "cancelled",  # For using too many cores, as is the next.
    -25: "cancelled",
    -26: "out_of_memory",
    -27: "out_of_memory",
    -28: "timeout",
    -29: "timeout",
}
_TORQUE_EXITS = {-10: "out_of_memory", -11: "timeout", -12: "timeout"}
# SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV come from the job itself.
_CRASHES = {256 + signal for signal in (4, 6, 7, 8, 11)}


def seconds(text: str) -> float:
    if not (match := _DURATION.fullmatch(text)):
        raise damage("a walltime is not [[hours:]minutes:]seconds", text)
    return int(match[1] or 0) * 3600 + int(match[2] or 0) * 60 + float(match[3])


def size_bytes(text: str) -> float:
    if not (match := _SIZE.fullmatch(text)):
        raise damage("a size is not like 16gb", text)
    word = _WORD_BYTES if match[3].lower() == "w" else 1
    return float(match[1]) * BYTES_IN.get(match[2].lower(), 1) * word


def request(resources: Mapping[str, str]) -> Job:
    """The job's totals, from resources as `-l` or `Resource_List` names them."""
    job: Job = dict(_chunks(resources["select"])) if "select" in resources else {}
    if "ncpus" in resources:
        job["cpus"] = count(resources["ncpus"], "ncpus")
    if "nodes" in resources and "select" not in resources:
        job["nodes"], cpus = _torque_nodes(resources["nodes"])
        job["cpus"] = max(cpus, job.get("cpus", 0))
    elif "procs" in resources:
        job["cpus"] = count(resources["procs"], "procs")
    if "nodes" not in job and "nodect" in resources:
        job["nodes"] = count(resources["nodect"].partition(":")[0], "nodect")
    if "pack" in resources.get("place", "").split(":"):
        job["nodes"] = 1
    if name := memory_resource(resources):
        copies = job.get("cpus", 1) if name.startswith("p") else 1
        job["requested_memory_bytes"] = size_bytes(resources[name]) * copies
    if limit := resources.get("walltime") or resources.get("max_walltime"):
        job["requested_walltime_s"] = seconds(limit)
    job["application"] = resources.get("software") or job.get("application")
    return job


def memory_resource(resources: Mapping[str, str]) -> str | None:
    """The job-wide resource that states the job's memory, unless its chunks or nothing does."""
    in_chunks = "select" in resources and _chunks(resources["select"])["requested_memory_bytes"]
    names = MEMORY_RESOURCES[:1] if in_chunks else MEMORY_RESOURCES
    return next((name for name in names if name in resources), None)


def requested_licences(resources: Mapping[str, str], among: LicenceReader) -> str | None:
    """A job's `licence`, from its resources. Those of the whole job outrank its chunks' sums."""
    asked = {**_summed_over_chunks(resources.get("select", "")), **resources}
    for key in ("gres", "software"):  # Under Moab, `gres=abaqus+5` or `software=abaqus:5`.
        if key in asked:
            asked |= dict(re.findall(r"\b(\w+)[+:](\d+)\b", asked[key]))
    return among(asked)


@functools.lru_cache(maxsize=4096)
def _summed_over_chunks(select: str) -> dict[str, str]:
    totals: Counter[str] = Counter()
    for copies, asked in map(parse_chunk, filter(None, select.split("+"))):
        totals.update({name: copies * int(n) for name, n in asked.items() if _COUNT.fullmatch(n)})
    return {name: str(total) for name, total in totals.items()}


def request_and_use(attributes: Mapping[str, str], among: LicenceReader) -> Job:
    """What a job asked for and used, which accounting records and `qstat` spell alike."""
    prefix = "Resource_List."
    resources = {k[len(prefix) :]: v for k, v in attributes.items() if k.startswith(prefix)}
    job = request(resources) | {"licence": requested_licences(resources, among)}
    if hosts := attributes.get("exec_host"):
        # Chunks may share a host. `nodes` stays what was asked for, as that is all a script says.
        job["nodes"] = job.get("nodes") or len({at.partition("/")[0] for at in hosts.split("+")})
        job["cpus"] = job.get("cpus") or _cpus_on(hosts)
    if used := attributes.get("resources_used.walltime"):
        job["runtime_s"] = seconds(used)
    # Where virtual memory alone is asked for, that is what the job must stay within.
    kind = "vmem" if memory_resource(resources) in ("vmem", "pvmem") else "mem"
    if used := attributes.get(f"resources_used.{kind}"):
        job["used_memory_bytes"] = size_bytes(used)
    return job


def final_state(attributes: Mapping[str, str], job: Job, *, deleted: bool = False) -> str | None:
    text = attributes.get("Exit_status", attributes.get("exit_status"))
    if text is None:
        return "cancelled" if deleted else None
    if not re.fullmatch(r"-?\d{1,10}", text):
        raise damage("Exit_status is not a whole number", text)
    status = int(text)
    out_of_time = reached(job.get("runtime_s"), job.get("requested_walltime_s"))
    exits = _TORQUE_EXITS if _is_torque(attributes, out_of_time) else _PRO_EXITS
    if status == 0:
        return "completed"
    if status in exits:
        return exits[status]
    # 271 is SIGTERM, and does not say why it was sent.
    if out_of_time:
        return "timeout"
    return "cancelled" if deleted or (status > 256 and status not in _CRASHES) else "failed"


def _is_torque(attributes: Mapping[str, str], out_of_time: bool) -> bool:
    if any(mark in attributes for mark in _PRO_MARKS):
        return False
    if any(mark in attributes for mark in (*_TORQUE_MARKS, "Resource_List.nodes")):
        return attributes.get("Exit_status") not in ("-26", "-27", "-28", "-29")
    return out_of_time and attributes.get("Exit_status") == "-11"


def parse_chunk(chunk: str) -> tuple[int, dict[str, str]]:
    """The number of copies in `2:ncpus=8:mem=16gb`, and the resources of each."""
    parts = chunk.split(":")
    copies = 1 if "=" in parts[0] else count(parts[0], "a select's chunk count")
    return copies, {key.lower(): value for key, _, value in (p.partition("=") for p in parts)}


@functools.lru_cache(maxsize=4096)
def _chunks(select: str) -> Job:
    """`2:ncpus=8:mem=16gb+ncpus=4` is 3 chunks, with 20 cores and 32 GB."""
    job: Job = {"nodes": 0, "cpus": 0, "requested_memory_bytes": 0}
    for copies, asked in map(parse_chunk, select.split("+")):
        job["nodes"] += copies
        job["cpus"] += copies * count(asked.get("ncpus", "1"), "ncpus")
        job["requested_memory_bytes"] += copies * size_bytes(asked.get("mem", "0"))
        if application := asked.get("pas_applications_enabled") or asked.get("software"):
            job["application"] = application
    return job


def _torque_nodes(nodes: str) -> tuple[int, int]:
    """`2:ppn=8+bigmem01:ppn=4` is 3 nodes, with 20 cores."""
    hosts = cpus = 0
    for group in nodes.split("+"):
        first = group.partition(":")[0]
        copies = count(first, "nodes") if first.isdigit() else 1
        per_node = re.search(r"ppn=([^:#]*)", group)
        hosts += copies
        cpus += copies * (count(per_node[1], "ppn") if per_node else 1)
    return hosts, cpus


def _cpus_on(exec_host: str) -> int:
    """Count the cores in slots written `n1/0+n1/1`, `n1/0-3,6` or `n1/0*4`."""
    cpus = 0
    for slots in re.findall(r"/([\d,*-]+)", exec_host):
        for low, sign, high in re.findall(r"(\d{1,9})(?:([-*])(\d{1,9}))?", slots):
            cpus += int(high) if sign == "*" else int(high or low) - int(low) + 1
    return cpus
