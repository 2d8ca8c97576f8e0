"""`hierrun revise`: for cron, to replace the soft walltimes that running jobs have outlived."""

import shlex
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import click

from hierrun import display
from hierrun.cli import options
from hierrun.cli.reading import read_jobs, reading_options
from hierrun.errors import InputError

_TIMEOUT_S = 30


@click.command("revise")
@click.argument("listing", type=options.EXISTING_PATH)
@click.option("--run", is_flag=True, help="Run the commands, which takes a PBS manager.")
@reading_options
def command(listing: Path, run: bool, read_options: "options.ReadOptions") -> None:
    """Print a qalter command for each running job that has outlived its soft walltime.

    LISTING is what qstat -f writes. The new estimate is by the solver's log, or else the request.
    """
    from hierrun.bundle.live import saved_at
    from hierrun.files.values import find_zone
    from hierrun.submission.revising import revisions

    if run and not shutil.which("qalter"):
        raise InputError("--run needs qalter, which is not on the PATH. Add PBS's bin folder.")
    # qstat writes nothing when there are no jobs.
    if listing.is_file() and not listing.stat().st_size:
        return
    jobs = read_jobs([listing], read_options)
    zone = find_zone(read_options.timezone) if read_options.timezone else None
    all_done = True
    for revision in revisions(jobs, saved_at(listing, None), datetime.now(UTC), zone):
        click.echo(display.printable(shlex.join(revision.command)))
        if run:
            all_done &= _ran(revision.command)
    if not all_done:
        sys.exit(1)


def _ran(arguments: list[str]) -> bool:
    """Run a command, and say whether it worked. Its job may have ended since the listing."""
    try:
        return subprocess.run(arguments, timeout=_TIMEOUT_S, check=False).returncode == 0
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"qalter gave no answer in {_TIMEOUT_S} s") from None
