"""PBS Pro, OpenPBS and Torque."""

from hierrun.schedulers.request_lines import Request, clock
from hierrun.schedulers.scheduler import Format, Readers, Scheduler, ScriptDialect, SubmitCommand


def _dialect() -> ScriptDialect:
    from hierrun.schedulers.pbs.directives import DIALECT

    return DIALECT


def _readers() -> Readers:
    from hierrun.schedulers.pbs import accounting, qstat

    formats = [
        Format("qstat JSON", qstat.fits_json, qstat.read_json, "json"),
        Format("PBS accounting", accounting.fits, accounting.read),
        Format("qstat", qstat.fits_text, qstat.read_text),
    ]
    return Readers(formats)


def _request_lines(request: Request) -> list[str]:
    cores = request.cpus_per_node
    processes = f"mpiprocs=1:ompthreads={cores}" if request.threads else f"mpiprocs={cores}"
    chunk = f":ncpus={cores}:{processes}" if request.is_placed else ""
    chunk += f":mem={request.memory_per_node.lower()}b" if request.memory_bytes else ""
    return [
        f"-l walltime={clock(request.limit_s)}" if request.walltime_s else "",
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
        before_command=("--",),
    ),
    dialect=_dialect,
    readers=_readers,
    request_lines=_request_lines,
    rank=1,
    extend="qalter -l walltime={hours}:{minutes}:00 {job}",
)
