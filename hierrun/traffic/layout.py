"""Find the table in a file of traffic. Its headings are nodes' names, so only shape can tell."""

import csv
import re

from hierrun.readers.limits import MAX_LINES_ABOVE_HEADER
from hierrun.readers.source import Source
from hierrun.readers.tables import delimited, documents, parquet
from hierrun.readers.tables.grid import Grid
from hierrun.readers.tables.headings import with_units
from hierrun.traffic.grid import TooShort

TIME_HEADING = re.compile(
    r"(t|ts|(?:date|unix|sample|elapsed)?[\W_]*time(?:[\W_]*stamp)?|date|epoch|elapsed|seconds?)"
    r"(?:[\W_]+(?:in\W)?(?P<unit>[a-zµ]+))?\W*",
    re.IGNORECASE,
)
_STARTS_WITH_DIGIT = re.compile(r"[-+]?\.?\d")
# A comma may be a decimal mark, so it is the delimiter only if none of the others is.
_DELIMITERS = "\t;|,"
_SAMPLED_LINES = 4 * MAX_LINES_ABOVE_HEADER


def read_grid(source: Source) -> Grid:
    """`source.data` is Parquet, or text in UTF-8."""
    if source.data.startswith(b"PAR1"):
        return parquet.read(source)
    if b"\0" in source.data[:1024] or documents.fits_json(source.head()):
        raise source.refusal("it is not CSV or Parquet. Save it as one of them.")
    source.check_line_lengths()
    header = _find_header(source)
    source.data = re.sub(rb"(?m)^[ \t]*#.*", b"", source.data)
    return delimited.read(source, header)


def _find_header(source: Source) -> delimited.Header:
    delimiter = _delimiter(_first_lines(source))
    if not delimiter:
        source.data = re.sub(rb"(?<=\S) +(?=[^\s(\[])", b"\t", source.data)
        delimiter = "\t"
    lines = _first_lines(source)
    rows = [
        _cells(line.lstrip("#\t " if line.startswith("#") else ""), delimiter) for line in lines
    ]
    above = None
    for number, cells in enumerate(rows):
        filled = [cell for cell in cells if cell]
        if len(filled) > 1 and any(TIME_HEADING.fullmatch(cell) for cell in filled[:3]):
            above = number
        elif lines[number].startswith("#") or not any(map(str.isalnum, lines[number])):
            continue
        elif 2 * sum(bool(_STARTS_WITH_DIGIT.match(cell)) for cell in filled) >= len(filled):
            if above is None:
                return delimited.Header(_numbered(len(cells)), delimiter, number, 0)
            break
        elif above is not None and (joined := with_units(rows[above], cells)):
            above, rows[number] = number, joined
        elif above is None or len(filled) >= sum(map(bool, rows[above])):
            above = number
    if above is None:
        raise TooShort(f"{source.name}: it is empty. Give a column of times and one of traffic.")
    return delimited.Header(rows[above], delimiter, above + 1, 0)


def _first_lines(source: Source) -> list[str]:
    return source.head().split("\n")[:_SAMPLED_LINES]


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
