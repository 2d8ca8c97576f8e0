"""Slurm. Each of its listings becomes a grid of text under sacct's headings, read by `fields`."""

from hierrun.schedulers.request_lines import Request, clock
from hierrun.schedulers.scheduler import (
    Format,
    Readers,
    Scheduler,
    ScriptDialect,
    SubmitCommand,
    TableDialect,
)
from hierrun.schedulers.slurm import values

SWITCHES = "HhIkOQsVvW"  # sbatch's options that take no value.


def _dialect() -> ScriptDialect:
    from hierrun.schedulers.slurm.directives import DIALECT

    return DIALECT


def _readers() -> Readers:
    from hierrun.schedulers.slurm import aligned, delimiters, documents, fields, pairs

    formats = [
        Format("Slurm job records", pairs.fits, pairs.read),
        Format("fixed-width table", aligned.fits_sacct, aligned.read_sacct, "columns"),
        Format("squeue", aligned.fits_squeue, aligned.read_squeue, "columns"),
    ]
    table = TableDialect(
        title="Slurm",
        fits=fields.is_slurm,
        read=fields.read,
        state=values.state,
        delimiters=delimiters.chosen,
        unquoted_delimiters=("|",),  # sacct neither quotes nor escapes, so its quotes are text.
        mend=delimiters.rejoin_free_text,
        is_job=documents.is_job,
        fields=documents.fields,
    )
    return Readers(formats, table)


def _request_lines(request: Request) -> list[str]:
    cores, memory = f"--ntasks={request.tasks}", f"--mem={request.memory_per_node}"
    if request.threads:
        cores = f"--ntasks-per-node=1 --cpus-per-task={request.cpus_per_node}"
    elif request.nodes > 1:  # Slurm need not spread the ranks evenly.
        memory = f"--mem-per-cpu={request.memory_per_cpu}"
    return [
        f"--time={clock(request.limit_s)}" if request.walltime_s else "",
        f"--nodes={request.nodes} {cores}" if request.is_placed else "",
        memory if request.memory_bytes else "",
    ]


SCHEDULER = Scheduler(
    name="slurm",
    title="Slurm",
    directive="#SBATCH",
    submit=SubmitCommand(
        "sbatch",
        id_pattern=r"^(?:Submitted batch job )?(\d+)(?: on cluster \S+|;\S+)?$",
        limit_pattern=rf"\s(-[{SWITCHES}]*t|--time)",
        limit_option=("--time", "{minutes}"),
        variables={
            "SBATCH_TIMELIMIT": "--time",
            "SBATCH_PARTITION": "--partition",
            "SBATCH_ACCOUNT": "--account",
            "SBATCH_JOB_NAME": "--job-name",
        },
        wrap_option="--wrap",
    ),
    dialect=_dialect,
    readers=_readers,
    request_lines=_request_lines,
    also_obeys=("pbs", "lsf"),
    obey_no_others="ignore-pbs",
    rank=4,
    extend="scontrol update JobId={job} TimeLimit={hours}:{minutes}:00",
)
