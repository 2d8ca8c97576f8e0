"""Grid Engine."""

from hierrun.schedulers.scheduler import Format, Readers, Scheduler, SubmitCommand


def _readers() -> Readers:
    from hierrun.schedulers.gridengine import accounting, directives

    log = Format("Grid Engine accounting", accounting.fits, accounting.read)
    return Readers(directives.DIALECT, [log])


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
    readers=_readers,
    rank=3,
)
