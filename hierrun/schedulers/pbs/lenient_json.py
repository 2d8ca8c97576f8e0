"""Read the JSON that qstat prints, which is not always legal."""

import json
import re
from typing import Any

from hierrun.files.tables.documents import values_in
from hierrun.jobs.reading.source import Source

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
    """Every JSON value in the file, repaired if need be."""
    decoder = json.JSONDecoder(object_pairs_hook=_joined, parse_float=_number, strict=False)
    return values_in(source, decoder, [_with_tokens_mended, _with_lines_mended])


def _with_tokens_mended(text: str) -> str:
    return _TOKEN.sub(_mended, text)


def _with_lines_mended(text: str) -> str:
    return _with_tokens_mended(_TEXT_LINE.sub(_with_quotes_escaped, text))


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
    """Make an object of pairs. qstat may repeat a key, each time with a part of its value."""
    joined: dict[str, Any] = {}
    for key, value in pairs:
        if isinstance(value, str) and not value.isascii():
            value = _SURROGATE.sub("\ufffd", value)
        elif isinstance(value, dict) and isinstance(joined.get(key), dict):
            value = joined[key] | value
        joined[key if key.isascii() else _SURROGATE.sub("\ufffd", key)] = value
    return joined


def _number(text: str) -> float:
    """Parse `4.0` as 4, which it was before some program rewrote the JSON."""
    return int(text.removesuffix(".0")) if text.endswith(".0") else float(text)
