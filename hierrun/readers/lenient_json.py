"""JSON as schedulers and people write it."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from hierrun.readers.source import Source

_OPENING = re.compile(r"^[ \t]*[\[{]", re.M)
_BLANKS = re.compile(r"[\s,]*")
_LEGAL_BARE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false|null")
# qstat puts each value on a line of its own, and may leave the quotes in it unescaped.
_TEXT_LINE = re.compile(r'^([ \t]*"[^"\n]*": ?")(.*)(",?[ \t]*)$', re.M)
_TOKEN = re.compile(
    r'(?P<text>"(?:[^"\\]++|\\.)*+"?)|(?P<remark>//[^\n]*|,(?=\s*[\]}]))|[^\s"\[\]{}:,]+', re.S
)
_ESCAPE = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4})|\\(.)', re.S)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def documents(source: Source) -> list[Any]:
    """Every JSON value in the file, after any text that a command printed first."""
    text = source.data.decode()
    opening = _OPENING.search(text)
    start = opening.start() if opening else 0
    text = "\n" * text.count("\n", 0, start) + text[start:]
    problem = ""
    for attempt in _attempts(text):
        try:
            return list(_values(attempt))
        except json.JSONDecodeError as error:
            problem = problem or f"line {error.lineno}: {error.msg}"
        except (ValueError, RecursionError):
            problem = "it is nested too deeply, or holds an endless number"
    raise source.unreadable(f"the JSON is damaged or cut short ({problem}). Export it again.")


def line_values(line: str) -> list[Any]:
    """What a line of JSON Lines holds, or its text if it is damaged."""
    for attempt in _attempts(line):
        with contextlib.suppress(ValueError, RecursionError):
            return list(_values(attempt))
    return [line]


def _values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(object_pairs_hook=_joined, strict=False)
    position = 0
    while (blanks := _BLANKS.match(text, position)) and blanks.end() < len(text):
        value, position = decoder.raw_decode(text, blanks.end())
        yield value


def _attempts(text: str) -> Iterator[str]:
    yield text
    yield _TOKEN.sub(_mended, text)
    yield _TOKEN.sub(_mended, _TEXT_LINE.sub(_with_quotes_escaped, text))


def _mended(token: re.Match[str]) -> str:
    if token["text"]:
        return _ESCAPE.sub(_legal_escape, token["text"])
    if token["remark"]:
        return ""
    return token[0] if _LEGAL_BARE.fullmatch(token[0]) else json.dumps(token[0])


def _legal_escape(escape: re.Match[str]) -> str:
    if escape[1]:
        return escape[0]
    return escape[2] if escape[2] in ",'" else "\\" + escape[0]


def _with_quotes_escaped(line: re.Match[str]) -> str:
    inside = re.sub(r'\\.|["\\]', lambda mark: mark[0].rjust(2, "\\"), line[2])
    return line[1] + inside + line[3]


def _joined(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """qstat may repeat a key, each time with a part of its object."""
    joined: dict[str, Any] = {}
    for key, value in pairs:
        if isinstance(value, str) and not value.isascii():
            value = _SURROGATE.sub("\ufffd", value)
        elif isinstance(value, dict) and isinstance(joined.get(key), dict):
            value = joined[key] | value
        joined[key if key.isascii() else _SURROGATE.sub("\ufffd", key)] = value
    return joined
