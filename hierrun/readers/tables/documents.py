"""Tables in JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hierrun.display import size
from hierrun.readers import lenient_json
from hierrun.readers.limits import MAX_CELLS, MAX_FILE_BYTES
from hierrun.readers.report import quoted
from hierrun.readers.slurm import documents as slurm
from hierrun.readers.source import FAULT, Source
from hierrun.readers.tables.grid import Grid, check_width, from_records

_OPENING = re.compile(r'(?:\s*//.*\n)*\s*(?:\[\s*(?://.*\s*)*)?(?:\{\s*(?:["}]|//)|\])')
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


def read_parquet(source: Source) -> Grid:
    source.place = "row"
    try:
        file = pq.ParquetFile(pa.BufferReader(source.data))
        about = file.metadata
        check_width(about.num_columns, source)
        unpacked = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        if unpacked > MAX_FILE_BYTES or about.num_rows * about.num_columns > MAX_CELLS:
            raise source.refusal(
                f"it holds over {size(MAX_FILE_BYTES)} or {MAX_CELLS:,} cells, the limit. Split it."
            )
        table = file.read(use_threads=False)
        table.validate(full=True)
        columns = {
            name: _series(column)
            for name, column in zip(table.column_names, table.columns, strict=True)
            if not name.startswith("__index_level_")
        }
    except (pa.ArrowException, OSError, UnicodeError, OverflowError, KeyError) as error:
        raise source.unreadable("the Parquet file is damaged. Write it again.") from error
    cells = pd.DataFrame(columns, copy=False)
    cells[FAULT] = pd.Series(None, cells.index, dtype="str")
    return Grid(cells.set_axis(cells.index + 1))


def _series(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_nested(column.type):
        rows = [None if row is None else json.dumps(row, default=str) for row in column.to_pylist()]
        column = pa.array(rows, pa.string())
    elif pa.types.is_binary(column.type):
        column = column.cast(pa.string())
    elif pa.types.is_timestamp(column.type):
        pc.min_max(column).as_py()  # Raises OverflowError at a time that no calendar has.
    cells: pd.Series = column.to_pandas()
    if cells.dtype.kind in "iufbmM":
        return cells
    text = cells.astype("str").str.strip()
    return text.mask(text == "")


def _json_lines(source: Source) -> Iterator[tuple[int, Any]]:
    count = 0
    for number, line in source.lines():
        values = lenient_json.line_values(line)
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
        labels = dict.fromkeys(label for column in value.values() for label in column)
        if all(str(label).isdigit() for label in labels):
            return [{name: column.get(at) for name, column in value.items()} for at in labels]
        return list(value.values())
    return [value]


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
