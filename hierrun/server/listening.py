"""Where the server may listen, and on what terms."""

import ipaddress
import re
import socket
from pathlib import Path

from hierrun.errors import InputError
from hierrun.server.limits import LEAST_TOKEN_CHARACTERS

_MAKE_ONE = "Make one with: openssl rand -hex 32 > FILE"


def read_token(host: str, token_file: Path | None) -> str | None:
    """The token that requests must carry. Only loopback may do without."""
    if token_file is None:
        if not _is_loopback(host):
            raise InputError(f"Listening on {host!r} needs --token-file FILE. {_MAKE_ONE}")
        return None
    token = token_file.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not re.fullmatch(rf"[!-~]{{{LEAST_TOKEN_CHARACTERS},}}", token):
        raise InputError(
            f"{token_file} must hold one word of {LEAST_TOKEN_CHARACTERS} or more ASCII "
            f"characters. {_MAKE_ONE}"
        )
    return token


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from error
    # Connections inherit this. Without it, every answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
