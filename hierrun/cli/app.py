"""`hierrun app`: the analyst's form, in a browser."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun import samples
from hierrun.cli import asking, listening, options, output
from hierrun.cli.reading import reading_options
from hierrun.jobs.login import login_name

if TYPE_CHECKING:
    from hierrun.history import ReadOptions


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
    from hierrun.app.launch import launch
    from hierrun.app.served import Served
    from hierrun.bundle.live import ModelFiles

    clock = asking.clock(time_text, read_options.timezone)
    files = ModelFiles(model_path, history, queue, read_options, clock.at)
    # Streamlit would only log why it cannot listen, and only after the model has been loaded.
    listening.listen(host, port).close()
    if model_path is None:
        output.warn(samples.notice())
    served = Served(files, user or login_name(), clock.zone)
    # A file that cannot be used is refused here, and not on a visitor's page.
    served.model()
    output.warn(f"Open {listening.address(host, port)} in a browser. Ctrl-C stops the app.")
    launch(served, host, port)
