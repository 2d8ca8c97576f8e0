"""`hierrun app`: the analyst's form, in a browser."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun import samples
from hierrun.cli import asking, options, output
from hierrun.cli.reading import reading_options
from hierrun.errors import InputError
from hierrun.jobs.login import login_name

if TYPE_CHECKING:
    from hierrun.readers import ReadOptions


@click.command("app", cls=options.ManyHistories)
@options.model
@options.fresh_history
@options.queue
@click.option("--port", type=click.IntRange(1, 65_535), default=8501, show_default=True)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. The app has no login, so anyone who reaches it can use it.",
)
@options.user
@options.time
@reading_options
def command(
    model_path: Path | None,
    history: tuple[Path, ...],
    queue: Path | None,
    port: int,
    host: str,
    user: str | None,
    time_text: str | None,
    read_options: "ReadOptions",
) -> None:
    """Open the form for estimating jobs, scoring a queue and training."""
    from hierrun.app import launch
    from hierrun.app.served import Served, Settings

    if model_path is None and history:
        raise InputError(
            "--history adds recent jobs to a model, but there is no --model. "
            "Make one first: hierrun train HISTORY --out MODEL"
        )
    clock = asking.clock(time_text, read_options.timezone)
    launch.check_address(host, port)
    if model_path is None:
        output.warn(samples.notice())
    user = user or login_name()
    settings = Settings(model_path, history, queue, user, clock.at, clock.zone, read_options)
    served = Served(settings, output.warn)
    # A file that cannot be used is refused here, and not on a visitor's page.
    served.model()
    output.warn(f"Open {launch.address(host, port)} in a browser. Ctrl-C stops the app.")
    launch.launch(served, host, port)
