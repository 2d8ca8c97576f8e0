"""`hierrun serve`: predictions over HTTP."""

import ipaddress
import re
import socket
from pathlib import Path

import click

from hierrun import samples
from hierrun.cli import options, output
from hierrun.cli.reading import reading_options
from hierrun.errors import InputError, import_extra
from hierrun.server import DEFAULT_PORT
from hierrun.server.limits import LEAST_TOKEN_CHARACTERS

_SHUTDOWN_S = 5
_MAKE_ONE = "Make one with: openssl rand -hex 32 > FILE"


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
    read_options: "options.ReadOptions",
) -> None:
    """Answer POST /v1/predict. Files that change are picked up while it runs."""
    if model_path is None:
        raise InputError("Give --model MODEL. Make one with: hierrun train HISTORY --out MODEL")
    uvicorn, *_ = (import_extra(n, "server") for n in ("uvicorn", "fastapi", "prometheus_client"))
    from hierrun.bundle.files import ModelFiles
    from hierrun.bundle.live import LiveModel
    from hierrun.models.workers import Workers
    from hierrun.server.app import make_app
    from hierrun.server.questions import rehearse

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
    with listen(host, port) as listener:
        url = address(host, listener.getsockname()[1])
        output.warn(f"Listening on {url}. The API is described at {url}/docs.")
        uvicorn.Server(config).run([listener])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Give another --port or --host."
        ) from error
    # Connections inherit this. Without it, every answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def read_token(host: str, token_file: Path | None) -> str | None:
    """The token that requests must carry. Only loopback may do without."""
    if token_file is None:
        if not _is_loopback(host):
            raise InputError(f"Listening on {host!r} needs --token-file FILE. {_MAKE_ONE}")
        return None
    try:
        token = token_file.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise InputError(f"Cannot read {token_file}: {error.strerror}. {_MAKE_ONE}") from error
    if not re.fullmatch(rf"[!-~]{{{LEAST_TOKEN_CHARACTERS},}}", token):
        raise InputError(
            f"{token_file} must hold one word of {LEAST_TOKEN_CHARACTERS} or more ASCII "
            f"characters. {_MAKE_ONE}"
        )
    return token


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
