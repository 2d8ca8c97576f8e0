"""CSV and its kin. Arrow splits the plain lines, and Python's csv module those with quotes."""

import csv
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hierrun.files.export import unguarded
from hierrun.files.limits import MAX_LINE_BYTES, MAX_LINES_ABOVE_HEADER, MAX_LINES_IN_CELL
from hierrun.files.report import listed
from hierrun.files.source import Source
from hierrun.files.tables.grid import ROWS, Block, EvenBlock, Grid, from_blocks
from hierrun.files.tables.headings import with_units

UNIT_SEPARATOR = "\x1f"  # Nobody types it, so text between two needs no quotes.
DELIMITERS = f",;\t|{UNIT_SEPARATOR}"
_BLOCK_BYTES = 2**21

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass(frozen=True)
class Header:
    headings: list[str]
    delimiter: str
    # How many lines come before the first row.
    lines: int
    score: int = 0


# Rejoins the cells that were split at a delimiter in their text.
Mend = Callable[[Block, Sequence[str], str], Block]


def find_header(
    lines: list[str],
    score: Callable[[list[str], str], int],
    delimiters: Sequence[str],
    *,
    last: bool = False,
) -> Header | None:
    """The first or `last` line that scores best, split by the delimiter that gives most cells.

    `score` is given a line's cells and their delimiter. It gives 0, or a point for each heading.
    """
    filled = (number for number, line in enumerate(lines) if line.strip(" ,;\t"))
    best, best_key = None, (0, 0)
    for number in itertools.islice(filled, MAX_LINES_ABOVE_HEADER + 1):
        for delimiter in delimiters:
            if delimiter != delimiters[0] and delimiter not in lines[number]:
                continue
            cells, used = _record(lines, number, delimiter)
            if best and best.lines < number + used and len(cells) < best.score:
                continue  # It cannot win, and scoring is slow.
            key = (score(cells, delimiter), sum(map(bool, cells)))
            is_same_line = best and best.lines == number + used
            wins_tie = key >= best_key if last else key > best_key and is_same_line
            if key[0] > best_key[0] or (best and wins_tie):
                best, best_key = Header(cells, delimiter, number + used, key[0]), key
    return best


def with_row_of_units(header: Header, lines: list[str]) -> Header:
    """The header, joined to the line below it if that holds units."""
    if header.lines < len(lines):
        below, used = _record(lines, header.lines, header.delimiter)
        if joined := with_units(header.headings, below):
            return Header(joined, header.delimiter, header.lines + used, header.score)
    return header


def read(
    source: Source, header: Header, *, has_quotes: bool = True, mend: Mend | None = None
) -> Grid:
    """The rows below the header. Without `has_quotes`, a quote is text like any other."""
    source.check_size(rows=source.line_count() - header.lines, columns=len(header.headings))
    has_quotes = has_quotes and len(header.delimiter) == 1
    blocks = _blocks(source.data, header, has_quotes, mend)
    cells = from_blocks(blocks, header.headings, source)
    if has_quotes and b"'" in source.data:
        cells = cells.apply(unguarded) if len(cells) else cells
        cells.columns = unguarded(cells.columns.to_series())
    return Grid(cells, header.delimiter)


def rows(lines: list[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header one by one, with their line numbers. Quicker for small files."""
    at, width = header.lines, len(header.headings)
    while at < len(lines):
        cells, used = _record(lines, at, header.delimiter, width)
        # Two stray quotes must not swallow the rows between them.
        if used > 1 and any("\n" in c and c.count(header.delimiter) >= width - 1 for c in cells):
            cells, used = lines[at].split(header.delimiter), 1
        yield at + 1, cells
        at += used


def split(line: str, delimiter: str) -> list[str]:
    return _record([line], 0, delimiter)[0]


def note_rows_above(header: Header, source: Source) -> None:
    """Report the lines above the header that may be another table. Titles need no mention."""
    above = source.head().split("\n")[: max(header.lines - 1, 0)]
    filled = [sum(map(bool, line.strip().split(header.delimiter))) for line in above]
    # One such line is the header itself, where a row of units follows it.
    rows = [number for number, cells in enumerate(filled, start=1) if cells > 2]
    if len(rows) > 1:
        source.assume(f"lines {listed(rows, 4)} are above the header, and were passed over.")


def given_header(lines: list[str], fields: list[str], delimiters: Sequence[str]) -> Header:
    """The header of a file that has none, with the delimiter that best gives it these fields."""

    def closeness(delimiter: str) -> int:
        return sum(line.count(delimiter) + 1 - len(fields) in (0, 1) for line in sample)

    sample = [line for line in lines[:MAX_LINES_ABOVE_HEADER] if line.strip()]
    delimiter = max(delimiters, key=lambda each: (closeness(each), "".join(sample).count(each)))
    # Some programs end every line with a delimiter.
    closed = sum(
        line.endswith(delimiter) and line.count(delimiter) >= len(fields) for line in sample
    )
    return Header([*fields, ""] if closed * 2 > len(sample) else fields, delimiter, 0, len(fields))


def _blocks(
    data: bytes, header: Header, has_quotes: bool, mend: Mend | None
) -> Iterator[Block | EvenBlock]:
    start, number = 0, header.lines + 1
    for _ in range(header.lines):
        start = data.find(b"\n", start) + 1 or len(data)
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        is_quoted = has_quotes and data.find(b'"', start, end) >= 0
        is_plain = not is_quoted and data.find(b"\r", start, end) < 0
        if is_plain and (columns := _even_columns(memoryview(data)[start:end], header)):
            count = len(columns[0])
            yield np.arange(number, number + count), columns
        else:
            end = _block_end(data, start) if is_quoted else end
            text = data[start:end].removesuffix(b"\n")
            lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
            count = len(lines)
            block = np.arange(number, number + count), pc.split_pattern(lines, header.delimiter)
            if is_quoted:
                block = _with_quotes(block, text.decode().split("\n"), header)
            yield mend(block, header.headings, header.delimiter) if mend else block
        start, number = end, number + count


def _even_columns(text: memoryview, header: Header) -> list[pa.Array] | None:
    """The columns as Arrow splits them, or None unless each line has the header's cells."""
    names = [str(position) for position in range(len(header.headings))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(text) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter, quote_char=False, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except ValueError:
        return None
    return [column.chunk(0) for column in table.combine_chunks().columns] if len(table) else None


def _block_end(data: bytes, start: int) -> int:
    """The end of a line, and where possible of one that leaves no quote open."""
    first = end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
    quotes = data.count(b'"', start, end)
    for _ in range(MAX_LINES_IN_CELL):
        if quotes % 2 == 0:
            return end
        start, end = end, data.find(b"\n", end) + 1 or len(data)
        quotes += data.count(b'"', start, end)
    return first


def _with_quotes(block: Block, lines: list[str], header: Header) -> Block:
    numbers, rows = block
    kept, taken = [], []
    records: list[list[str]] = []
    position = 0
    while position < len(lines):
        kept.append(position)
        if '"' in lines[position]:
            cells, used = _record(lines, position, header.delimiter, len(header.headings))
            taken.append(len(lines) + len(records))
            records.append(cells)
            position += used
        else:
            taken.append(position)
            position += 1
    return numbers[kept], pa.concat_arrays([rows, pa.array(records, ROWS)]).take(taken)


def _record(lines: list[str], at: int, delimiter: str, width: int = 0) -> tuple[list[str], int]:
    """The cells from a line on, and the lines they fill. A stray quote spoils only its own line."""
    line = lines[at]
    if '"' not in line or len(delimiter) > 1:
        return line.split(delimiter), 1
    following = (lines[n] + "\n" for n in range(at, min(at + MAX_LINES_IN_CELL, len(lines))))
    reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
        if reader.line_num == 1 or width in (0, len(cells)):
            return cells, reader.line_num
    except csv.Error:
        pass
    if line.count('"') % 2 == 0 and "\r" not in line.rstrip():  # Such as blanks after a quote.
        return next(csv.reader([line.rstrip()], delimiter=delimiter, skipinitialspace=True)), 1
    return line.split(delimiter), 1
