"""Excel workbooks. Every sheet that holds a table of jobs is read."""

import datetime
import io
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any

from hierrun.readers.limits import MAX_COLUMNS, MAX_LINES_ABOVE_HEADER
from hierrun.readers.source import Source
from hierrun.readers.tables.grid import Grid, cell_text, check_width, from_blocks, in_blocks
from hierrun.readers.tables.headings import Vocabulary, with_units
from hierrun.storage.tables import EXCEL_MAX_ROWS

Rows = list[tuple[int, list[str]]]

_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
# A duration of a day or more, in a cell formatted as a time, arrives as a date just after day 0.
_FIRST_REAL_YEAR = 1905


def read(source: Source) -> dict[str, Grid]:
    """The grids by their sheets' names."""
    source.place = "row"
    words = Vocabulary(source.options)
    sheets = _sheets(source)
    scores = {
        name: [words.score(cells) for _, cells in rows[: MAX_LINES_ABOVE_HEADER + 1]] or [0]
        for name, rows in sheets.items()
    }
    best = max((max(each) for each in scores.values()), default=0)
    if not (best or source.options.fields):
        raise source.unreadable(
            "no sheet has headings that hierrun knows. Name them with --map runtime_s=HEADING."
        )
    grids = {}
    for name, rows in sheets.items():
        if source.options.fields and rows:
            grids[name] = _grid(list(source.options.fields), rows, source)
        elif max(scores[name]) * 2 > best:
            at = scores[name].index(max(scores[name]))
            header, rows = rows[at][1], rows[at + 1 :]
            joined = with_units(header, rows[0][1]) if rows else None
            grids[name] = _grid(joined or header, rows[1:] if joined else rows, source)
        elif rows:
            source.report.skipped.append(f"{source.name}: sheet {name!r} is not a table of jobs.")
    return grids


def _grid(header: list[str], rows: Rows, source: Source) -> Grid:
    width = max([len(header), *(len(cells) for _, cells in rows)])
    padded = ((number, cells + [""] * (width - len(cells))) for number, cells in rows)
    return Grid(from_blocks(in_blocks(padded), header + [""] * (width - len(header)), source))


def _sheets(source: Source) -> dict[str, Rows]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
            sheets = {sheet.title: list(_rows(sheet, book.epoch)) for sheet in book.worksheets}
    except MemoryError:
        raise
    except Exception as error:  # openpyxl lets out whatever its zip and XML readers raise.
        raise source.unreadable("the workbook is damaged. Save it again from Excel.") from error
    check_width(max((len(c) for rows in sheets.values() for _, c in rows), default=0), source)
    return sheets


def _rows(sheet: Any, epoch: datetime.datetime) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = itertools.islice(sheet.iter_rows(values_only=True), EXCEL_MAX_ROWS + 1)
    for number, values in enumerate(rows, start=1):
        cells = [_text(value, epoch) for value in values[: MAX_COLUMNS + 1]]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _text(value: object, epoch: datetime.datetime) -> str:
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value).strip()
    if isinstance(value, datetime.datetime):
        if value.year >= _FIRST_REAL_YEAR:
            return value.isoformat()
        # Excel believes in 29 February 1900.
        is_shifted = epoch.year == 1899 and value < datetime.datetime(1900, 3, 1)
        value = value - epoch - datetime.timedelta(days=is_shifted)
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(value, datetime.time | datetime.date):
        return value.isoformat()
    return cell_text(value) or ""
