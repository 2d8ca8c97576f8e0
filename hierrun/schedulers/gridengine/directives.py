"""Read and edit what a job asks for in the options of Grid Engine's qsub."""

import re
from collections.abc import Mapping
from contextlib import suppress

from hierrun.jobs.licences import LicenceReader, licence_reader
from hierrun.jobs.reading.fields import Job, count, damage
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.arrays import parse_array
from hierrun.schedulers.directives import change_resource, named, resource_list, word_options
from hierrun.schedulers.editing import Directives
from hierrun.schedulers.request_lines import amount, clock
from hierrun.schedulers.scheduler import Options, ScriptDialect

_DURATION = re.compile(r"(?:(\d{0,12}):(\d{0,12}):)?(\d{0,12}(?:\.\d+)?)")
_SIZE = re.compile(r"(\d{1,20}(?:\.\d*)?)([kmgtKMGT]?)[bB]?")
_SHARE = re.compile(r"\d{0,9}\.0*[1-9]\d*")
_MEMORY_KEYS = ("h_vmem", "m_mem_free", "mem_free", "h_rss", "h_data", "virtual_free", "vf", "mem")


def _request(options: Options, source: Source) -> Job:
    given = dict(options)
    job = named(given, account="A") | named(given, name="N", queue="q", account="P")
    job |= named(given, workdir="wd", variables="v")
    slots = count(given["pe"].lstrip("-").partition("-")[0], "-pe") if "pe" in given else 1
    if "t" in given:
        job["array"] = parse_array(given["t"], given.get("tc", ""))
    return job | requested(resource_list(options), slots, licence_reader(source.options.solvers))


def requested(resources: Mapping[str, str], slots: int, among: LicenceReader) -> Job:
    """The job's time, memory and licences, from the resources of `-l`. Memory is for each slot.

    Whether a licence is too, only the site's complex says. A fraction of one must be.
    """
    resources = {key: "0" if v.upper() == "INFINITY" else v for key, v in resources.items()}
    limit = resources.get("h_rt", resources.get("s_rt"))
    memory = next((resources[key] for key in _MEMORY_KEYS if key in resources), None)
    shares = {key: round(float(v) * slots) for key, v in resources.items() if _SHARE.fullmatch(v)}
    return {
        "cpus": slots,
        "licence": among(resources | shares),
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


def _set_time(script: Directives, limit_s: int) -> None:
    asked = resource_list(script.options())
    if not (name := next((name for name in ("h_rt", "s_rt") if name in asked), None)):
        _add(script, f"h_rt={clock(limit_s)}")
        return
    change_resource(script, name, lambda _: clock(limit_s))
    if name == "h_rt" and "s_rt" in asked:
        # The soft limit warns the job, so it keeps its lead, up to a tenth of the time.
        lead_s = limit_s / 10
        with suppress(ValueError):
            lead_s = min(max(_seconds(asked["h_rt"]) - _seconds(asked["s_rt"]), 0), lead_s)
        change_resource(script, "s_rt", lambda _: clock(limit_s - lead_s))


def _set_memory(script: Directives, total: float, source: Source) -> None:
    job = _request(script.options(), source)
    size = amount(total / (job["cpus"] or 1))
    # Each is a limit or a reservation for one slot, and the job needs as much of them all.
    for name in (*_MEMORY_KEYS, "s_vmem", "s_rss", "s_data"):
        change_resource(script, name, lambda _: size)
    if resource_list(script.options()).keys().isdisjoint(_MEMORY_KEYS):
        _add(script, f"h_vmem={size}")


def _add(script: Directives, resource: str) -> None:
    # After -soft, every request is a mere wish.
    script.add(f"{'-hard ' if 'soft' in dict(script.options()) else ''}-l {resource}")


DIALECT = ScriptDialect(
    word_options,
    _request,
    "SGE_O_WORKDIR",
    "JOB_NAME",
    task_variables=("SGE_TASK_ID",),
    run_variables=("JOB_ID", "NSLOTS", "NHOSTS"),
    set_time=_set_time,
    set_memory=_set_memory,
)
