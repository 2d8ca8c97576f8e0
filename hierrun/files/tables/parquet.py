"""Parquet. Its numbers and times keep their types, and all else becomes text."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hierrun.files.source import FAULT, Source, raise_if_out_of_memory
from hierrun.files.tables.grid import Grid, unique_headings


def read(source: Source) -> Grid:
    source.place = "row"
    try:
        stored = _stored_columns(source)
        source.data = b""
        source.check_size(text_bytes=sum(map(_text_bytes, stored.values())))
        # One at a time, so that the table is never in memory twice.
        columns = {name: _series(stored.pop(name)) for name in list(stored)}
    except (pa.ArrowException, OSError, UnicodeError, OverflowError, KeyError) as error:
        raise_if_out_of_memory(error)
        raise source.unreadable("the Parquet file is damaged. Write it again.") from error
    cells = pd.DataFrame(columns, copy=False)
    cells[FAULT] = pd.Series(None, cells.index, dtype="str")
    return Grid(cells.set_axis(cells.index + 1))


def _stored_columns(source: Source) -> dict[str, pa.ChunkedArray]:
    """The columns as stored. Text held once for many rows stays so, until its size is known."""
    about = pq.read_metadata(pa.BufferReader(source.data))
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    # A list's items count as rows.
    values = sum(chunk.num_values for chunk in chunks)
    source.check_size(
        rows=max(about.num_rows, values // max(about.num_columns, 1)),
        columns=about.num_columns,
        text_bytes=sum(group.total_byte_size for group in groups),
    )
    coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    flat = coded.intersection(about.schema.to_arrow_schema().names)
    file = pq.ParquetFile(
        pa.BufferReader(source.data), read_dictionary=list(flat), page_checksum_verification=True
    )
    table = file.read(use_threads=False)
    table.validate(full=True)
    if len(table) != about.num_rows:
        raise pa.ArrowInvalid("rows are missing")
    return {
        name: column
        for name, column in zip(unique_headings(table.column_names), table.columns, strict=True)
        if not name.startswith("__index_level_")
    }


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(each).as_py() or 0 for each in lengths)


def _series(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_nested(column.type):
        rows = (json.dumps(row.as_py(), default=str) if row.is_valid else None for row in column)
        column = pa.array(rows, pa.large_string())
    elif pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        column = column.cast(pa.large_string())
    elif pa.types.is_timestamp(column.type):
        pc.min_max(column).as_py()  # Raises OverflowError at a time that no calendar has.
    cells: pd.Series = column.to_pandas()
    if cells.dtype.kind in "iufbmM":
        return cells
    text = cells.astype("str").str.strip()
    return text.mask(text == "")
