"""`hierrun ingest`: histories in, one job table out."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun.cli import options
from hierrun.cli.output import print_json, warn
from hierrun.cli.reading import reading_options
from hierrun.errors import InputError

if TYPE_CHECKING:
    from hierrun.history import Reading, ReadOptions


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
    if out and _is_among(out, files):
        _check_nothing_is_lost(out, reading, read_options)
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
        for line in reading.mapping():
            warn(line)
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


def _is_among(out: Path, inputs: tuple[Path, ...]) -> bool:
    """Whether it exists, and is one of the inputs or in one of their folders."""
    places = {out, *out.resolve().parents, *out.parent.resolve().joinpath(out.name).parents}
    return out.exists() and any(path.samefile(place) for path in inputs for place in places)


def _check_nothing_is_lost(out: Path, reading: "Reading", read_options: "ReadOptions") -> None:
    """Refuse to replace an input whose jobs are not all in what replaces it."""
    from hierrun.history import read_history

    outcomes = [is_whole for path, is_whole in reading.is_whole.items() if _is_same_file(path, out)]
    if not outcomes:  # It was passed over, as tables are in a folder of runs.
        earlier = read_history([out], read_options)
        outcomes = [*earlier.is_whole.values(), len(earlier.jobs) <= len(reading.jobs)]
    if not all(outcomes):
        raise InputError(
            f"{out} is among the inputs and was not read in full, so replacing it could lose jobs. "
            "It is left as it is. Restore it from a backup, or write to another file."
        )


def _is_same_file(path: Path, other: Path) -> bool:
    return os.path.realpath(path) == os.path.realpath(other)
