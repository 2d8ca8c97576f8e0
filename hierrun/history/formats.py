"""Tell a file's format from its content, and read it. A new scheduler needs one line here."""

import re
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from hierrun.files.tables import delimited, documents, excel, parquet
from hierrun.files.tables.grid import Grid
from hierrun.history import interpret, swf
from hierrun.jobs.reading.source import HEAD_BYTES, NotAHistory, Source, as_utf8
from hierrun.schedulers import scripts
from hierrun.schedulers.gridengine import accounting as gridengine
from hierrun.schedulers.lsf import accounting as lsf
from hierrun.schedulers.pbs import accounting, qstat
from hierrun.schedulers.slurm import aligned, fields, pairs

_Reader = Callable[[Source], pd.DataFrame | Grid]

_TEXT_FORMATS: list[tuple[str, Callable[[str], bool], _Reader]] = [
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
        _text_format(replace(source, data=_unfenced(as_utf8(source.data[:_LARGE_BYTES]))))
    source.data = _unfenced(as_utf8(source.data))
    name, reader = _text_format(source)
    if "JSON" not in name:
        source.check_line_lengths()
        source.check_size(rows=source.line_count())
    found = reader(source)
    source.data = b""
    if isinstance(found, Grid) and fields.is_slurm(found.headings, found.delimiter):
        name = {"JSON": "Slurm JSON", "table": "Slurm table"}.get(name, name)
    return name, _jobs(found, source)


def _text_format(source: Source) -> tuple[str, _Reader]:
    head = source.head()
    if not head.strip():
        raise source.unreadable("the file is empty. Export it again.")
    if head.count("\0") * 20 > len(head):
        raise source.unreadable("it is not text, Excel or Parquet, so it is no job history.")
    if scripts.fits(head):
        return "job script", scripts.read
    if qstat.fits_json(head):
        return "qstat JSON", qstat.read_json
    if documents.fits_json(head):
        return "JSON", documents.read_json
    header = delimited.find_header(source)
    if source.options.fields or not header or header.score < _CLEAR_HEADER or header.lines > 1:
        for name, fits, reader in _TEXT_FORMATS:
            if fits(head):
                return name, reader
    if header:
        delimited.note_rows_above(header, source)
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
    # JSON without a record, as for an empty queue, has no headings that could prove anything.
    return interpret.read(found, source, is_history=found.cells.empty and not found.headings)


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
