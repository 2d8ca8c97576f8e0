"""Find the table in a file of traffic. Its headings are nodes' names, so only shape can tell."""

import csv
import re
from io import BytesIO

from hierrun.files.limits import MAX_LINES_ABOVE_HEADER
from hierrun.files.tables import delimited, documents, parquet
from hierrun.files.tables.grid import Grid
from hierrun.jobs.reading.headings import with_units
from hierrun.jobs.reading.source import Source
from hierrun.traffic.limits import MAX_CELLS, MAX_SAMPLES
from hierrun.traffic.series import TooShort
from hierrun.traffic.times import TIME_HEADING

_STARTS_WITH_DIGIT = re.compile(r"[-+]?\.?\d")
_COMMENT = re.compile(rb"(?m)^[ \t]*#.*")
# Between aligned columns, but not before a heading's unit.
_GAP = re.compile(rb"(?<=\S) +(?=[^\s(\[])")
# A comma may be a decimal mark, so it is the delimiter only if none of the others is.
_DELIMITERS = "\t;|,"
_SAMPLED_LINES = 4 * MAX_LINES_ABOVE_HEADER


def is_parquet(source: Source) -> bool:
    return source.data.startswith(b"PAR1")


def read_grid(source: Source) -> Grid:
    """`source.data` is Parquet, or text in UTF-8."""
    if is_parquet(source):
        grid = parquet.read(source)
        _check_size(len(grid.cells), len(grid.headings), source)
        return grid
    if b"\0" in source.data[:1024] or documents.fits_json(source.head()):
        raise source.refusal("it is not CSV or Parquet. Save it as one of them.")
    source.check_line_lengths()
    lines = source.head().split("\n")[:_SAMPLED_LINES]
    if not (delimiter := _delimiter(lines)):
        lines = [_GAP.sub(b"\t", line.encode()).decode() for line in lines]
    header = _find_header(lines, delimiter or "\t")
    if header is None:
        raise TooShort(f"{source.name}: it is empty. Give a column of times and one of traffic.")
    _check_size(source.line_count() - header.lines, len(header.headings), source)
    if not delimiter:
        source.data = b"".join(_GAP.sub(b"\t", line) for line in BytesIO(source.data))
    if b"#" in source.data:
        source.data = _COMMENT.sub(b"", source.data)
    return delimited.read(source, header)


def _check_size(rows: int, columns: int, source: Source) -> None:
    if rows > MAX_SAMPLES or rows * columns > MAX_CELLS:
        raise source.refusal(
            f"it has over {MAX_SAMPLES:,} rows or {MAX_CELLS:,} cells, the limit. "
            "Give a part of it, or record with a longer --interval."
        )


def _find_header(lines: list[str], delimiter: str) -> delimited.Header | None:
    """The last line above the numbers that names a time, or else the fullest."""
    header: delimited.Header | None = None
    for number, line in enumerate(lines, start=1):
        is_comment = line.startswith("#")
        cells = _cells(line.lstrip("#\t ") if is_comment else line, delimiter)
        filled = [cell for cell in cells if cell]
        headings = header.headings if header else []
        named = sum(map(bool, headings))
        figures = sum(bool(_STARTS_WITH_DIGIT.match(cell)) for cell in filled)
        if _names_a_time(filled):
            header = delimited.Header(cells, delimiter, number, 0)
        elif is_comment or not any(map(str.isalnum, line)):
            continue
        elif 2 * figures >= len(filled) or (figures and len(filled) >= named > 1):
            return header or delimited.Header(_numbered(len(cells)), delimiter, number - 1, 0)
        elif header and (joined := with_units(headings, cells)):
            header = delimited.Header(joined, delimiter, number, 0)
        elif len(filled) >= named:
            header = delimited.Header(cells, delimiter, number, 0)
    return header


def _names_a_time(cells: list[str]) -> bool:
    return len(cells) > 1 and any(TIME_HEADING.fullmatch(cell) for cell in cells[:3])


def _delimiter(lines: list[str]) -> str | None:
    rows = [line for line in lines if re.search(r"\w", line) and not line.startswith("#")]
    return next(
        (each for each in _DELIMITERS if 2 * sum(each in r for r in rows) > len(rows)), None
    )


def _cells(line: str, delimiter: str) -> list[str]:
    reader = csv.reader([line.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def _numbered(columns: int) -> list[str]:
    return [f"column_{number}" for number in range(1, columns + 1)]
