"""Read and edit what a job asks for in the options of bsub."""

import math
import os
import re

from hierrun.errors import InputError
from hierrun.files.values import BYTES_IN, parse_size
from hierrun.jobs.licences import licences_among
from hierrun.jobs.reading.fields import Job, count, damage
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.arrays import parse_array
from hierrun.schedulers.directives import named, word_options
from hierrun.schedulers.editing import Directives
from hierrun.schedulers.request_lines import amount, clock
from hierrun.schedulers.scheduler import Options, ScriptDialect

_RESERVED = re.compile(r"rusage\[[^\[\]]*?\bmem=([\d.]+[a-z]*)(?:/(task|host|job))?", re.IGNORECASE)
_SCOPE_VARIABLE = "HIERRUN_LSF_MEMORY_PER"


def _request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = named(given, name="J", queue="q", account="P", application="app", workdir="cwd")
    requirement = _requirement(options)
    if array := re.search(r"\[(\d[^\[\]]*)\](%\d+)?$", given.get("J", "")):
        job["array"] = parse_array(array[1] + (array[2] or ""))
    job["licence"] = licences_among(reserved_resources(requirement), source.options.solvers)
    cpus = count(given["n"].partition(",")[0], "-n") if "n" in given else None
    nodes = count(given["nnodes"], "-nnodes") if "nnodes" in given else None
    if span := re.search(r"span\[(hosts|ptile)=([1-9]\d{0,8})", requirement):
        nodes = int(span[2]) if span[1] == "hosts" else math.ceil((cpus or 1) / int(span[2]))
    if "W" in given:
        if not (limit := re.fullmatch(r"(?:(\d{1,9}):)?(\d{1,9})(?:/.*)?", given["W"])):
            raise damage("-W is not [hours:]minutes", given["W"])
        job["requested_walltime_s"] = int(limit[1] or 0) * 3600 + int(limit[2]) * 60
    memory = reserved_bytes(requirement, cpus or 1, nodes or 1, source)
    if memory is None and "M" in given:
        memory = _size_bytes(given["M"].removesuffix("!"), "KB", source)
    return job | {"nodes": nodes, "cpus": cpus, "requested_memory_bytes": memory}


def _requirement(options: Options) -> str:
    return " ".join(value for name, value in reversed(options) if name == "R")


def reserved_resources(requirement: str) -> dict[str, str]:
    """The amounts in `rusage[mem=4000:abaqus=12]`. Of alternatives, the first counts."""
    usages = (each.partition("||")[0] for each in re.findall(r"rusage\[([^\[\]]*)", requirement))
    return dict(re.findall(r"\b(\w+)\s*=\s*([\w.]+)", " ".join(usages)))


def reserved_bytes(requirement: str, cpus: int, nodes: int, source: Source) -> float | None:
    """The job's memory in `rusage[mem=4000]`. Sites choose its unit and its scope."""
    if not (reserved := _RESERVED.search(requirement)):
        return None
    scope = (reserved[2] or _site_scope()).lower()
    if not scope and cpus > 1:
        source.assume(
            "rusage[mem=] was taken to be for each host, as is LSF's default. If your site "
            f"reserves it for each task, set {_SCOPE_VARIABLE}=task."
        )
    return _size_bytes(reserved[1], "MB", source) * {"task": cpus, "job": 1}.get(scope, nodes)


def _site_scope() -> str:
    """What the site says that `rusage[mem=]` is for, if it says."""
    scope = os.environ.get(_SCOPE_VARIABLE, "").strip().lower()
    if scope not in ("", "task", "host", "job"):
        raise InputError(f"{_SCOPE_VARIABLE} is {scope!r}. Set it to task, host or job.")
    return scope


def _size_bytes(text: str, default_unit: str, source: Source) -> float:
    unit = source.options.unit_of("requested_memory_bytes")
    if unit is None and text[-1:].isdigit():
        source.assume(
            f"memory without a unit was read as {default_unit}. If LSF_UNIT_FOR_LIMITS says "
            "otherwise, give --unit memory=GB or the like."
        )
    try:
        return parse_size(text, BYTES_IN[unit or default_unit.lower()])
    except (ValueError, KeyError):
        raise damage("a size is not like 4000 or 4GB", text) from None


def _set_time(script: Directives, limit_s: int) -> None:
    limit = clock(limit_s).removesuffix(":00")
    if "W" in dict(script.options()):
        script.change("W", lambda old: re.sub(r"^[^/]*", limit, old))
    else:
        script.add(f"-W {limit}")


def _set_memory(script: Directives, total: float, source: Source) -> None:
    options = script.options()
    job, requirement = _request(options, source), _requirement(options)
    cpus, nodes = job["cpus"] or 1, job["nodes"] or 1
    tile = re.search(r"span\[ptile=([1-9]\d{0,8})", requirement)
    shares = {
        "task": 1 / cpus,
        "host": min(int(tile[1]) / cpus, 1) if tile else 1 / nodes,
        "job": 1,
    }
    sizes = {scope: f"{amount(total * share)}B" for scope, share in shares.items()}
    # Unsaid, the scope is the site's choice, and the wrong guess would multiply the request.
    unsaid = "" if _site_scope() or cpus == 1 else "/host"

    def resized(old: re.Match[str]) -> str:
        size = sizes[(old[2] or _site_scope() or "host").lower()]
        return f"{old[0][: old.start(1) - old.start()]}{size}{f'/{old[2]}' if old[2] else unsaid}"

    if reserved := _RESERVED.search(requirement):
        script.change("R", lambda old: _RESERVED.sub(resized, old))
        size = sizes[(reserved[2] or _site_scope() or "host").lower()]
        # Some sites insist that the limit, the selection and the reservation agree.
        same = re.compile(rf"(?<=mem>)(=?){re.escape(reserved[1])}(?![\w.])")
        script.change("R", lambda old: same.sub(rf"\g<1>{size}", old))
        limits = {reserved[1]: size, f"{reserved[1]}!": size}
        script.change("M", lambda old: _limit(old, limits.get(old, sizes["host"])))
    elif "M" in dict(options):
        script.change("M", lambda old: _limit(old, sizes["job"]))
    else:
        scope = "host" if job["nodes"] else "task"
        script.add(f'-R "rusage[mem={sizes[scope]}/{scope}]"')


def _limit(old: str, size: str) -> str:
    return f"{size}!" if old.endswith("!") else size


DIALECT = ScriptDialect(
    word_options,
    _request,
    "LS_SUBCWD",
    "LSB_JOBNAME",
    task_variables=("LSB_JOBINDEX",),
    run_variables=("LSB_JOBID", "LSB_DJOB_NUMPROC", "LSB_MAX_NUM_PROCESSORS"),
    set_time=_set_time,
    set_memory=_set_memory,
)
