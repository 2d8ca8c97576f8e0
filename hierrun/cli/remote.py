"""`--server`: when `predict` asks a server in place of a bundle, and what it says if that fails."""

import functools
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from hierrun import display
from hierrun.cli import options
from hierrun.errors import InputError

if TYPE_CHECKING:
    from hierrun.answers.answer import Answer
    from hierrun.submission.remote import Server

# The parameters that a server has no way to be told.
_FOR_A_BUNDLE = ("model_path", "history", "queue", "time_text", "compare")


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command's function, which gets the `server` to ask, or None."""

    @click.option(
        "--server",
        envvar="HIERRUN_SERVER",
        metavar="URL",
        help="Ask this server, which is quicker.  [default: $HIERRUN_SERVER, if there is no model]",
    )
    @options.token_file
    @functools.wraps(command)
    def with_server(server: str | None, token_file: Path | None, **given: Any) -> None:
        from hierrun.submission.remote import Server

        chosen = Server(server, token_file) if server and _suits_server(given) else None
        command(server=chosen, **given)

    return with_server


def served_answer(
    server: "Server", job: Mapping[str, Any], risk: float, typed: Collection[str]
) -> "Answer":
    """The server's answer. A refusal is bad input, and silence is a fault of the system."""
    from hierrun.submission.client import NoEstimate, Refused

    try:
        return server.answer(job, risk, typed)[0]
    except Refused as refusal:
        reason = display.printable(refusal.reason)
        if refusal.field == "authorization":
            reason = f"{server.url} needs its token. Name the file that holds it: --token-file FILE"
        raise InputError(reason) from None
    except NoEstimate as error:
        raise ConnectionError(
            f"No answer from {display.printable(str(error))}. Check --server, or give --model"
        ) from None


def _suits_server(given: Mapping[str, Any]) -> bool:
    """Whether the other flags let the server answer. One that was not typed gives way to them."""
    ctx = click.get_current_context()
    typed = {
        param.name: param.opts[0]
        for param in ctx.command.params
        if ctx.get_parameter_source(str(param.name)) == ParameterSource.COMMANDLINE
    }
    clashes = [typed[name] for name in _FOR_A_BUNDLE if name in typed]
    clashes += ["--set solver="] if given["settings"].get("solver") == "" else []
    if "server" not in typed:
        return not clashes and not given["model_path"]
    if clashes:
        raise InputError(
            f"{clashes[0]} cannot go with --server, which answers from its own model, history and "
            "queue, as of now. Leave one of them out."
        )
    return True
