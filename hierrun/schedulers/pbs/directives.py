"""Read and edit what a job asks for in the options of qsub, for PBS Pro and Torque."""

import functools
import re
from collections.abc import Callable
from contextlib import suppress

from hierrun.jobs.licences import licence_reader
from hierrun.jobs.reading.fields import Job
from hierrun.jobs.reading.source import Source
from hierrun.schedulers.arrays import parse_array
from hierrun.schedulers.directives import change_resource, letter_options, named, resource_list
from hierrun.schedulers.editing import Directives
from hierrun.schedulers.pbs import resources
from hierrun.schedulers.request_lines import amount, clock
from hierrun.schedulers.scheduler import Options, ScriptDialect


def _request(options: Options, source: Source) -> Job:
    given, asked = dict(options), resource_list(options)
    job = named(given, account="P") | named(given, name="N", queue="q", account="A")
    job |= named(given, variables="v") | named(given, workdir="w") | named(given, workdir="d")
    if "queue" in job:
        job["queue"] = job["queue"].partition("@")[0]
    if indices := given.get("J") or given.get("t"):
        attributes = ",".join(value for name, value in options if name == "W")
        throttle = re.search(r"max_run_subjobs=(\d+)", attributes)
        job["array"] = parse_array(indices, throttle[1] if throttle else "")
    job["licence"] = resources.requested_licences(asked, licence_reader(source.options.solvers))
    return job | resources.request(asked)


def _set_time(script: Directives, limit_s: int) -> None:
    asked = resource_list(script.options())
    # A job that shrinks to fit has two bounds, and may not have a walltime beside them.
    name = "max_walltime" if "min_walltime" in asked or "max_walltime" in asked else "walltime"
    name = "walltime" if "walltime" in asked else name
    if name in asked:
        change_resource(script, name, lambda _: clock(limit_s))
    else:
        script.add(f"-l {name}={clock(limit_s)}")
    for lower in ("min_walltime", "soft_walltime"):
        with suppress(ValueError):
            if resources.seconds(asked.get(lower, "0")) > limit_s:
                change_resource(script, lower, lambda _: clock(limit_s))


def _set_memory(script: Directives, total: float, source: Source) -> None:
    asked = resource_list(script.options())
    stated, cpus = resources.memory_resource(asked), resources.request(asked).get("cpus") or 1
    for name in resources.MEMORY_RESOURCES:
        need = total / cpus if name.startswith("p") else total
        change_resource(script, name, _exactly(need) if name == stated else _at_least(need))
    if "select" in asked and (not stated or "mem=" in asked["select"].lower()):
        change_resource(script, "select", functools.partial(_with_memory, total=total))
    elif not stated:
        script.add(f"-l mem={_size(total)}")


def _with_memory(select: str, total: float) -> str:
    """Share memory among chunks by their cores, but give none less than its share before."""
    chunks = select.split("+")
    try:
        whole = resources.request({"select": select})
    except ValueError:  # A later directive overrides this one.
        return select
    for position, chunk in enumerate(chunks):
        asked = resources.parse_chunk(chunk)[1]
        by_cores = int(asked.get("ncpus", "1")) / (whole["cpus"] or 1)
        before = resources.size_bytes(asked.get("mem", "0")) / (
            whole["requested_memory_bytes"] or 1
        )
        need = total * max(by_cores, before if _all_state_memory(select) else 0)
        chunk = _changed(chunk, "vmem", _at_least(need))
        with_memory = _changed(chunk, "mem", _exactly(need))
        chunks[position] = with_memory if "mem" in asked else f"{chunk}:mem={_size(need)}"
    return "+".join(chunks)


def _all_state_memory(select: str) -> bool:
    return all("mem" in resources.parse_chunk(chunk)[1] for chunk in select.split("+"))


def _changed(chunk: str, name: str, new: Callable[[str], str]) -> str:
    return re.sub(rf"(?i)((?:^|:){name}=)([^:]*)", lambda old: old[1] + new(old[2]), chunk)


def _size(size_bytes: float) -> str:
    return f"{amount(size_bytes).lower()}b"


def _exactly(need: float) -> Callable[[str], str]:
    return lambda _: _size(need)


def _at_least(need: float) -> Callable[[str], str]:
    """Raise a second limit that would kill the job before it used its memory."""

    def raised(old: str) -> str:
        with suppress(ValueError):
            if resources.size_bytes(old) >= need:
                return old
        return _size(need)

    return raised


DIALECT = ScriptDialect(
    functools.partial(letter_options, switches="fGhIVXxz"),
    _request,
    "PBS_O_WORKDIR",
    "PBS_JOBNAME",
    stops_at_first_command=True,
    task_variables=("PBS_ARRAY_INDEX", "PBS_ARRAYID"),
    run_variables=("PBS_JOBID", "PBS_NODEFILE", "NCPUS", "PBS_NP", "PBS_NUM_PPN"),
    set_time=_set_time,
    set_memory=_set_memory,
)
