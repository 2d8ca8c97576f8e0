"""Rows of text under headings, whatever file they came from."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hierrun.files.source import FAULT, Source
from hierrun.files.tables.cells import is_tidy

_Item = TypeVar("_Item")
_BATCH_ROWS = 10_000

ROWS = pa.list_(pa.large_string())
# Line numbers, and those lines' cells.
Block = tuple[NDArray[np.int64], pa.ListArray]
# Line numbers, and the columns of lines that each have as many cells as the header.
EvenBlock = tuple[NDArray[np.int64], list[pa.Array]]


@dataclass
class Grid:
    # Indexed by line, with a FAULT column. Text is trimmed, and empty cells are missing.
    cells: pd.DataFrame
    # What parted the cells in the file. None where it has cells of its own, as a workbook has.
    delimiter: str | None = None
    # Of a workbook: the text of the fractions that it holds as numbers, in nobody's notation.
    stored_numbers: Set[str] | None = None

    @property
    def headings(self) -> list[str]:
        return [heading for heading in self.cells.columns if heading != FAULT]


def from_blocks(
    blocks: Iterable[Block | EvenBlock], header: Sequence[str], source: Source
) -> pd.DataFrame:
    """Join blocks of rows into a grid's cells. A row with too few or too many is damaged."""
    source.check_size(columns=len(header))
    header = [heading.strip() for heading in header]
    parts, rows = [], 0
    for lines, cells in blocks:
        rows += len(lines)
        source.check_size(rows=rows, columns=len(header))
        as_table = _even_table if isinstance(cells, list) else _table
        parts.append(as_table(lines, cells, header))
    table = pa.concat_tables(parts or [_table(np.empty(0, np.int64), pa.array([], ROWS), header)])
    lines, faults, *columns = table.columns
    named = {
        name: column
        for name, heading, column in zip(unique_headings(header), header, columns, strict=True)
        if heading or column.null_count < len(column)
    }
    arrays = {name: pd.array(column, dtype="str") for name, column in named.items()}
    arrays[FAULT] = pd.array(faults, dtype="str")
    return pd.DataFrame(arrays, index=lines.to_numpy(), copy=False)


def batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    """The items in lists, so that a million records are never all Python objects at once."""
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, _BATCH_ROWS)):
        yield batch


def in_blocks(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Block]:
    for batch in batches(rows):
        lines, cells = zip(*batch, strict=True)
        yield np.array(lines), pa.array(cells, ROWS)


def from_records(records: Iterable[tuple[int, Mapping[str, object]]], source: Source) -> Grid:
    """The grid of numbered records that name their own fields. One may hold a FAULT."""
    frames = []
    headings, rows = {FAULT: None}, 0
    for batch in batches(records):
        headings |= {key: None for _, record in batch for key in record}
        rows += len(batch)
        source.check_size(rows=rows, columns=len(headings) - 1)
        columns = {key: [cell_text(record.get(key)) for _, record in batch] for key in headings}
        frames.append(pd.DataFrame(columns, [line for line, _ in batch], dtype="str"))
    cells = pd.concat(frames) if frames else pd.DataFrame(columns=[FAULT])
    cells.columns = pd.Index(unique_headings([heading.strip() for heading in cells.columns]))
    return Grid(cells.astype("str"))


def cell_text(value: object) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="replace").decode().strip() or None
    if isinstance(value, float):
        return None if value != value else repr(value).removesuffix(".0")
    if type(value) is int:  # Many times quicker than what follows, and no bool.
        return str(value)
    return None if value is None else json.dumps(value, default=str)


def _table(lines: NDArray[np.int64], rows: pa.ListArray, header: list[str]) -> pa.Table:
    text = pc.utf8_trim_whitespace(rows.flatten())
    offsets = rows.offsets.to_numpy() - rows.offsets[0].as_py()
    starts, ends = offsets[:-1], offsets[1:]
    filled = np.append(pc.binary_length(text).to_numpy() > 0, False)
    filled_before = np.append(0, np.cumsum(filled))

    columns = []
    for position in range(len(header)):
        at = np.where(starts + position < ends, starts + position, len(text))
        columns.append(text.take(pa.array(at, mask=~filled[at])))

    needed = max((position + 1 for position, heading in enumerate(header) if heading), default=0)
    spills = filled_before[ends] > filled_before[np.minimum(starts + len(header), ends)]
    faults = pa.array(
        [f"the line has {amount} fields than the header's {needed}" for amount in ("fewer", "more")]
    ).take(pa.array(spills.astype(int), mask=~spills & (ends - starts >= needed)))

    return _without_filler(lines, faults, columns, header)


def _even_table(lines: NDArray[np.int64], columns: list[pa.Array], header: list[str]) -> pa.Table:
    def trimmed(column: pa.Array) -> pa.Array:
        text = pc.utf8_trim_whitespace(column)
        return pc.if_else(pc.equal(text, ""), None, text)

    columns = [column if is_tidy(column) else trimmed(column) for column in columns]
    return _without_filler(lines, pa.nulls(len(lines), pa.string()), columns, header)


def _without_filler(
    lines: NDArray[np.int64], faults: pa.Array, columns: list[pa.Array], header: list[str]
) -> pa.Table:
    """Without empty rows, rules of dashes, and the header again where exports were joined."""
    table = pa.table([lines, faults, *columns], names=[""] * (len(header) + 2))
    rows = np.arange(len(lines))
    for heading, column in zip(header, columns, strict=True):
        cells = column if len(rows) == len(column) else column.take(rows)
        is_filler = pc.or_(pc.equal(cells, heading), pc.starts_with(cells, "--"))
        rows = rows[np.asarray(is_filler.fill_null(True))]
        if not len(rows):
            return table
    keep = np.ones(len(lines), dtype=bool)
    keep[rows] = False
    # All that a row holds may lie beyond the header's last column.
    keep |= np.asarray(pc.match_substring(faults, "more").fill_null(False))
    return table.filter(keep)


def unique_headings(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, heading in enumerate(header, start=1):
        name = heading or f"column_{position}"
        while name in names:
            name += f"_{position}"
        names[name] = None
    return list(names)
