"""Numbers as spreadsheets spell them: `1,234.5`, `1.234,5`, `1 234`, `0,125`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from hierrun.jobs.reading.report import quoted
from hierrun.workflow.reading.rows import Row
from hierrun.workflow.reading.sheet import Sheet

_LABELS = {"process", "task", "task_id", "execution"}
_BY_DECIMAL_MARK = {
    ".": re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:[, ]\d{3})+)(?:\.\d+)?"),
    ",": re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,\d+)?"),
}


def rows_with_plain_numbers(sheet: Sheet) -> Iterator[Row]:
    """Whether `1,500` is 1.5 or 1500 is told by the sheet's other numbers."""

    @cache
    def marks_shown() -> set[str]:
        cells = (cell for row in sheet.rows() for cell in row.cells.items())
        choices = (_readings(*cell) for cell in cells)
        return {mark for readings in choices if len(readings) == 1 for mark in readings}

    def plain(row: Row, column: str, text: str) -> str:
        readings = _readings(column, text)
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), text)
        # Where the comma marks decimals, spreadsheets part the cells with something else.
        if "." in text and sheet.delimiter in (",", ""):
            return text
        if len(marks_shown()) == 1:
            return readings[min(marks_shown())]
        if "." in text and sheet.delimiter != ";":
            return text
        raise row.refusal(
            f"{column} is {quoted(text)}, which may be {' or '.join(readings.values())}. "
            "Save the table with commas between cells, decimal points and no thousands separators."
        )

    for row in sheet.rows():
        yield replace(row, cells={name: plain(row, name, text) for name, text in row.cells.items()})


def _readings(column: str, text: str) -> dict[str, str]:
    """The number in plain digits, for each decimal mark that can explain the text."""
    if text.isalnum() or column in _LABELS:
        return {}
    return {
        mark: re.sub(f"[^-\\d{mark}]", "", text).replace(",", ".")
        for mark, pattern in _BY_DECIMAL_MARK.items()
        if pattern.fullmatch(text)
    }
