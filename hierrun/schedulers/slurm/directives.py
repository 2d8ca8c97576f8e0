"""What a job asks for, from the options of sbatch."""

import math
import re
from collections.abc import Callable, Sequence

from hierrun.jobs.reading.records import Job, count, damage
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.directives import letter_options, named
from hierrun.schedulers.scheduler import Options, ScriptDialect
from hierrun.schedulers.slurm import SWITCHES, values

_LONG_NAMES = {
    "A": "account",
    "c": "cpus-per-task",
    "D": "chdir",
    "J": "job-name",
    "M": "clusters",
    "N": "nodes",
    "n": "ntasks",
    "p": "partition",
    "t": "time",
}
_MEMORY_OPTIONS = ("mem", "mem-per-cpu", "mem-per-gpu")


def _options(words: Sequence[str]) -> Options:
    given = letter_options(words, SWITCHES, long_names=True)
    return [(_LONG_NAMES.get(name, name), value) for name, value in given]


def _request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = named(given, name="job-name", queue="partition", account="account", workdir="chdir")
    job |= named(given, cluster="clusters", variables="export")
    nodes, cpus = _shape(given)
    if "time" in given:
        minutes = _value(values.seconds, "time", given) / 60
        job["requested_walltime_s"] = math.ceil(minutes) * 60 if minutes > 0 else None
    if kind := next((name for name, _ in reversed(options) if name in _MEMORY_OPTIONS), None):
        amount = _value(values.size, kind, given)
        copies = {"mem": nodes or 1, "mem-per-cpu": cpus or 1}.get(kind) or _gpus(given, nodes)
        job["requested_memory_bytes"] = amount * copies
    return job | {"nodes": nodes, "cpus": cpus}


def _shape(given: dict[str, str]) -> tuple[int | None, int | None]:
    def asked(*names: str) -> int | None:
        name = next((name for name in names if name in given), None)
        return count(given[name].partition("-")[0], f"--{name}") if name else None

    nodes, tasks, threads = asked("nodes"), asked("ntasks", "tasks"), asked("cpus-per-task")
    per_node = asked("ntasks-per-node", "tasks-per-node")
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


DIALECT = ScriptDialect(
    _options,
    _request,
    "SLURM_SUBMIT_DIR",
    "SLURM_JOB_NAME",
    stops_at_first_command=True,
    may_be_indented=False,
    part_separators=("hetjob", "packjob"),
)
