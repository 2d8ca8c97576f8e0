"""`hierrun hook`: print a scheduler hook, with its install steps."""

import re
from pathlib import Path

import click
from click.core import ParameterSource

from hierrun.cli import options
from hierrun.errors import InputError
from hierrun.server import DEFAULT_PORT
from hierrun.submission.limits import HOOK_TIMEOUT_S, MAX_HOOK_TIMEOUT_S


@click.command("hook")
@click.argument("scheduler", type=click.Choice(["slurm", "pbs"]))
@click.option(
    "--server",
    envvar="HIERRUN_SERVER",
    default=f"http://127.0.0.1:{DEFAULT_PORT}",
    show_default=True,
    metavar="URL",
    help="Where hierrun serve listens.",
)
@options.token_file
@options.records
@click.option(
    "--timeout",
    type=options.Finite(0.05, MAX_HOOK_TIMEOUT_S),
    default=HOOK_TIMEOUT_S,
    show_default=True,
    help="Seconds to wait for the server.",
)
def command(
    scheduler: str, server: str, token_file: Path | None, records: Path | None, timeout: float
) -> None:
    """Print a hook that estimates every job. The install steps are at its top.

    The Slurm hook shows and records the estimate. The OpenPBS hook sets soft_walltime, and
    records the estimate if --records is given.
    """
    from hierrun.server.hooks.printing import pbs_hook, slurm_hook

    if not re.fullmatch(r"https?://[^\s/]+\S*", server):
        raise InputError(f"--server cannot be {server!r}. Write it like http://10.0.0.5:8642.")
    if scheduler == "pbs":
        # The variable names the users' shared folder, and the PBS server must not wait on that.
        source = click.get_current_context().get_parameter_source("records")
        folder = records if source == ParameterSource.COMMANDLINE else None
        click.echo(pbs_hook(server, timeout, token_file, folder), nl=False)
    else:
        click.echo(slurm_hook(server, timeout, token_file, records), nl=False)
