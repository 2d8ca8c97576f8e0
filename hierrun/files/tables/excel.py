"""Excel workbooks. Every sheet that holds a table of the kind wanted is read."""

import datetime
import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from hierrun.errors import InputError
from hierrun.files.limits import MAX_LINES_ABOVE_HEADER, MAX_WORKBOOK_CELLS
from hierrun.files.source import Source
from hierrun.files.tables.grid import Grid, cell_text, from_blocks, in_blocks
from hierrun.files.tables.headings import with_units

_Rows = list[tuple[int, list[str]]]

_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
# A duration of a day or more, in a cell formatted as a time, arrives as a date just after day 0.
_FIRST_REAL_YEAR = 1905


def read(
    source: Source, score: Callable[[list[str]], int], fields: Sequence[str]
) -> dict[str, Grid]:
    """The grids by their sheets' names, under `fields` or else the row that scores best."""
    source.place = "row"
    fractions: set[str] = set()
    sheets = _sheets(source, fractions)
    scores = {
        name: [score(cells) for _, cells in rows[: MAX_LINES_ABOVE_HEADER + 1]] or [0]
        for name, rows in sheets.items()
    }
    best = max((max(each) for each in scores.values()), default=0)
    if not (best or fields):
        raise source.unreadable(
            "no sheet has headings that hierrun knows. Name them with --map runtime_s=HEADING."
        )
    grids = {}
    for name, rows in sheets.items():
        if fields and rows:
            grids[name] = _grid(list(fields), rows, source)
        elif max(scores[name]) * 2 > best:
            at = scores[name].index(max(scores[name]))
            header, rows = rows[at][1], rows[at + 1 :]
            joined = with_units(header, rows[0][1]) if rows else None
            grids[name] = _grid(joined or header, rows[1:] if joined else rows, source)
        elif rows:
            source.report.skipped.append(f"{source.name}: sheet {name!r} is not a table of jobs.")
    return {name: replace(grid, stored_numbers=fractions) for name, grid in grids.items()}


def _grid(header: list[str], rows: _Rows, source: Source) -> Grid:
    width = max([len(header), *(len(cells) for _, cells in rows)])
    padded = ((number, cells + [""] * (width - len(cells))) for number, cells in rows)
    return Grid(from_blocks(in_blocks(padded), header + [""] * (width - len(header)), source))


def _sheets(source: Source, fractions: set[str]) -> dict[str, _Rows]:
    """Each sheet's rows as text. That of the fractions stored as numbers joins `fractions`."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
            return _filled_rows(book, source, fractions)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets out whatever its zip and XML readers raise.
        raise source.unreadable("the workbook is damaged. Save it again from Excel.") from error


def _filled_rows(book: Any, source: Source, fractions: set[str]) -> dict[str, _Rows]:
    sheets: dict[str, _Rows] = {}
    seen = letters = 0
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state them wrongly.
        rows = sheets[sheet.title] = []
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            if (seen := seen + max(len(values), 1)) > MAX_WORKBOOK_CELLS:
                raise source.refusal(
                    f"it has over {MAX_WORKBOOK_CELLS:,} cells, the limit. Save its jobs as .csv."
                )
            cells = ["" if value is None else _text(value, book.epoch) for value in values]
            fractions.update(c for c, v in zip(cells, values, strict=True) if type(v) is float)
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                letters += sum(map(len, cells))
                source.check_size(columns=len(cells), text_bytes=letters)
                rows.append((number, cells))
    return sheets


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
