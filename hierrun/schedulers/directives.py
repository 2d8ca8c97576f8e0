"""What a job asks for, from the options of sbatch, qsub or bsub."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from hierrun.jobs.reading.records import Job, count, damage
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.gridengine import accounting as gridengine
from hierrun.schedulers.lsf import accounting as lsf
from hierrun.schedulers.pbs import resources as pbs
from hierrun.schedulers.slurm import values as slurm

# Options by their long or only name, in the order given. Later ones override earlier ones.
Options = list[tuple[str, str]]


@dataclass(frozen=True)
class Dialect:
    prefix: str
    stops_at_first_command: bool
    options: Callable[[Sequence[str]], Iterator[tuple[str, str]]]
    request: Callable[[Options, Source], Job]


_SBATCH_LETTERS = {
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
_SBATCH_SWITCHES = "HhIkOQsVvW"
_QSUB_SWITCHES = "fGhIVXxz"
_SLURM_MEMORY = ("mem", "mem-per-cpu", "mem-per-gpu")


def _sbatch_options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            yield name, value if equals else following
        elif word.startswith("-") and (rest := word[1:].lstrip(_SBATCH_SWITCHES)):
            yield _SBATCH_LETTERS.get(rest[0], rest[0]), rest[1:] or following


def _qsub_options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith("-") and (rest := word[1:].lstrip(_QSUB_SWITCHES)):
            yield rest[0], rest[1:] or following


def _word_options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """bsub's and Grid Engine's names are words after one dash."""
    for position, word in enumerate(words):
        if joined := re.fullmatch(r"-([nWM])(\d.*)", word):
            yield joined[1], joined[2]
        elif word.startswith("-"):
            at = position + (2 if word == "-pe" else 1)
            yield word[1:], "".join(words[at : at + 1])


def _slurm_request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = _named(given, name="job-name", queue="partition", account="account", workdir="chdir")
    job |= _named(given, cluster="clusters", variables="export")
    nodes, cpus = _slurm_shape(given)
    if "time" in given:
        minutes = _slurm_value(slurm.seconds, "time", given) / 60
        job["requested_walltime_s"] = math.ceil(minutes) * 60 if minutes > 0 else None
    if kind := next((name for name, _ in reversed(options) if name in _SLURM_MEMORY), None):
        amount = _slurm_value(lambda text: slurm.memory(text)[0], kind, given)
        gpus = re.search(r"gpu(?::[a-z]\w*)?:(\d{1,9})", given.get("gres", ""))
        per_node = given.get("gpus-per-node", gpus[1] if gpus else "0").rpartition(":")[2]
        copies = {
            "mem": lambda: nodes or 1,
            "mem-per-cpu": lambda: cpus or 1,
            "mem-per-gpu": lambda: (
                count(given.get("gpus", "0").rpartition(":")[2], "--gpus")
                or count(per_node, "--gpus-per-node") * (nodes or 1)
            ),
        }
        job["requested_memory_bytes"] = amount * copies[kind]()
    return job | {"nodes": nodes, "cpus": cpus}


def _slurm_shape(given: dict[str, str]) -> tuple[int | None, int | None]:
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


def _slurm_value(parse: Callable[[str], float], name: str, given: dict[str, str]) -> float:
    try:
        return parse(given[name])
    except ValueError as error:
        raise damage(f"--{name} {error}", given[name]) from None


def _pbs_request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = _named(given, account="P") | _named(given, name="N", queue="q", account="A")
    job |= _named(given, variables="v") | _named(given, workdir="w") | _named(given, workdir="d")
    if "queue" in job:
        job["queue"] = job["queue"].partition("@")[0]
    return job | pbs.request(_resources(options))


def _lsf_request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = _named(given, name="J", queue="q", account="P", application="app", workdir="cwd")
    requirement = " ".join(value for name, value in reversed(options) if name == "R")
    cpus = count(given["n"].partition(",")[0], "-n") if "n" in given else None
    nodes = count(given["nnodes"], "-nnodes") if "nnodes" in given else None
    if span := re.search(r"span\[(hosts|ptile)=([1-9]\d{0,8})", requirement):
        nodes = int(span[2]) if span[1] == "hosts" else math.ceil((cpus or 1) / int(span[2]))
    if "W" in given:
        if not (limit := re.fullmatch(r"(?:(\d{1,9}):)?(\d{1,9})(?:/.*)?", given["W"])):
            raise damage("-W is not [hours:]minutes", given["W"])
        job["requested_walltime_s"] = int(limit[1] or 0) * 3600 + int(limit[2]) * 60
    memory = lsf.reserved_bytes(requirement, cpus or 1, nodes or 1, source)
    if memory is None and "M" in given:
        memory = lsf.size_bytes(given["M"].removesuffix("!"), "KB", source)
    return job | {"nodes": nodes, "cpus": cpus, "requested_memory_bytes": memory}


def _gridengine_request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = _named(given, account="A") | _named(given, name="N", queue="q", account="P")
    job |= _named(given, workdir="wd", variables="v")
    slots = count(given["pe"].lstrip("-").partition("-")[0], "-pe") if "pe" in given else 1
    return job | gridengine.request(_resources(options), slots) | {"cpus": slots}


def _named(given: dict[str, str], **names: str) -> Job:
    return {column: given[name] for column, name in names.items() if name in given}


def _resources(options: Options) -> dict[str, str]:
    """Everything asked for with `-l`. Torque also takes `nodes=1:ppn=4:walltime=1:00:00`."""
    lists = ",".join(value for name, value in options if name == "l")
    pairs = (item.partition("=") for item in lists.replace(":walltime=", ",walltime=").split(","))
    return {name.strip().lower(): value.strip() for name, _, value in pairs if value}


# sbatch obeys the other schedulers' lines too, so a script that has its own is taken as Slurm's.
DIALECTS = {
    "slurm": Dialect("#SBATCH", True, _sbatch_options, _slurm_request),
    "pbs": Dialect("#PBS", True, _qsub_options, _pbs_request),
    "lsf": Dialect("#BSUB", False, _word_options, _lsf_request),
    "gridengine": Dialect("#$", False, _word_options, _gridengine_request),
}
