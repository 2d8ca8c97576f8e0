"""Read and edit what a job asks for in the options of sbatch."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from hierrun.jobs.reading.fields import Job, count, damage
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.arrays import parse_array
from hierrun.schedulers.directives import letter_options, named
from hierrun.schedulers.editing import Directives
from hierrun.schedulers.request_lines import amount, clock
from hierrun.schedulers.scheduler import Options, ScriptDialect
from hierrun.schedulers.slurm import SWITCHES, values

_LONG_NAMES = {
    "A": "account",
    "a": "array",
    "c": "cpus-per-task",
    "D": "chdir",
    "G": "gpus",
    "J": "job-name",
    "L": "licenses",
    "M": "clusters",
    "N": "nodes",
    "n": "ntasks",
    "p": "partition",
    "t": "time",
    "tasks": "ntasks",
    "tasks-per-node": "ntasks-per-node",
}
_MEMORY_OPTIONS = ("mem", "mem-per-cpu", "mem-per-gpu")


def _options(words: Sequence[str]) -> Options:
    given = letter_options(words, SWITCHES, long_names=True)
    return [(_LONG_NAMES.get(name, name), value) for name, value in given]


def _request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = named(given, name="job-name", queue="partition", account="account", workdir="chdir")
    job |= named(
        given, cluster="clusters", variables="export", licence="licenses", comment="comment"
    )
    nodes, cpus = _shape(given)
    told = {"SLURM_NTASKS": "ntasks", "SLURM_CPUS_PER_TASK": "cpus-per-task"}
    for variable, value in named(given, **told).items():
        job["variables"] = f"{job.get('variables', '')},{variable}={value}"
    if "time" in given:
        minutes = _value(values.seconds, "time", given) / 60
        job["requested_walltime_s"] = math.ceil(minutes) * 60 if minutes > 0 else None
    if "array" in given:
        job["array"] = parse_array(given["array"])
    if kind := _memory_option(options):
        each = _value(values.size, kind, given)
        copies = {"mem": nodes or 1, "mem-per-cpu": cpus or 1}.get(kind) or _gpus(given, nodes)
        job["requested_memory_bytes"] = each * copies
    return job | {"nodes": nodes, "cpus": cpus}


def _memory_option(options: Options) -> str | None:
    return next((name for name, _ in reversed(options) if name in _MEMORY_OPTIONS), None)


def _asked(given: dict[str, str], name: str) -> int | None:
    """The count given with an option, or the least of a range."""
    return count(given[name].partition("-")[0], f"--{name}") if name in given else None


def _shape(given: dict[str, str]) -> tuple[int | None, int | None]:
    """The job's nodes and cores."""
    nodes, tasks = _asked(given, "nodes"), _asked(given, "ntasks")
    threads, per_node = _asked(given, "cpus-per-task"), _asked(given, "ntasks-per-node")
    if not (nodes or tasks or threads or per_node):
        return None, None
    tasks = tasks or (nodes or 1) * (per_node or 1)
    if not nodes and (per_node or tasks == 1):
        nodes = math.ceil(tasks / (per_node or 1))
    return nodes, tasks * (threads or 1)


def _gpus(given: dict[str, str], nodes: int | None) -> int:
    generic = re.search(r"gpu(?::[a-z]\w*)?:(\d{1,9})", given.get("gres", ""))
    per_node = given.get("gpus-per-node", generic[1] if generic else "0").rpartition(":")[2]
    in_all = count(given.get("gpus", "0").rpartition(":")[2], "--gpus")
    return in_all or count(per_node, "--gpus-per-node") * (nodes or 1)


def _value(parse: Callable[[str], float], name: str, given: dict[str, str]) -> float:
    try:
        return parse(given[name])
    except ValueError as error:
        raise damage(f"--{name} {error}", given[name]) from None


def _set_time(script: Directives, limit_s: int) -> None:
    given = dict(script.options())
    if "time" in given:
        script.change("time", lambda _: clock(limit_s))
    else:
        script.add(f"--time={clock(limit_s)}")
    # sbatch refuses a least time above the limit.
    with suppress(ValueError):
        script.change(
            "time-min", lambda old: clock(limit_s) if values.seconds(old) > limit_s else old
        )


def _set_memory(script: Directives, total: float, source: Source) -> None:
    options = script.options()
    given, kind = dict(options), _memory_option(options)
    nodes, cpus = _shape(given)
    if kind == "mem" and math.isnan(values.size(given[kind])):
        script.notes.append("--mem=0 asks for all of each node's memory, and was kept.")
        return
    share = _share_of_fullest_node(given)
    per_cpu = amount(total / (cpus or 1))
    if kind == "mem-per-gpu":
        script.change(kind, lambda _: amount(total / (_gpus(given, nodes) or 1)))
    elif kind == "mem-per-cpu":
        script.change(kind, lambda _: per_cpu)
    elif not kind:
        script.add(f"--mem={amount(total * share)}" if share else f"--mem-per-cpu={per_cpu}")
    elif share or not nodes:
        script.change(kind, lambda _: amount(total * (share or 1)))
        if not share:
            script.notes.append(
                "--mem is for each node, and all the tasks may land on one. If they need several, "
                f"ask for --mem-per-cpu={per_cpu} instead."
            )
    else:
        script.swap(kind, f"--mem-per-cpu={per_cpu}")
        script.notes.append(
            "--mem became --mem-per-cpu, as without --ntasks-per-node Slurm may put most of the "
            "tasks on one node."
        )


def _share_of_fullest_node(given: dict[str, str]) -> float | None:
    """The most of the job's tasks that one node gets, unless that is Slurm's choice."""
    nodes, cpus = _shape(given)
    tasks = (cpus or 1) // (_asked(given, "cpus-per-task") or 1)
    if per_node := _asked(given, "ntasks-per-node"):
        return min(per_node / tasks, 1)
    if tasks == 1:
        return 1
    # Tasks are spread evenly over whole nodes.
    if nodes and (nodes == 1 or nodes >= tasks or "exclusive" in given):
        return math.ceil(tasks / nodes) / tasks
    return None


DIALECT = ScriptDialect(
    _options,
    _request,
    "SLURM_SUBMIT_DIR",
    "SLURM_JOB_NAME",
    stops_at_first_command=True,
    may_be_indented=False,
    part_separators=("hetjob", "packjob"),
    task_variables=("SLURM_ARRAY_TASK_ID",),
    run_variables=(
        "SLURM_JOB_ID",
        "SLURM_NTASKS",
        "SLURM_NPROCS",
        "SLURM_NNODES",
        "SLURM_JOB_NUM_NODES",
        "SLURM_NTASKS_PER_NODE",
        "SLURM_CPUS_PER_TASK",
        "SLURM_CPUS_ON_NODE",
    ),
    set_time=_set_time,
    set_memory=_set_memory,
)
