"""Tell a file's format from its content, and read it. A new scheduler needs one line here."""

import re
from collections.abc import Callable

import pandas as pd

from hierrun.readers import gridengine, lsf, scripts, swf
from hierrun.readers.pbs import accounting, qstat
from hierrun.readers.slurm import aligned, fields, pairs
from hierrun.readers.source import NotAHistory, Source, as_utf8
from hierrun.readers.tables import delimited, documents, excel, interpret
from hierrun.readers.tables.grid import Grid

Reader = Callable[[Source], pd.DataFrame | Grid]

_SCRIPT = "job script"
_JSON_FORMATS: list[tuple[str, Callable[[str], bool], Reader]] = [
    ("qstat JSON", qstat.fits_json, qstat.read_json),
    ("JSON", documents.fits_json, documents.read_json),
]
_TEXT_FORMATS: list[tuple[str, Callable[[str], bool], Reader]] = [
    ("PBS accounting", accounting.fits, accounting.read),
    ("qstat", qstat.fits_text, qstat.read_text),
    ("LSF accounting", lsf.fits, lsf.read),
    ("Grid Engine accounting", gridengine.fits, gridengine.read),
    ("Slurm job records", pairs.fits, pairs.read),
    ("SWF", swf.fits, swf.read),
    ("fixed-width table", aligned.fits_sacct, aligned.read_sacct),
    ("squeue", aligned.fits_squeue, aligned.read_squeue),
]
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FENCE = re.compile(rb"\s*```\w*")
# A table's cells may quote any other format, so a header this clear settles the matter.
_CLEAR_HEADER = 4


def read(source: Source) -> tuple[str, pd.DataFrame]:
    """The format's name and the jobs, indexed by line and with a FAULT column."""
    if source.data.startswith(b"PAR1"):
        return "Parquet", _jobs(documents.read_parquet(source), source)
    if source.data.startswith(b"PK\x03\x04"):
        return "Excel", _workbook(source)
    if source.data.startswith(_OLD_EXCEL):
        raise source.unreadable("old .xls and locked workbooks are not read. Save it as .xlsx.")
    source.data = _unfenced(as_utf8(source.data))
    name, reader = _text_format(source)
    found = reader(source)
    source.data = b""
    if isinstance(found, Grid) and fields.is_slurm(found.headings, found.delimiter):
        name = {"JSON": "Slurm JSON", "table": "Slurm table"}.get(name, name)
    return name, _jobs(found, source)


def _text_format(source: Source) -> tuple[str, Reader]:
    head = source.head()
    if not head.strip():
        raise source.unreadable("the file is empty. Export it again.")
    if head.count("\0") * 20 > len(head):
        raise source.unreadable("it is not text, Excel or Parquet, so it is no job history.")
    if scripts.fits(head):
        return _SCRIPT, scripts.read
    if documents.fits_json(head) or re.search(r'^\{\s*"timestamp"', head, re.M):
        return next(
            ((n, read) for n, fits, read in _JSON_FORMATS if fits(head)), _JSON_FORMATS[0][::2]
        )
    source.check_line_lengths()
    header = delimited.find_header(source)
    if source.options.fields or not header or header.score < _CLEAR_HEADER or header.lines > 1:
        for name, fits, reader in _TEXT_FORMATS:
            if fits(head):
                return name, reader
    if header:
        return "table", lambda source: delimited.read(source, header)
    raise source.unreadable(
        "it is no job history, queue listing or job script that hierrun knows. If it is a table, "
        "name its columns with --map runtime_s=HEADING, or with --fields if it has no header."
    )


def _jobs(found: pd.DataFrame | Grid, source: Source) -> pd.DataFrame:
    if not isinstance(found, Grid):
        return found
    if fields.is_slurm(found.headings, found.delimiter):
        return fields.read(found, source)
    return interpret.read(found, source, is_history=found.cells.shape == (0, 1))


def _workbook(source: Source) -> pd.DataFrame:
    grids = excel.read(source)
    if len(grids) == 1:
        return _jobs(grids.popitem()[1], source)
    frames, refusals = [], []
    for sheet, grid in grids.items():
        grid.cells.index = f"{sheet}!" + grid.cells.index.astype("str")
        try:
            frames.append(_jobs(grid, source))
        except NotAHistory as refusal:
            refusals.append(refusal)
            source.report.skipped.append(f"{source.name}: sheet {sheet!r} is not a table of jobs.")
    if not frames:
        raise refusals[0] if refusals else source.unreadable("the workbook is empty.")
    return pd.concat(frames)


def _unfenced(data: bytes) -> bytes:
    """Without the code fence of a chat or a README that it was copied from."""
    fence = _FENCE.match(data)
    return data[fence.end() :].rstrip().removesuffix(b"```") if fence else data
