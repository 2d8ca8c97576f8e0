"""Tables in JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hierrun.display import size
from hierrun.files.limits import MAX_JSON_BYTES, MAX_JSON_VALUES
from hierrun.files.report import quoted
from hierrun.files.source import FAULT, Source
from hierrun.files.tables.grid import Grid, cell_text, from_records

# The cells of an object whose layout the caller knows, and None for any other.
Flatten = Callable[[dict[str, Any]], dict[str, Any] | None]

_GAP = r"(?:\s|//.*+)*+"
_OPENING = re.compile(rf'{_GAP}(?:\[{_GAP})?(?:\{{\s*(?:["}}]|//)|\])')
_WHOLE_LINE = re.compile(r"^\{.*\}[ \t\r]*$", re.M)
_FIRST_VALUE = re.compile(rb"^[ \t]*[\[{]", re.M)
_BLANKS = re.compile(r"[\s,]*")
# A program that rewrites JSON may turn 4 into 4.0.
_DECODER = json.JSONDecoder(
    parse_float=lambda text: int(text[:-2]) if text.endswith(".0") else float(text), strict=False
)


def fits_json(head: str) -> bool:
    return _OPENING.match(head) is not None or len(_WHOLE_LINE.findall(head)) > 1


def read_json(source: Source, flatten: Flatten) -> Grid:
    head = source.head()
    by_line = _WHOLE_LINE.search(head) and not re.match(r"\s*(\[|\{\s*$)", head, re.M)

    def numbered() -> Iterator[tuple[int, dict[str, Any]]]:
        count = 0
        for line, value in _lines(source) if by_line else ((0, each) for each in values_in(source)):
            for record in _records(value, flatten):
                # A line may hold a whole document, whose records still need a number each.
                count = max(count + 1, line)
                source.place = "record" if count > line else source.place
                yield count, _fields(record, flatten)

    return from_records(numbered(), source)


def _check_size(document: bytes, source: Source) -> None:
    """Refuse JSON that would take too much memory as Python objects."""
    if len(document) <= MAX_JSON_VALUES:
        return
    # A value follows a comma or an opening bracket.
    if len(document) > MAX_JSON_BYTES or sum(map(document.count, b",[{")) > MAX_JSON_VALUES:
        raise source.refusal(
            f"the JSON is over the limit of {size(MAX_JSON_BYTES)} or {MAX_JSON_VALUES:,} values. "
            "Export shorter periods, or use another format."
        )


def values_in(
    source: Source,
    decoder: json.JSONDecoder = _DECODER,
    repairs: Sequence[Callable[[str], str]] = (),
) -> list[Any]:
    """Every value in the file, after any text that a command printed first.

    If it is damaged, each of the `repairs` is tried on the text.
    """
    _check_size(source.data, source)
    start = first.start() if (first := _FIRST_VALUE.search(source.data)) else 0
    lines_above = source.data.count(b"\n", 0, start)
    text, source.data = source.data[start:].decode(), b""
    problem = ""
    for repair in (str, *repairs):
        try:
            return list(_values(repair(text), decoder))
        except json.JSONDecodeError as error:
            problem = problem or f"line {lines_above + error.lineno}: {error.msg}"
        except (ValueError, RecursionError):
            problem = "it is nested too deeply, or holds an endless number"
    raise source.unreadable(f"the JSON is damaged or cut short ({problem}). Export it again.")


def _lines(source: Source) -> Iterator[tuple[int, Any]]:
    """Each value with its line's number. A damaged line gives its text."""
    for number, line in source.lines():
        _check_size(line.encode(), source)
        try:
            yield from [(number, value) for value in _values(line)]
        except (ValueError, RecursionError):
            yield number, line.strip()


def _values(text: str, decoder: json.JSONDecoder = _DECODER) -> Iterator[Any]:
    position = 0
    while (blanks := _BLANKS.match(text, position)) and blanks.end() < len(text):
        value, position = decoder.raw_decode(text, blanks.end())
        yield value


def _records(value: Any, flatten: Flatten) -> list[Any]:
    """The rows in a list, in an object that wraps one, or in pandas' layouts by column."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if flatten(value):
        return [value]
    for key in ("jobs", "Jobs", "records", "data", "rows", "runs", "history", "results", "items"):
        if isinstance(rows := value.get(key), list):
            names = value.get("columns")
            if isinstance(names, list) and all(isinstance(row, list) for row in rows):
                return [dict(zip(map(str, names), row, strict=False)) for row in rows]
            if all(isinstance(row, dict) for row in rows[:1]):
                return rows
    if value and all(isinstance(column, list) for column in value.values()):
        value = {name: dict(enumerate(column)) for name, column in value.items()}
    if value and all(isinstance(column, dict) for column in value.values()):
        return _by_row(value) or [row for row in value.values() if row]
    return [value]


def _by_row(columns: dict[str, dict[Any, Any]]) -> list[dict[str, Any]]:
    """The rows of columns whose values are under row numbers. Of other columns, none."""
    rows: dict[Any, dict[str, Any]] = {}
    for name, column in columns.items():
        for label, cell in column.items():
            rows.setdefault(label, {})[name] = cell
    return list(rows.values()) if all(str(label).isdigit() for label in rows) else []


def _fields(record: Any, flatten: Flatten) -> dict[str, Any]:
    if not isinstance(record, dict):
        return {FAULT: f"not a JSON object: {quoted(record)}"}
    if known := flatten(record):
        return known
    flat = {key: value for key, value in record.items() if not isinstance(value, dict)}
    for key, inner in record.items():
        if isinstance(inner, dict):
            flat |= {f"{key}.{name}" if name in flat else name: v for name, v in inner.items()}
    return {key if key.isascii() else cell_text(key) or "": cell for key, cell in flat.items()}
