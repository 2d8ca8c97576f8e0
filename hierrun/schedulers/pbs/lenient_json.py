"""JSON as schedulers and people write it."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from hierrun.display import size
from hierrun.files.limits import MAX_JSON_BYTES, MAX_JSON_VALUES
from hierrun.jobs.reading.source import Source

_OPENING = re.compile(rb"^[ \t]*[\[{]", re.M)
_BLANKS = re.compile(r"[\s,]*")
# qstat puts each value on a line of its own, and may leave the quotes in it unescaped.
_TEXT_LINE = re.compile(r'^([ \t]*"[^"\n]*": ?")(.*)(",?[ \t]*)$', re.M)
_BARE = r'[^\s"\[\]{}:,]'
_LEGAL = (
    r'"(?:[^"\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"|[\s\[\]{}:]++|,(?!\s*+[\]}])'
    rf"|(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null)(?!{_BARE})"
)
# What is legal is taken in long stretches, so mending costs little more than the damage does.
_TOKEN = re.compile(
    rf"(?P<legal>(?:{_LEGAL}){{1,10000}})"
    rf'|(?P<text>"(?:[^"\\]++|\\.)*+"?)|(?P<remark>//[^\n]*|,)|{_BARE}+',
    re.S,
)
_ESCAPE = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4})|\\(.)', re.S)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def documents(source: Source) -> list[Any]:
    """Every JSON value in the file, after any text that a command printed first."""
    _check_size(source.data, source)
    opening = _OPENING.search(source.data)
    start = opening.start() if opening else 0
    lines_above = source.data.count(b"\n", 0, start)
    text, source.data = source.data[start:].decode(), b""
    problem = ""
    for attempt in _attempts(text):
        try:
            return list(_values(attempt))
        except json.JSONDecodeError as error:
            problem = problem or f"line {lines_above + error.lineno}: {error.msg}"
        except (ValueError, RecursionError):
            problem = "it is nested too deeply, or holds an endless number"
    raise source.unreadable(f"the JSON is damaged or cut short ({problem}). Export it again.")


def lines(source: Source) -> Iterator[tuple[int, list[Any]]]:
    """Each line's number, and the values that it holds, or its text if it is damaged."""
    for number, line in enumerate(io.BytesIO(source.data), start=1):
        _check_size(line, source)
        if text := line.decode().strip():
            yield number, _line_values(text)


def _check_size(document: bytes, source: Source) -> None:
    if len(document) <= MAX_JSON_VALUES:
        return
    # A value follows a comma or an opening bracket.
    if len(document) > MAX_JSON_BYTES or sum(map(document.count, b",[{")) > MAX_JSON_VALUES:
        raise source.refusal(
            f"the JSON is over the limit of {size(MAX_JSON_BYTES)} or {MAX_JSON_VALUES:,} values. "
            "Export shorter periods, or use another format."
        )


def _line_values(line: str) -> list[Any]:
    for attempt in _attempts(line):
        with contextlib.suppress(ValueError, RecursionError):
            return list(_values(attempt))
    return [line]


def _values(text: str) -> Iterator[Any]:
    position = 0
    while (blanks := _BLANKS.match(text, position)) and blanks.end() < len(text):
        value, position = _DECODER.raw_decode(text, blanks.end())
        yield value


def _attempts(text: str) -> Iterator[str]:
    yield text
    yield _TOKEN.sub(_mended, text)
    yield _TOKEN.sub(_mended, _TEXT_LINE.sub(_with_quotes_escaped, text))


def _mended(token: re.Match[str]) -> str:
    if token["text"]:
        return _ESCAPE.sub(_legal_escape, token["text"])
    return "" if token["remark"] else token["legal"] or json.dumps(token[0])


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


def _number(text: str) -> float:
    """A program that rewrites JSON may turn 4 into 4.0."""
    return int(text.removesuffix(".0")) if text.endswith(".0") else float(text)


_DECODER = json.JSONDecoder(object_pairs_hook=_joined, parse_float=_number, strict=False)
