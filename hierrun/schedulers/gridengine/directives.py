"""What a job asks for, from the options of Grid Engine's qsub."""

import re
from collections.abc import Mapping

from hierrun.jobs.reading.records import Job, count, damage
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.directives import named, resource_list, word_options
from hierrun.schedulers.scheduler import Options, ScriptDialect

_DURATION = re.compile(r"(?:(\d{0,12}):(\d{0,12}):)?(\d{0,12}(?:\.\d+)?)")
_SIZE = re.compile(r"(\d{1,20}(?:\.\d*)?)([kmgtKMGT]?)[bB]?")
_MEMORY_KEYS = ("h_vmem", "m_mem_free", "mem_free", "h_rss", "h_data", "virtual_free", "vf", "mem")


def _request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = named(given, account="A") | named(given, name="N", queue="q", account="P")
    job |= named(given, workdir="wd", variables="v")
    slots = count(given["pe"].lstrip("-").partition("-")[0], "-pe") if "pe" in given else 1
    return job | limits(resource_list(options), slots) | {"cpus": slots}


def limits(resources: Mapping[str, str], slots: int) -> Job:
    """The job's time and memory, from the resources of `-l`. Memory is for each slot."""
    resources = {key: "0" if v.upper() == "INFINITY" else v for key, v in resources.items()}
    limit = resources.get("h_rt", resources.get("s_rt"))
    memory = next((resources[key] for key in _MEMORY_KEYS if key in resources), None)
    return {
        "requested_walltime_s": _seconds(limit) if limit else None,
        "requested_memory_bytes": _size_bytes(memory) * slots if memory else None,
    }


def _seconds(text: str) -> float:
    if not (match := _DURATION.fullmatch(text)):
        raise damage("h_rt is not seconds or hours:minutes:seconds", text)
    return int(match[1] or 0) * 3600 + int(match[2] or 0) * 60 + float(match[3] or 0)


def _size_bytes(text: str) -> float:
    """Parse a size, in which `k` is 1000 and `K` is 1024."""
    if not (match := _SIZE.fullmatch(text)):
        raise damage("a size is not like 4G", text)
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    return float(match[1]) * float((1000 if match[2].islower() else 1024) ** power)


DIALECT = ScriptDialect(word_options, _request, "SGE_O_WORKDIR", "JOB_NAME")
