"""`hierrun serve`: predictions over HTTP."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun import samples
from hierrun.cli import listening, options, output
from hierrun.cli.reading import reading_options
from hierrun.errors import InputError, import_extra
from hierrun.server import DEFAULT_PORT

if TYPE_CHECKING:
    from hierrun.history import ReadOptions

_SHUTDOWN_S = 5


@click.command("serve", cls=options.ManyHistories)
@options.model
@options.fresh_history
@options.queue
@click.option("--host", default="127.0.0.1", show_default=True, help="Others need a token.")
@click.option("--port", type=click.IntRange(0, 65_535), default=DEFAULT_PORT, show_default=True)
@options.token_file
@reading_options
def command(
    model_path: Path | None,
    history: tuple[Path, ...],
    queue: Path | None,
    host: str,
    port: int,
    token_file: Path | None,
    read_options: "ReadOptions",
) -> None:
    """Answer POST /v1/predict. Files that change are picked up while it runs."""
    if model_path is None:
        raise InputError("Give --model MODEL. Make one with: hierrun train HISTORY --out MODEL")
    uvicorn, *_ = (import_extra(n, "server") for n in ("uvicorn", "fastapi", "prometheus_client"))
    from hierrun.bundle.live import LiveModel, ModelFiles
    from hierrun.models.workers import Workers
    from hierrun.server.access import read_token
    from hierrun.server.app import make_app
    from hierrun.server.watching import rehearse

    token = read_token(host, token_file)
    files = ModelFiles(model_path, history, queue, read_options)
    live = LiveModel(files, Workers(warn=output.warn), rehearse)
    if live.model.contents.about.sample:
        output.warn(samples.notice())
    config = uvicorn.Config(
        make_app(live, token),
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=_SHUTDOWN_S,
    )
    with listening.listen(host, port) as listener:
        address = listening.address(host, listener.getsockname()[1])
        output.warn(f"Listening on {address}. The API is described at {address}/docs.")
        uvicorn.Server(config).run([listener])
