"""Tables in JSON and JSON Lines."""

import re
from collections.abc import Iterator
from typing import Any

from hierrun.files.tables.grid import Grid, from_records
from hierrun.jobs.reading.report import quoted
from hierrun.jobs.reading.source import FAULT, Source
from hierrun.schedulers.pbs import lenient_json
from hierrun.schedulers.slurm import documents as slurm

_GAP = r"(?:\s|//.*+)*+"
_OPENING = re.compile(rf'{_GAP}(?:\[{_GAP})?(?:\{{\s*(?:["}}]|//)|\])')
_WHOLE_LINE = re.compile(r"^\{.*\}[ \t\r]*$", re.M)


def fits_json(head: str) -> bool:
    return _OPENING.match(head) is not None or len(_WHOLE_LINE.findall(head)) > 1


def read_json(source: Source) -> Grid:
    head = source.head()
    if _WHOLE_LINE.search(head) and not re.match(r"\s*(\[|\{\s*$)", head, re.M):
        numbered = _json_lines(source)
    else:
        source.place = "record"
        documents = lenient_json.documents(source)
        numbered = enumerate((each for value in documents for each in _records(value)), start=1)
    return from_records(((number, _fields(record)) for number, record in numbered), source)


def _json_lines(source: Source) -> Iterator[tuple[int, Any]]:
    count = 0
    for number, values in lenient_json.lines(source):
        for record in (each for value in values for each in _records(value)):
            # A line may hold a whole document, whose records still need a number each.
            count = max(count + 1, number)
            if count > number:
                source.place = "record"
            yield count, record


def _records(value: Any) -> list[Any]:
    """The jobs in a list, in an object that wraps one, or in pandas' layouts by column."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if slurm.is_job(value):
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
    """Empty unless each column's values are under row numbers."""
    rows: dict[Any, dict[str, Any]] = {}
    for name, column in columns.items():
        for label, cell in column.items():
            rows.setdefault(label, {})[name] = cell
    return list(rows.values()) if all(str(label).isdigit() for label in rows) else []


def _fields(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        return {FAULT: f"not a JSON object: {quoted(record)}"}
    if slurm.is_job(record):
        return slurm.fields(record)
    flat = {key: value for key, value in record.items() if not isinstance(value, dict)}
    for key, inner in record.items():
        if isinstance(inner, dict):
            flat |= {f"{key}.{name}" if name in flat else name: v for name, v in inner.items()}
    return flat
