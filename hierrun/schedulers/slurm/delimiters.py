"""Rejoin names and commands that hold the delimiter or a line break. Slurm escapes neither."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hierrun.files.limits import MAX_LINES_IN_CELL
from hierrun.files.tables.grid import ROWS, Block
from hierrun.files.tables.headings import squeezed

_FREE_TEXT = (
    "jobname",
    "name",
    "submitline",
    "command",
    "workdir",
    "comment",
    "constraints",
    "licenses",
)
# A command that may well go on after a `|`: in the value of one of these options, or in a pipe.
_OPEN_COMMAND = re.compile(
    r" (?:-[CJL]|--(?:constraint|prefer|licenses|job-name|comment))[= ]?\S*$| --wrap|^\S*srun "
)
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
        "submitline": r"(?s:\S*s(batch|run|alloc)\b.*)?",
    }.items()
    for name in names.split()
}


def chosen(head: str) -> list[str]:
    """The text given to `sacct --delimiter`, told by what follows the first heading."""
    return re.findall(r"^JobID(?:Raw)?([^\w\s\"]{1,4})[A-Z]", head, re.M)[:1]


def rejoin_free_text(block: Block, header: Sequence[str], delimiter: str) -> Block:
    names = [squeezed(heading) for heading in header]
    free = [names.index(name) for name in _FREE_TEXT if name in names]
    lines, rows = block = _with_line_breaks(block, names, free) if free else block
    too_long = np.flatnonzero(pc.list_value_length(rows).to_numpy() > len(header))
    if not free or not len(too_long):
        return block
    mended = [_mended(cells, names, free, delimiter) for cells in rows.take(too_long).to_pylist()]
    order = np.arange(len(rows))
    order[too_long] = len(rows) + np.arange(len(too_long))
    return lines, pa.concat_arrays([rows, pa.array(mended, ROWS)]).take(order)


def _with_line_breaks(block: Block, names: list[str], free: list[int]) -> Block:
    """Join the lines of each record whose free text has a line break."""
    lines, rows = block
    lengths, width = pc.list_value_length(rows).to_numpy(), len(names)
    if lengths.min() >= width:
        return block
    id_at = next((at for at, name in enumerate(names) if name.startswith("jobid")), 0)

    command_at = names.index("submitline") if "submitline" in names else None

    def goes_on(record: list[str], cells: list[str]) -> bool:
        has_id = len(cells) > id_at and _SHAPES["jobid"].fullmatch(cells[id_at])
        if len(record) < width:
            return len(record) - 1 in free and not (has_id and len(cells) > width // 2)
        # The pipes of a wrapped command can make its first line look complete.
        return not has_id and command_at is not None and " --wrap" in record[command_at]

    groups: list[tuple[list[int], list[str]]] = []
    for at, cells in enumerate(rows.to_pylist()):
        if groups and len(groups[-1][0]) < MAX_LINES_IN_CELL and goes_on(groups[-1][1], cells):
            positions, record = groups[-1]
            positions.append(at)
            record[-1:] = [f"{record[-1]}\n{cells[0]}", *cells[1:]]
        else:
            groups.append(([at], cells))
    kept: list[int] = []
    records: list[list[str]] = []
    for positions, record in groups:
        # Lines that do not add up to a record stay apart, to be reported.
        ends_well = "\n" not in record[-1] or names[-1] in ("submitline", "comment")
        is_whole = len(positions) == 1 or (len(record) >= width and ends_well)
        kept += positions[:1] if is_whole else positions
        records += [record] if is_whole else rows.take(positions).to_pylist()
    return lines[kept], pa.array(records, ROWS)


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

    def doubt(row: list[str]) -> int:
        """Text with a delimiter shows again in the command that set it, or was cut from it."""
        if "submitline" not in names:
            return 0
        at = names.index("submitline")
        split = [row[each] for each in free if each != at and delimiter in row[each]]
        return sum(-1 if text in row[at] else bool(_OPEN_COMMAND.search(row[at])) for text in split)

    candidates = [joined(cells, at, surplus) for at in free]
    shares = range(1, min(surplus, 5))
    for early, late in ((a, b) for a in free for b in free if a < b):
        candidates += [joined(joined(cells, early, n), late, surplus - n) for n in shares]
    return min(candidates, key=lambda row: (misfits(row), doubt(row)))
