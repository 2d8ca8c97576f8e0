"""Ask a hierrun server about one job, within a deadline.

This file becomes part of the PBS hook, so it keeps to the standard library of Python 3.6.
"""

import json
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_MAX_REPLY_BYTES = 2**20
_MAX_REASON_CHARACTERS = 2000
_MAX_SECONDS = 1e10


class NoEstimate(Exception):
    """The server is down, slow or wrong."""


class Refused(NoEstimate):
    """The question is at fault, for this `reason`, and perhaps in one `field`."""

    def __init__(self, server: str, reason: str, field: str = "") -> None:
        super().__init__(f"{server}: {reason}")
        self.reason, self.field = reason, field


def ask(
    server: str,
    job: "dict[str, Any]",
    timeout_s: float,
    token_file: "str | Path | None" = None,
    risk: "float | None" = None,
) -> "dict[str, Any]":
    """The fields of the server's answer."""
    url = server.rstrip("/") + "/v1/predict" + (f"?risk={risk}" if risk else "")
    try:
        token = _token(server, token_file) if token_file else ""
        reply = _post(url, json.dumps(job).encode(), token, time.monotonic() + timeout_s)
        return _answer(server, reply)
    except (OSError, ValueError, RecursionError) as error:
        raise NoEstimate(f"{server}: {error}") from error


def _token(server: str, path: "str | Path") -> str:
    try:
        words = Path(path).read_text(encoding="utf-8-sig", errors="replace").split()
    except OSError as error:
        raise Refused(server, f"Cannot read the token in {path}: {error.strerror}.") from error
    if len(words) > 1:
        raise Refused(server, f"{path} must hold the server's token, and nothing else.")
    return "".join(words)


def _post(url: str, body: bytes, token: str, deadline: float) -> bytes:
    """Post and return the raw reply. urllib obeys proxies, and has no overall deadline."""
    address = urlsplit(url)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise ValueError("write the address like http://127.0.0.1:8642")
    head = [
        f"POST {address.path}?{address.query} HTTP/1.0",
        f"Host: {address.netloc}",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
        *([f"Authorization: Bearer {token}"] if token else []),
    ]
    with _connect(address.hostname, address.port, address.scheme == "https", deadline) as peer:
        peer.settimeout(_left(deadline))
        peer.sendall("\r\n".join([*head, "", ""]).encode() + body)
        reply = b""
        while len(reply) <= _MAX_REPLY_BYTES:
            peer.settimeout(_left(deadline))
            chunk = peer.recv(2**16)
            if not chunk:
                return reply
            reply += chunk
    raise ValueError("its reply does not end")


def _connect(host: str, port: "int | None", secure: bool, deadline: float) -> socket.socket:
    peer = socket.create_connection((host, port or (443 if secure else 80)), _left(deadline))
    if not secure:
        return peer
    import ssl

    return ssl.create_default_context().wrap_socket(peer, server_hostname=host)


def _left(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError("timed out")
    return seconds


def _answer(server: str, reply: bytes) -> "dict[str, Any]":
    head, _, body = reply.partition(b"\r\n\r\n")
    status = head.partition(b"\r\n")[0].partition(b" ")[2].decode("latin-1")
    if status.startswith("4"):
        with suppress(ValueError, LookupError, TypeError):  # As when a proxy answers.
            fault = json.loads(body)["detail"][0]
            raise Refused(server, str(fault["msg"])[:_MAX_REASON_CHARACTERS], str(fault["loc"][-1]))
    if not status.startswith("200"):
        raise ValueError(f"it answered {status[:50]!r}: {body[:200].decode('latin-1')!r}")
    fields = json.loads(body)
    if isinstance(fields, dict) and fields.get("error"):
        raise Refused(server, str(fields["error"])[:_MAX_REASON_CHARACTERS])
    if not isinstance(fields, dict) or not _is_estimate(fields):
        raise ValueError("its answer is no estimate")
    return fields


def _is_estimate(fields: "dict[str, Any]") -> bool:
    times = [fields.get(n) for n in ("runtime_low_s", "predicted_runtime_s", "runtime_high_s")]
    advice = [fields.get(n) for n in ("recommended_walltime_s", "soft_walltime_s")]
    return (
        all(map(_is_duration, times))
        and times == sorted(times, key=float)  # type: ignore[arg-type]
        and all(each is None or _is_duration(each) for each in advice)
        and isinstance(fields.get("summary"), str)
    )


def _is_duration(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < _MAX_SECONDS
