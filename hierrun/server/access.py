"""The token, without which the server listens only on loopback."""

import ipaddress
import re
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
