"""`hierrun app`: the analyst's form, in a browser."""

import click

from hierrun import samples
from hierrun.cli import options, output
from hierrun.cli.asking import Asking, asking_options
from hierrun.cli.serve import address, listen


@click.command("app", cls=options.ManyHistories)
@options.queue
@click.option("--port", type=click.IntRange(1, 65_535), default=8501, show_default=True)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. The app has no login, so anyone who reaches it can use it.",
)
@asking_options
def command(port: int, host: str, asking: Asking) -> None:
    """Open the form for estimating jobs, scoring a queue and training."""
    from hierrun.app.served import Served, launch

    # Streamlit would only log why it cannot listen, and only after the model has been loaded.
    listen(host, port).close()
    if asking.files.bundle is None:
        output.warn(samples.notice())
    served = Served(asking.files, asking.user, asking.clock.zone)
    # A file that cannot be used is refused here, and not on a visitor's page.
    served.model()
    output.warn(f"Open {address(host, port)} in a browser. Ctrl-C stops the app.")
    launch(served, host, port)
