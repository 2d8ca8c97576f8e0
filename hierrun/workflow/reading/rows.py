"""Text as rows of named cells, and cells as numbers."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from hierrun.errors import InputError
from hierrun.readers.limits import MAX_LINES_ABOVE_HEADER
from hierrun.readers.report import quoted
from hierrun.workflow.limits import MAX_COLUMNS, MAX_NAME_CHARACTERS, MAX_NUMBER

MISSING = frozenset(["", "-", "na", "n/a", "nan", "null", "#n/a"])
_DELIMITERS = "\t,;|"
_LANDMARKS = {"process", "realtime", "task_id", "peak_rss", "exit", "max_rss", "node_type"}

# For each resource, its column and the parser of its cells.
Measures = Mapping[str, tuple[str, Callable[[str], float]]]


class NotTasks(InputError):
    """The file is of no kind that holds tasks. In a folder, it is skipped rather than refused."""


@dataclass(frozen=True, slots=True)
class Row:
    file: str
    line: int
    # Missing values are left out.
    cells: dict[str, str]

    def refusal(self, reason: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {reason}")

    def process(self, name: str) -> str:
        if not name:
            raise self.refusal("the task names no process. Fill it in, or remove the line.")
        if len(name) > MAX_NAME_CHARACTERS:
            raise self.refusal(f"the process name is over {MAX_NAME_CHARACTERS:,} characters.")
        return name

    def amounts(self, columns: Measures) -> dict[str, float]:
        amounts = {
            resource: self._amount(column, parse)
            for resource, (column, parse) in columns.items()
            if column in self.cells
        }
        # No process runs in no memory: the task ended before it was first sampled.
        if amounts.get("memory") == 0:
            del amounts["memory"]
        return amounts

    def _amount(self, column: str, parse: Callable[[str], float]) -> float:
        text = self.cells[column]
        try:
            amount = parse(text)
        except ValueError as error:
            raise self.refusal(
                f"{column} is {quoted(text)}, which is no amount. "
                "Correct it, or write - if it is unknown."
            ) from error
        if amount > MAX_NUMBER:
            raise self.refusal(f"{column} is {quoted(text)}, which is too large. Correct it.")
        return amount


class Sheet:
    """Delimited text or JSON lines. Column names are in lower case."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        # A trace is read while the workflow runs, so its last line may be half written.
        self.cut_short = False
        self._text = text.replace("\N{NO-BREAK SPACE}", " ")
        self._is_json = text.lstrip().startswith("{")
        self.columns = self._json_columns() if self._is_json else self._find_header()
        if len(self.columns) > MAX_COLUMNS:
            raise InputError(f"{file} has more than {MAX_COLUMNS:,} columns. Remove some.")
        named = [name for name in self.columns if name]
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(f"{file} has two columns named {quoted(twice[0])}. Remove one.")

    def rows(self) -> Iterator[Row]:
        for line, cells in self._json_rows() if self._is_json else self._delimited_rows():
            if known := {name: text for name, text in cells if name and is_known(text)}:
                yield Row(self.file, line, known)

    def _find_header(self) -> list[str]:
        top = self._text.split("\n", MAX_LINES_ABOVE_HEADER)[:MAX_LINES_ABOVE_HEADER]
        for number, line in enumerate(top):
            self._delimiter = max(_DELIMITERS, key=line.count)
            names = _names(line.split(self._delimiter))
            if _LANDMARKS.intersection(names) and not line.startswith("#"):
                self._lines_above = number
                return names
        raise self._foreign()

    def _delimited_rows(self) -> Iterator[tuple[int, Iterator[tuple[str, str]]]]:
        width = len(self.columns)
        last_line = self._text.rstrip().count("\n") + 1
        for line, cells in self._records():
            cells = [cell.strip() for cell in cells]
            if not any(cells) or (self.columns[0] == _names(cells[:1])[0] and self._heads(cells)):
                continue
            if len(cells) >= width - self.columns.count("") and not any(cells[width:]):
                yield line, zip(self.columns, cells, strict=False)
            elif line == last_line and len(cells) < width:
                self.cut_short = True
            elif not cells[0].startswith("#"):
                raise self._ragged(line, len(cells))

    def _heads(self, cells: list[str]) -> bool:
        """Traces that were joined end to end repeat their header."""
        return _names(cells) == self.columns

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        skipped = self._lines_above + 1
        body = "".join(self._text.split("\n", skipped)[skipped:])
        # The engines write no quotes, so a tag may hold a stray one. Spreadsheets pair them up.
        if '"' in body and self._quotes_pair_up(body):
            reader = csv.reader(io.StringIO(body), delimiter=self._delimiter)
            return ((skipped + reader.line_num, cells) for cells in reader)
        return enumerate((line.split(self._delimiter) for line in body.split("\n")), skipped + 1)

    def _quotes_pair_up(self, body: str) -> bool:
        try:
            for _ in csv.reader(io.StringIO(body), delimiter=self._delimiter, strict=True):
                pass
        except csv.Error:
            return False
        return True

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
            names = [name for name, _ in next(self._json_rows())[1]]
        except InputError:
            names = []
        if not _LANDMARKS.intersection(names):
            raise self._foreign()
        return names

    def _json_rows(self) -> Iterator[tuple[int, Iterator[tuple[str, str]]]]:
        for line, text in enumerate(self._text.split("\n"), start=1):
            if not text.strip():
                continue
            try:
                record = json.loads(text)
                cells = [str(value) if value is not None else "" for value in record.values()]
                "".join([*record, *cells]).encode()  # JSON can spell half a character.
            except (ValueError, AttributeError, RecursionError) as error:
                raise InputError(
                    f"{self.file}, line {line}: not a JSON object. Repair or remove the line."
                ) from error
            yield line, zip(_names(list(record)), cells, strict=True)

    def _foreign(self) -> NotTasks:
        return NotTasks(
            f"{self.file} is not a Nextflow trace, a Snakemake benchmark or a table with a process "
            "column. Run Nextflow with -with-trace, or give Snakemake's rules a benchmark: file."
        )


def is_known(text: str) -> bool:
    return len(text) > 4 or text.lower() not in MISSING


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.replace('"', "").lower().split()) for cell in cells]
