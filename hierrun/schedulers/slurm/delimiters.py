"""Rejoin names and commands that hold the delimiter, which sacct and squeue do not escape."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hierrun.files.tables.grid import ROWS, Block
from hierrun.files.tables.headings import squeezed

_FREE_TEXT = ("jobname", "name", "submitline", "command", "workdir", "comment", "constraints")
_SHAPES = {
    name: re.compile(shape)
    for names, shape in {
        "jobid jobidraw": r"\d\S*",
        "state st": r"[A-Z_]+\+?( by \d+)?",
        "submit eligible start end submittime starttime endtime": r"\d.*|Unknown|None|N/A|",
        "elapsed elapsedraw time timelimit timelimitraw": r"[\d:.-]*|[A-Z][A-Za-z_]+",
        "ncpus alloccpus reqcpus cpus nnodes nodes reqmem maxrss exitcode uid": r"(\d\S*)?",
        "user group account partition cluster qos": r"\S*",
        "workdir": r"(/.*)?",
        "submitline": r"(\S*s(batch|run|alloc)\b.*)?",
    }.items()
    for name in names.split()
}


def chosen(head: str) -> list[str]:
    """The text given to `sacct --delimiter`, told by what follows the first heading."""
    return re.findall(r"^JobID(?:Raw)?([^\w\s\"]{1,4})[A-Z]", head, re.M)[:1]


def rejoin_free_text(block: Block, header: Sequence[str], delimiter: str) -> Block:
    lines, rows = block
    names = [squeezed(heading) for heading in header]
    free = [names.index(name) for name in _FREE_TEXT if name in names]
    too_long = np.flatnonzero(pc.list_value_length(rows).to_numpy() > len(header))
    if not free or not len(too_long):
        return block
    mended = [_mended(cells, names, free, delimiter) for cells in rows.take(too_long).to_pylist()]
    order = np.arange(len(rows))
    order[too_long] = len(rows) + np.arange(len(too_long))
    return lines, pa.concat_arrays([rows, pa.array(mended, ROWS)]).take(order)


def _mended(cells: list[str], names: list[str], free: list[int], delimiter: str) -> list[str]:
    """Give the surplus to the free text that leaves the other fields in their usual shapes."""
    surplus = len(cells) - len(names)
    # Two lines that have run together are damage, not one job with a long name.
    shapes = [_SHAPES["state"], re.compile(r"\d+:\d\d:\d\d|\d{4}-\d\d-\d\dT.*")]
    if surplus >= max(len(names) - 2, 3) and any(
        sum(bool(shape.fullmatch(cell)) for cell in cells) > 1 for shape in shapes
    ):
        return cells

    def joined(row: list[str], at: int, extra: int) -> list[str]:
        return [*row[:at], delimiter.join(row[at : at + extra + 1]), *row[at + extra + 1 :]]

    def misfits(row: list[str]) -> int:
        pairs = zip(names, row, strict=True)
        return sum(not _SHAPES[name].fullmatch(cell) for name, cell in pairs if name in _SHAPES)

    candidates = [joined(cells, at, surplus) for at in free]
    # A name with a delimiter shows again in the command that set it.
    shares = range(1, min(surplus, 5))
    for early, late in ((a, b) for a in free for b in free if a < b):
        candidates += [joined(joined(cells, early, n), late, surplus - n) for n in shares]
    return min(candidates, key=misfits)
