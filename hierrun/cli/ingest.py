"""`hierrun ingest`: histories in, one job table out."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun.cli import options
from hierrun.cli.output import print_json, warn
from hierrun.cli.reading import reading_options
from hierrun.errors import InputError

if TYPE_CHECKING:
    from hierrun.history import ReadOptions


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.EXISTING_PATH)
@click.option(
    "--out",
    type=options.OutputFile(),
    metavar="FILE",
    help="Write the jobs as .csv, .tsv, .parquet, .xlsx, .json or .jsonl.",
)
@reading_options
@options.as_json
def command(
    files: tuple[Path, ...], out: Path | None, read_options: "ReadOptions", as_json: bool
) -> None:
    """Read histories, queue listings and job scripts into one table of jobs.

    FILES are what PBS, Torque, Slurm, LSF or Grid Engine wrote, SWF traces, or tables in CSV,
    Excel, Parquet or JSON. They may be compressed, or folders. Without --out, this only says what
    they hold.
    """
    from hierrun.files.export import check_suffix, write_table
    from hierrun.history import read_history

    if out:
        check_suffix(out)
    reading = read_history(files, read_options)
    for warning in reading.warnings():
        warn(warning)
    if reading.jobs.empty:
        kinds = ", ".join(+reading.report.left_out)
        names = ", ".join(map(str, files[:3]))
        raise InputError(
            f"{names}: there are no jobs{f', only {kinds}' if kinds else ''}. "
            "Export a period in which jobs ended."
        )
    if out:
        write_table(reading.jobs, out)
    if as_json:
        print_json(
            {
                "jobs": len(reading.jobs),
                "solvers": reading.counts("solver"),
                "states": reading.counts("state"),
                "warnings": reading.warnings(),
            }
        )
    else:
        click.echo("\n".join([*reading.contents(), *([f"Wrote {out}."] if out else [])]))
