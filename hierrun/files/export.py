"""Write a table for people and programs. Text never becomes a formula, and reads back as it was."""

import io
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hierrun.errors import InputError
from hierrun.files.atomic import written_whole
from hierrun.files.limits import EXCEL_MAX_CHARACTERS, EXCEL_MAX_ROWS

_BATCH_ROWS = 65_536
# Spreadsheets take a leading apostrophe to mean "this is text". Text that already has some gains
# one more, so that removing one always restores it.
_FORMULA = r"'*[\t\r]|'* *[-=+@]"
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?(e[-+]\d+)?$"
# XML cannot hold most control characters, so Excel spells them _x001B_.
_UNFIT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write whole or not at all, in the format that the suffix names."""
    write = _writer(path.suffix)
    with written_whole(path) as scratch, scratch.open("wb") as file:
        write(_as_arrow(frame), file)


def table_bytes(frame: pd.DataFrame, suffix: str) -> bytes:
    file = io.BytesIO()
    _writer(suffix)(_as_arrow(frame), file)
    return file.getvalue()


def check_suffix(path: Path) -> None:
    """Refuse a format that cannot be written, so that a command can do so before its long work."""
    _writer(path.suffix)


def unguarded(cells: pd.Series) -> pd.Series:
    """Text from CSV, without the apostrophe that kept it from being a formula."""
    if not cells.str.startswith("'").any():
        return cells
    return cells.str.replace(f"^'({_FORMULA})", r"\1", regex=True)


def _writer(suffix: str) -> Callable[[pa.Table, IO[bytes]], None]:
    writers: dict[str, Callable[[pa.Table, IO[bytes]], None]] = {
        "csv": lambda table, file: _write_delimited(table, file, ","),
        "tsv": lambda table, file: _write_delimited(table, file, "\t"),
        "parquet": _write_parquet,
        "xlsx": _write_excel,
        "json": _write_json,
        "jsonl": lambda table, file: file.writelines(row + b"\n" for row in _json_objects(table)),
    }
    if write := writers.get(suffix.lower().lstrip(".")):
        return write
    endings = ", ".join(f".{name}" for name in writers)
    raise InputError(f"Cannot write a table as {suffix!r}. End the name in one of {endings}.")


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    columns = []
    for _, values in frame.items():
        try:
            column = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # Mixed types.
            column = pa.array(values.astype("str"))
        is_coded = pa.types.is_dictionary(column.type)
        columns.append(column.cast(column.type.value_type) if is_coded else column)
    return pa.table(columns, names=[str(name) for name in frame.columns])


def _write_parquet(table: pa.Table, file: IO[bytes]) -> None:
    # Ids and names seldom repeat, and a small limit ends the attempt to list their values early.
    listed = [field.name for field in table.schema if not pa.types.is_timestamp(field.type)]
    pq.write_table(
        table,
        file,
        use_dictionary=listed,
        dictionary_pagesize_limit=2**16,
        write_statistics=False,
        write_page_checksum=True,  # Or a flipped byte would become another runtime.
    )


def _write_delimited(table: pa.Table, file: IO[bytes], delimiter: str) -> None:
    # Arrow's own writer would put every text cell in quotes, and pandas' is ten times slower.
    header = _as_cells(pa.array(table.column_names, pa.string()), delimiter)
    file.write(f"{delimiter.join(header.to_pylist())}\n".encode())
    for batch in _batches(table):
        cells = [_as_cells(column, delimiter) for column in batch.columns]
        lines = pc.binary_join_element_wise(*cells, delimiter, null_handling="replace")
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        file.write(text[0].as_buffer())
        file.write(b"\n")


def _batches(table: pa.Table) -> Iterator[pa.RecordBatch]:
    """Cut at fixed rows, so that equal tables give equal bytes however they were put together."""
    for first in range(0, len(table), _BATCH_ROWS):
        yield from table.slice(first, _BATCH_ROWS).combine_chunks().to_batches()


def _as_cells(column: pa.Array, delimiter: str) -> pa.Array:
    if pa.types.is_nested(column.type):
        rows = [None if row is None else json.dumps(row, default=str) for row in column.to_pylist()]
        column = pa.array(rows, pa.string())
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return _plain(column).cast(pa.string())
    text, codes = (coded := column.cast(pa.string()).dictionary_encode()).dictionary, coded.indices
    formula = pc.match_substring_regex(text, f"^({_FORMULA})")
    if pc.any(formula).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(text, _NEGATIVE_NUMBER))
        text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    # Semicolons too: a European spreadsheet would split there, and could find a formula.
    awkward = pc.match_substring_regex(text, f'["\r\n\t;{delimiter}]')
    if pc.any(awkward).as_py():
        in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(awkward, in_quotes, text)
    return text.take(codes)


def _plain(column: pa.Array) -> pa.Array:
    """Times as ISO 8601 text, and whole numbers without a point or an exponent."""
    if pa.types.is_timestamp(column.type):
        times = column.cast(pa.timestamp(column.type.unit))
        seconds = times.cast(pa.timestamp("s"), safe=False)
        times = seconds if seconds.cast(times.type).equals(times) else times
        text = pc.binary_replace_slice(times.cast(pa.string()), 10, 11, "T")
        return pc.binary_join_element_wise(text, "Z" if column.type.tz else "", "")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
        numbers = column.drop_null().to_numpy()
        if np.all((numbers == np.floor(numbers)) & (np.abs(numbers) < 2**62)):
            return column.cast(pa.int64())
    return column


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in _batches(table):
        yield from zip(*(_plain(column).to_pylist() for column in batch.columns), strict=True)


def _json_objects(table: pa.Table) -> Iterator[bytes]:
    names = table.column_names
    for row in _rows(table):
        record = dict(zip(names, row, strict=True))
        yield json.dumps(record, ensure_ascii=False, default=str).encode()


def _write_json(table: pa.Table, file: IO[bytes]) -> None:
    file.write(b"[\n")
    file.writelines(b",\n" + each if n else each for n, each in enumerate(_json_objects(table)))
    file.write(b"\n]\n")


def _write_excel(table: pa.Table, file: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    _check_fits_excel(table)
    book = Workbook(write_only=True)
    sheet = book.create_sheet("jobs")
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = WriteOnlyCell(sheet, _UNFIT_FOR_XML.sub(_spelt_out, str(value)))
        text.data_type = "s"
        return text

    sheet.append([cell(name) for name in table.column_names])
    for row in _rows(table):
        sheet.append([cell(value) for value in row])
    book.save(file)


def _spelt_out(character: re.Match[str]) -> str:
    return f"_x{ord(character[0]):04X}_"


def _check_fits_excel(table: pa.Table) -> None:
    remedy = "Write .csv or .parquet instead."
    if table.num_rows > EXCEL_MAX_ROWS:
        raise InputError(f"A sheet holds {EXCEL_MAX_ROWS:,} rows, not {table.num_rows:,}. {remedy}")
    for name, column in zip(table.column_names, table.columns, strict=True):
        is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        if is_text and (pc.max(pc.utf8_length(column)).as_py() or 0) > EXCEL_MAX_CHARACTERS:
            raise InputError(f"Column {name} has text too long for an Excel cell. {remedy}")
