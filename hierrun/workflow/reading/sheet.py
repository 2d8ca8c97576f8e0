"""Delimited text or JSON lines, as rows of named cells."""

import csv
import itertools
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BytesIO

from hierrun.errors import InputError
from hierrun.files.limits import MAX_LINES_ABOVE_HEADER
from hierrun.jobs.reading.options import ReadOptions
from hierrun.jobs.reading.report import quoted
from hierrun.jobs.reading.source import Source, as_utf8
from hierrun.workflow.limits import MAX_COLUMNS, MAX_TASKS
from hierrun.workflow.reading.rows import Row, is_known

_DELIMITERS = "\t,;|"
_LANDMARKS = {"process", "realtime", "task_id", "peak_rss", "exit", "max_rss", "node_type"}

# A line's number, and its cells with their names.
_Record = tuple[int, Iterable[tuple[str, str]]]


class NotTasks(InputError):
    """The file is of no kind that holds tasks. In a folder, it is skipped rather than refused."""


class Sheet:
    """Column names are in lower case. JSON has no delimiter."""

    def __init__(self, file: str, data: bytes) -> None:
        self.file = file
        self.delimiter = ""
        # A trace is read while the workflow runs, so its last line may be half written.
        self.cut_short = False
        self._source = Source(file, as_utf8(data), ReadOptions(solvers={}))
        self._lines_above = 0
        is_json = self._source.head().lstrip().startswith("{")
        self.columns = self._json_columns() if is_json else self._find_header()
        if _LANDMARKS.isdisjoint(self.columns):
            raise NotTasks(
                f"{file} is not a Nextflow trace, a Snakemake benchmark or a table with a "
                "process column. Run Nextflow with -with-trace, or give Snakemake's rules a "
                "benchmark: file."
            )

    def rows(self) -> Iterator[Row]:
        self._check()
        for line, cells in self._delimited_records() if self.delimiter else self._json_records():
            if known := {name: text for name, text in cells if name and is_known(text)}:
                yield Row(self.file, line, known)

    def _check(self) -> None:
        refusal = self._source.refusal
        if len(self.columns) > MAX_COLUMNS:
            raise refusal(f"it has over {MAX_COLUMNS:,} columns, the limit. Remove some.")
        if twice := [name for name, count in Counter(self.columns).items() if name and count > 1]:
            raise refusal(f"it has two columns named {quoted(twice[0])}. Remove one.")
        if self._source.line_count() - self._lines_above > MAX_TASKS:
            raise refusal(f"it has over {MAX_TASKS:,} rows, the limit. Give a part of it.")
        self._source.check_line_lengths()

    def _lines(self) -> Iterator[str]:
        """Those below the header."""
        for line in itertools.islice(BytesIO(self._source.data), self._lines_above, None):
            yield line.decode().replace("\N{NO-BREAK SPACE}", " ")

    def _find_header(self) -> list[str]:
        top = self._source.head().split("\n", MAX_LINES_ABOVE_HEADER)[:MAX_LINES_ABOVE_HEADER]
        for number, line in enumerate(top, start=1):
            delimiter = max(_DELIMITERS, key=line.count)
            names = _names(_headings(line, delimiter))
            if _LANDMARKS.intersection(names) and not line.startswith("#"):
                self.delimiter, self._lines_above = delimiter, number
                return names
        return []

    def _delimited_records(self) -> Iterator[_Record]:
        width = len(self.columns)
        needed = max(position for position, name in enumerate(self.columns, start=1) if name)
        last_line = self._source.data.rstrip().count(b"\n") + 1
        for line, cells in self._split_lines():
            cells = [cell.strip() for cell in cells]
            if not any(cells) or self._is_header(cells):
                continue
            if len(cells) >= needed and not any(cells[width:]):
                yield line, zip(self.columns, cells, strict=False)
            elif line == last_line and len(cells) < width:
                self.cut_short = True
            elif not cells[0].startswith("#"):
                raise self._ragged(line, len(cells))

    def _is_header(self, cells: list[str]) -> bool:
        """Traces that were joined end to end repeat it. The first cell settles most lines."""
        return _names(cells[:1]) == self.columns[:1] and _names(cells) == self.columns

    def _split_lines(self) -> Iterator[tuple[int, list[str]]]:
        if b'"' in self._source.data and self._quotes_enclose_cells():
            reader = csv.reader(self._lines(), delimiter=self.delimiter)
            return ((self._lines_above + reader.line_num, cells) for cells in reader)
        lines = (line.split(self.delimiter) for line in self._lines())
        return enumerate(lines, start=self._lines_above + 1)

    def _quotes_enclose_cells(self) -> bool:
        """Spreadsheets pair them up. The engines write none, so a tag may hold a stray one, and
        two such must not swallow the rows between them."""
        reader = csv.reader(self._lines(), delimiter=self.delimiter, strict=True)
        in_row = max(len(self.columns) - 1, 1)
        try:
            return not any(
                "\n" in cell and cell.count(self.delimiter) >= in_row
                for cell in itertools.chain.from_iterable(reader)
            )
        except csv.Error:
            return False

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
        for line, text in enumerate(self._lines(), start=1):
            if not text.strip():
                continue
            try:
                record = json.loads(text)
                cells = ["" if value is None else str(value).strip() for value in record.values()]
                "".join([*record, *cells]).encode()  # JSON can spell half a character.
            except (ValueError, AttributeError, RecursionError) as error:
                raise InputError(
                    f"{self.file}, line {line}: not a JSON object. Repair or remove the line."
                ) from error
            yield line, zip(_names(record), cells, strict=True)


def _headings(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, strict=True))
    except csv.Error:
        return line.split(delimiter)


def _names(cells: Iterable[str]) -> list[str]:
    return ["_".join(cell.replace('"', "").lower().split()) for cell in cells]
