"""IBM Spectrum LSF."""

from hierrun.schedulers.lsf.estimate import estimate_options
from hierrun.schedulers.request_lines import Request, clock
from hierrun.schedulers.scheduler import Format, Readers, Scheduler, ScriptDialect, SubmitCommand


def _dialect() -> ScriptDialect:
    from hierrun.schedulers.lsf.directives import DIALECT

    return DIALECT


def _readers() -> Readers:
    from hierrun.schedulers.lsf import accounting

    return Readers([Format("LSF accounting", accounting.fits, accounting.read)])


def _request_lines(request: Request) -> list[str]:
    span = "hosts=1" if request.nodes == 1 else f"ptile={request.cpus_per_node}"
    # Without a unit and a scope, each site reads the amount in its own way.
    return [
        f"-W {clock(request.limit_s).removesuffix(':00')}" if request.walltime_s else "",
        f'-n {request.tasks} -R "span[{span}]"' if request.is_placed else "",
        f'-R "rusage[mem={request.memory_per_node}B/host]"' if request.memory_bytes else "",
    ]


SCHEDULER = Scheduler(
    name="lsf",
    title="LSF",
    directive="#BSUB",
    submit=SubmitCommand(
        "bsub",
        id_pattern=r"^Job <(\d+)> is submitted",
        limit_pattern=r"\s-W(?!e)",
        limit_option=("-W", "{minutes}"),
        reads_stdin=True,  # bsub obeys #BSUB lines only in a script that comes that way.
        takes_script_arguments=False,
        estimate_options=estimate_options,
    ),
    dialect=_dialect,
    readers=_readers,
    request_lines=_request_lines,
    rank=2,
    extend="bmod -W {hours}:{minutes} {job}",
)
