"""Tell a file's format from its content, and read it."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from hierrun import schedulers
from hierrun.files.source import HEAD_BYTES, Unreadable
from hierrun.files.tables import delimited, documents, excel, parquet
from hierrun.files.tables.grid import Grid
from hierrun.files.text import as_utf8, start_of
from hierrun.history import swf
from hierrun.jobs.reading import interpret
from hierrun.jobs.reading.headings import Vocabulary
from hierrun.jobs.reading.records import collect
from hierrun.jobs.reading.source import Source
from hierrun.schedulers import scripts, unread
from hierrun.schedulers.scheduler import Format

_SCRIPT = Format(
    "job script", scripts.fits, lambda file: collect([(1, scripts.job_in(file))], dict)
)
_JSON = Format(
    "JSON", documents.fits_json, lambda file: documents.read_json(file, _flatten), "json"
)
_SWF = Format("SWF", swf.fits, swf.read)
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FENCE = re.compile(rb"\s*```\w*")
# A table's cells may quote any other format, so a header this clear settles the matter.
_CLEAR_HEADER = 4
_LARGE_BYTES = 8 * HEAD_BYTES


def read(source: Source) -> tuple[str, pd.DataFrame]:
    """The format's name and the jobs, indexed by line and with a FAULT column."""
    if source.data.startswith(b"PAR1"):
        return "Parquet", _jobs(parquet.read(source), source)
    if source.data.startswith(b"PK\x03\x04"):
        return "Excel", _workbook(source)
    if source.data.startswith(_OLD_EXCEL):
        raise source.unreadable("old .xls and locked workbooks are not read. Save it as .xlsx.")
    if len(source.data) > _LARGE_BYTES:
        # Decoding a solver's binary results would take minutes, so their start turns them away.
        _text_format(replace(source, data=_unfenced(as_utf8(start_of(source.data, _LARGE_BYTES)))))
    source.data = _unfenced(as_utf8(source.data))
    form = _text_format(source)
    if form.layout != "json":
        source.check_line_lengths()
        source.check_size(rows=source.line_count())
    name, found = form.name, form.read(source)
    source.data = source.data[:HEAD_BYTES]
    if isinstance(found, Grid) and name in ("JSON", "table"):
        dialect = schedulers.table_dialect(found.headings, found.delimiter)
        name = f"{dialect.title} {name}" if dialect else name
    return name, _jobs(found, source)


def _text_format(source: Source) -> Format:
    head = source.head()
    if not head.strip():
        raise source.unreadable("the file is empty. Export it again.")
    if head.count("\0") * 20 > len(head):
        raise source.unreadable("it is not text, Excel or Parquet, so it is no job history.")
    for form in (_SCRIPT, *schedulers.formats("json"), _JSON):
        if form.fits(head):
            return form
    header = _find_header(head, source)
    if source.options.fields or not header or header.score < _CLEAR_HEADER or header.lines > 1:
        for form in (*schedulers.formats("records"), _SWF):
            if form.fits(head):
                return form
        if advice := unread.advice(head):
            raise source.unreadable(advice)
        for form in schedulers.formats("columns"):
            if form.fits(head):
                return form
    if header:
        delimited.note_rows_above(header, source)
        return Format("table", bool, lambda source: _read_delimited(source, header))
    raise source.unreadable(
        "it is no job history, queue listing or job script that hierrun knows. If it is a table, "
        "name its columns with --map runtime_s=HEADING, or with --fields if it has no header."
    )


def _find_header(head: str, source: Source) -> delimited.Header | None:
    lines, words = head.split("\n"), Vocabulary(source.options)
    unusual = (each for dialect in schedulers.table_dialects() for each in dialect.delimiters(head))
    delimiters = [*delimited.DELIMITERS, *unusual]
    if source.options.fields:
        return delimited.given_header(lines, list(source.options.fields), delimiters)

    def score(cells: list[str], delimiter: str) -> int:
        return words.score(cells) + bool(schedulers.table_dialect(cells, delimiter))

    header = delimited.find_header(lines, score, delimiters)
    return header and delimited.with_row_of_units(header, lines)


def _read_delimited(source: Source, header: delimited.Header) -> Grid:
    if dialect := schedulers.table_dialect(header.headings, header.delimiter):
        # Once it has been through a program that quotes every cell, quotes are no longer text.
        top = source.head().split("\n")[max(header.lines - 1, 0) :][:2]
        is_quoted = any(line.startswith('"') and f'"{header.delimiter}"' in line for line in top)
        unquoted = (*dialect.unquoted_delimiters, delimited.UNIT_SEPARATOR)
        has_quotes = is_quoted or header.delimiter not in unquoted
        return delimited.read(source, header, has_quotes=has_quotes, mend=dialect.mend)
    return delimited.read(source, header)


def _flatten(record: dict[str, Any]) -> dict[str, Any] | None:
    """The cells of a scheduler's own JSON object for a job."""
    dialects = schedulers.table_dialects()
    return next((each.fields(record) for each in dialects if each.is_job(record)), None)


def _jobs(found: pd.DataFrame | Grid, source: Source) -> pd.DataFrame:
    if not isinstance(found, Grid):
        return found
    if dialect := schedulers.table_dialect(found.headings, found.delimiter):
        return dialect.read(found, source)
    # JSON without a record, as for an empty queue, has no headings that could prove anything.
    is_history = found.cells.empty and not found.headings
    states = [dialect.state for dialect in schedulers.table_dialects()]
    return interpret.read(found, source, is_history=is_history, dialects=states)


def _workbook(source: Source) -> pd.DataFrame:
    grids = excel.read(source, Vocabulary(source.options).score, source.options.fields)
    if len(grids) == 1:
        return _jobs(grids.popitem()[1], source)
    frames, refusals = [], []
    for sheet, grid in grids.items():
        grid.cells.index = f"{sheet}!" + grid.cells.index.astype("str")
        try:
            frames.append(_jobs(grid, source))
        except Unreadable as refusal:
            refusals.append(refusal)
            source.report.skipped.append(f"{source.name}: sheet {sheet!r} is not a table of jobs.")
    if not frames:
        raise refusals[0] if refusals else source.unreadable("the workbook is empty.")
    return pd.concat(frames)


def _unfenced(data: bytes) -> bytes:
    """Without the code fence of a chat or a README that it was copied from."""
    fence = _FENCE.match(data)
    return data[fence.end() :].rstrip().removesuffix(b"```") if fence else data
