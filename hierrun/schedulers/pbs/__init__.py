"""PBS Pro, OpenPBS and Torque."""

from hierrun.schedulers.request_lines import Request
from hierrun.schedulers.scheduler import Format, Readers, Scheduler, SubmitCommand


def _readers() -> Readers:
    from hierrun.schedulers.pbs import accounting, qstat, resources

    formats = [
        Format("qstat JSON", qstat.fits_json, qstat.read_json, "json"),
        Format("PBS accounting", accounting.fits, accounting.read),
        Format("qstat", qstat.fits_text, qstat.read_text),
    ]
    return Readers(resources.DIALECT, formats)


def _request_lines(request: Request) -> list[str]:
    chunk = f":ncpus={request.cpus_per_node}" if request.is_placed else ""
    chunk += f":mem={request.memory_per_node.lower()}b" if request.memory_bytes else ""
    return [
        f"-l walltime={request.clock:0>5}:00" if request.walltime_s else "",
        f"-l select={request.nodes}{chunk}" if chunk else "",
    ]


SCHEDULER = Scheduler(
    name="pbs",
    title="PBS",
    directive="#PBS",
    submit=SubmitCommand(
        "qsub",
        id_pattern=r"^(\d+(?:\[\])?(?:\.\S+)?)$",
        limit_pattern=r"walltime\s*=",
        limit_option=("-l", "walltime={clock}"),
        takes_script_arguments=False,
    ),
    readers=_readers,
    request_lines=_request_lines,
    rank=1,
)
