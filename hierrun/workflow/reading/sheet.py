"""Delimited text or JSON lines, as rows of named cells."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

import pandas as pd

from hierrun.errors import InputError
from hierrun.files.limits import MAX_LINES_ABOVE_HEADER
from hierrun.files.report import quoted
from hierrun.files.source import Source
from hierrun.files.tables import delimited
from hierrun.files.tables.numbers import decimal_mark, in_plain_digits
from hierrun.files.text import as_utf8
from hierrun.workflow.limits import MAX_COLUMNS, MAX_TASKS
from hierrun.workflow.reading.rows import Row, is_known

_LABELS = {"process", "task", "task_id", "execution"}
_NUMBER = re.compile(r"-?(\d+([.,]\d+)?|[1-9]\d{0,2}(([, ]\d{3})+(\.\d+)?|([. ]\d{3})+(,\d+)?))")
_LANDMARKS = {"process", "realtime", "task_id", "peak_rss", "exit", "max_rss", "node_type"}

# A line's number, and its cells with their names.
_Record = tuple[int, Iterable[tuple[str, str]]]


class NotTasks(InputError):
    """The file is of no kind that holds tasks. In a folder, it is skipped rather than refused."""


class Sheet:
    """A file of tasks, with its column names in lower case."""

    def __init__(self, file: str, data: bytes) -> None:
        self.file = file
        # A trace is read while the workflow runs, so its last line may be half written.
        self.cut_short = False
        self._source = Source(file, as_utf8(data).replace("\N{NO-BREAK SPACE}".encode(), b" "))
        head = self._source.head()
        self._header = None
        if head.lstrip().startswith("{"):
            self.columns = self._json_columns()
        else:
            top = head.split("\n")[:MAX_LINES_ABOVE_HEADER]
            self._header = delimited.find_header(top, _is_header, "\t,;|")
            self.columns = _names(self._header.headings) if self._header else []
        if _LANDMARKS.isdisjoint(self.columns):
            raise NotTasks(
                f"{file} is not a Nextflow trace, a Snakemake benchmark or a table with a "
                "process column. Run Nextflow with -with-trace, or give Snakemake's rules a "
                "benchmark: file."
            )

    def rows(self) -> Iterator[Row]:
        self._check()
        records = self._delimited_records(self._header) if self._header else self._json_records()
        for line, cells in records:
            if known := {name: text for name, text in cells if name and is_known(text)}:
                yield Row(self.file, line, known)

    def rows_with_plain_numbers(self) -> Iterator[Row]:
        """The rows, with numbers that a spreadsheet spelt as `1.234,5` written as `1234.5`."""
        # Where the comma marks decimals, spreadsheets part the cells with something else.
        delimiter = self._header and self._header.delimiter.strip(",")

        def samples() -> Iterator[list[pd.Series]]:
            yield [pd.Series([text for row in self.rows() for text in _numbers(row).values()])]

        table_mark = cache(lambda seen: decimal_mark(seen, delimiter or None, samples()))

        def mark_given(row: Row, column: str, seen: str) -> str:
            if mark := table_mark(seen):
                return mark
            text = row.cells[column]
            raise row.refusal(
                f"{column} is {quoted(text)}, which may be {text.replace(seen, '.')} or "
                f"{text.replace(seen, '')}. Save the table with commas between cells, "
                "decimal points and no thousands separators."
            )

        for row in self.rows():
            plain = {
                column: in_plain_digits(text, partial(mark_given, row, column))
                for column, text in _numbers(row).items()
            }
            yield replace(row, cells=row.cells | plain)

    def _check(self) -> None:
        refusal = self._source.refusal
        if len(self.columns) > MAX_COLUMNS:
            raise refusal(f"it has over {MAX_COLUMNS:,} columns, the limit. Remove some.")
        if twice := [name for name, count in Counter(self.columns).items() if name and count > 1]:
            raise refusal(f"it has two columns named {quoted(twice[0])}. Remove one.")
        if self._source.line_count() - (self._header.lines if self._header else 0) > MAX_TASKS:
            raise refusal(f"it has over {MAX_TASKS:,} rows, the limit. Give a part of it.")
        self._source.check_line_lengths()

    def _delimited_records(self, header: delimited.Header) -> Iterator[_Record]:
        width = len(self.columns)
        needed = max(position for position, name in enumerate(self.columns, start=1) if name)
        lines = self._source.data.decode().split("\n")
        last_line = self._source.data.rstrip().count(b"\n") + 1
        for line, cells in delimited.rows(lines, header):
            cells = [cell.strip() for cell in cells]
            if not any(cells) or self._repeats_header(cells):
                continue
            if len(cells) >= needed and not any(cells[width:]):
                yield line, zip(self.columns, cells, strict=False)
            elif line == last_line and len(cells) < width:
                self.cut_short = True
            elif not cells[0].startswith("#"):
                raise self._ragged(line, len(cells))

    def _repeats_header(self, cells: list[str]) -> bool:
        """Whether the cells are the header again, as where traces were joined end to end."""
        return _names(cells[:1]) == self.columns[:1] and _names(cells) == self.columns

    def _ragged(self, line: int, found: int) -> InputError:
        remedy = "Repair or remove the line."
        if {"script", "env"}.intersection(self.columns):
            remedy = "The fields script and env span lines: take them out of trace.fields."
        return InputError(
            f"{self.file}, line {line}: {found} fields, but the header has "
            f"{len(self.columns)}. {remedy}"
        )

    def _json_columns(self) -> list[str]:
        try:
            self._source.check_line_lengths()
            return next(([name for name, _ in cells] for _, cells in self._json_records()), [])
        except InputError:
            return []

    def _json_records(self) -> Iterator[_Record]:
        for line, text in self._source.lines():
            try:
                record = json.loads(text)
                cells = ["" if value is None else str(value).strip() for value in record.values()]
                "".join([*record, *cells]).encode()  # JSON can spell half a character.
            except (ValueError, AttributeError, RecursionError) as error:
                raise InputError(
                    f"{self.file}, line {line}: not a JSON object. Repair or remove the line."
                ) from error
            yield line, zip(_names(record), cells, strict=True)


def _is_header(cells: list[str], _: str) -> bool:
    return not _LANDMARKS.isdisjoint(_names(cells)) and not cells[0].startswith("#")


def _numbers(row: Row) -> dict[str, str]:
    """The cells that hold a number with a mark in it."""
    marked = ((name, text) for name, text in row.cells.items() if not text.isalnum())
    return {name: text for name, text in marked if name not in _LABELS and _NUMBER.fullmatch(text)}


def _names(cells: Iterable[str]) -> list[str]:
    return ["_".join(cell.replace('"', "").lower().split()) for cell in cells]
