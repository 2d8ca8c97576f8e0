"""Find the table in a file of traffic. Its headings are nodes' names, so only shape can tell."""

import re
from io import BytesIO

from hierrun.files.limits import MAX_LINES_ABOVE_HEADER
from hierrun.files.source import Source
from hierrun.files.tables import delimited, documents, parquet
from hierrun.files.tables.grid import Grid
from hierrun.files.tables.headings import with_units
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
    """The table in Parquet, or in text that is already UTF-8."""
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
    """The line above the numbers that names a time, or else the fullest. Columns may have none."""
    above: list[str] = []
    unnamed, widest = None, 0
    for line in lines:
        text = line.lstrip("#\t ") if line.startswith("#") else line
        cells = delimited.split(text, delimiter)
        filled = [cell.strip() for cell in cells if cell.strip()]
        figures = sum(bool(_STARTS_WITH_DIGIT.match(cell)) for cell in filled)
        if not _names_a_time(filled):
            if line.startswith("#") or not any(map(str.isalnum, line)):
                text, filled = "", []
            elif 2 * figures >= len(filled) or (figures and len(filled) >= widest > 1):
                unnamed = delimited.Header(
                    [f"column_{n + 1}" for n in range(len(cells))], delimiter, len(above)
                )
                break
        above.append(text)
        widest = max(widest, len(filled))
    header = delimited.find_header(above, _score, [delimiter], last=True)
    return delimited.with_row_of_units(header, above) if header else unnamed


def _score(cells: list[str], _: str) -> int:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return 2 if _names_a_time(filled) else int(bool(filled) and not with_units(cells, cells))


def _names_a_time(cells: list[str]) -> bool:
    return len(cells) > 1 and any(TIME_HEADING.fullmatch(cell) for cell in cells[:3])


def _delimiter(lines: list[str]) -> str | None:
    rows = [line for line in lines if re.search(r"\w", line) and not line.startswith("#")]
    return next(
        (each for each in _DELIMITERS if 2 * sum(each in r for r in rows) > len(rows)), None
    )
