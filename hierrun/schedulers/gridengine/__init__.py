"""Grid Engine."""

from hierrun.schedulers.request_lines import Request, clock
from hierrun.schedulers.scheduler import Format, Readers, Scheduler, ScriptDialect, SubmitCommand


def _dialect() -> ScriptDialect:
    from hierrun.schedulers.gridengine.directives import DIALECT

    return DIALECT


def _readers() -> Readers:
    from hierrun.schedulers.gridengine import accounting

    log = Format("Grid Engine accounting", accounting.fits, accounting.read)
    return Readers([log])


def _request_lines(request: Request) -> list[str]:
    environment = "smp" if request.threads and request.nodes == 1 else "mpi"
    slots = f"-pe {environment} {request.tasks}  # qconf -spl lists your site's names"
    return [
        f"-l h_rt={clock(request.limit_s)}" if request.walltime_s else "",
        slots if request.tasks > 1 else "",
        f"-l h_vmem={request.memory_per_cpu}" if request.memory_bytes else "",
    ]


SCHEDULER = Scheduler(
    name="gridengine",
    title="Grid Engine",
    directive="#$",
    submit=SubmitCommand(
        "qsub",
        id_pattern=r"^(?:Your job(?:-array)? )?(\d+)(?:\.[\d:-]+)?(?: \(.*)?$",
        limit_pattern=r"[hs]_rt\s*=",
        limit_option=("-l", "h_rt={clock}"),
        site_variable="SGE_ROOT",
        most_values_of_option=2,  # -pe smp 8
    ),
    dialect=_dialect,
    readers=_readers,
    request_lines=_request_lines,
    rank=3,
)
