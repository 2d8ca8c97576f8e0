"""What a job asks for, from the options of bsub."""

import math
import re

from hierrun.files.values import BYTES_IN, parse_size
from hierrun.jobs.reading.records import Job, count, damage
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.directives import named, word_options
from hierrun.schedulers.scheduler import Options, ScriptDialect

_RESERVED = re.compile(r"rusage\[[^\[\]]*?\bmem=([\d.]+[a-z]*)(?:/(task|host|job))?", re.IGNORECASE)


def _request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = named(given, name="J", queue="q", account="P", application="app", workdir="cwd")
    requirement = " ".join(value for name, value in reversed(options) if name == "R")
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


def reserved_bytes(requirement: str, cpus: int, nodes: int, source: Source) -> float | None:
    """The job's memory in `rusage[mem=4000]`. Sites choose its unit and its scope."""
    if not (reserved := _RESERVED.search(requirement)):
        return None
    copies = {"task": cpus, "host": nodes}.get((reserved[2] or "").lower(), 1)
    if not reserved[2] and cpus > 1:
        source.assume("rusage[mem=] was taken to be for the whole job, not for each task or host.")
    return _size_bytes(reserved[1], "MB", source) * copies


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


DIALECT = ScriptDialect(word_options, _request, "LS_SUBCWD", "LSB_JOBNAME")
