"""Read the aligned columns that sacct and squeue print, whose cells may be blank."""

import itertools
import re
from collections.abc import Iterator

import pandas as pd

from hierrun.files.limits import MAX_LINES_ABOVE_HEADER
from hierrun.files.tables.grid import Grid, from_blocks, in_blocks
from hierrun.jobs.reading.source import Source

_RULE = re.compile(r"^([^\n]+)\n( *-{2,}(?: +-+)+) *$", re.M)
_SQUEUE_HEADER = re.compile(r"^(?=.*\bJOBID\b)[ ]*[A-Z_():]+(?: +[A-Z_():]+)+ *$", re.M)
_PADDING = re.compile("  +")
_WORD = re.compile(r"\(.{0,500}\)|\S+")

fits_squeue = _SQUEUE_HEADER.search


def fits_sacct(head: str) -> bool:
    rule = _RULE.search(head)
    return rule is not None and head.count("\n", 0, rule.start()) <= MAX_LINES_ABOVE_HEADER


def read_sacct(source: Source) -> Grid:
    head = source.head()
    rule = _RULE.search(head)
    assert rule
    cuts = [dashes.end() for dashes in re.finditer("-+", rule[2])][:-1]
    header = _cut(rule[1], cuts) or rule[1].split()
    lines = _lines_after(head.count("\n", 0, rule.end()) + 1, source)
    rows = ((number, _cut(line, cuts) or [line]) for number, line in lines)
    grid = Grid(from_blocks(in_blocks(rows), header, source), " ")
    source.remedy = "Export it with sacct --parsable2, which delimits the columns."
    if "JobID" in grid.headings:
        grid.cells["JobID"] = _with_cut_steps(grid.cells)
    if cut := [name for name in grid.headings if grid.cells[name].str.endswith("+").any()]:
        source.assume(f"sacct cut values of {', '.join(cut)} short. Export with --parsable2.")
    return grid


def read_squeue(source: Source) -> Grid:
    head = source.head()
    found = _SQUEUE_HEADER.search(head)
    assert found
    source.remedy = "Export it with squeue --json, or with delimiters as in -o '%i|%u|%T|%j'."
    header, words = found[0].split(), list(re.finditer(r"\S+", found[0]))
    header_line = head.count("\n", 0, found.end()) + 1
    # A column is flush left or flush right, so one side of each gap is blank on nearly every line.
    sample = [
        _by_bytes(line) for _, line in itertools.islice(_lines_after(header_line, source), 1000)
    ]
    cuts = [
        max((left.end(), right.start() - 1), key=lambda at: _blank_lines(sample, at))
        for left, right in itertools.pairwise(words)
    ]
    starts = [word.start() for word in words]
    # `squeue -O` fills its columns from the left, to their very ends if need be.
    if starts[0] == 0 and all(
        right.start() - left.end() > 1 for left, right in itertools.pairwise(words)
    ):
        cuts = [start - 1 for start in starts[1:]]

    def cells(line: str) -> list[str]:
        split = _WORD.findall(line)
        if len(split) == len(header) and not _has_run_on(split[-1]):
            return split
        return _cut(line, cuts) or _with_blanks_in_name(split, header)

    rows = ((number, cells(line)) for number, line in _lines_after(header_line, source))
    return Grid(from_blocks(in_blocks(rows), header, source), " ")


def _with_cut_steps(cells: pd.DataFrame) -> pd.Series:
    """The ids, mended where a step's was cut before its dot. A step has no user or partition."""
    ids, only_of_jobs = cells["JobID"], cells.filter(["User", "Partition", "Timelimit"])
    is_step = only_of_jobs.isna().all(axis=1) & (not only_of_jobs.empty)
    has_dot, is_cut = ids.str.contains(".", regex=False), ids.str.endswith("+")
    if only_of_jobs.empty and is_cut.any():
        # Then only its name tells, or that it begins as the whole id above it does.
        above = ids.mask(is_cut | has_dot).ffill()
        is_step |= above.str[: int(ids[is_cut].str.len().max()) - 1] + "+" == ids
        if "JobName" in cells:
            is_step |= cells["JobName"].isin(["batch", "extern"])
    is_step &= is_cut
    names = cells["JobName"].fillna("") if "JobName" in cells else "0"
    return ids.mask(is_step, (ids.mask(is_step | has_dot).ffill() + "." + names).fillna(ids))


def _lines_after(last: int, source: Source) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in source.lines() if number > last)


def _by_bytes(line: str) -> str:
    """The line with one character for each byte, since Slurm pads to a number of bytes."""
    return line if line.isascii() else line.encode().decode("latin-1")


def _blank_lines(lines: list[str], at: int) -> int:
    return sum(not line[at : at + 1].strip() for line in lines)


def _cut(line: str, cuts: list[int]) -> list[str] | None:
    """The cells between the cuts, unless a cut would go through one."""
    for text in dict.fromkeys((_by_bytes(line), line)):
        if not "".join([text[at : at + 1] for at in cuts]).strip(" "):
            cells = [text[start:end] for start, end in itertools.pairwise([0, *cuts, None])]
            if _has_run_on(cells[-1]):
                cells.append(cells[-1])  # One too many, so the line is reported.
            if text == line:
                return cells
            return [cell.encode("latin-1").decode(errors="ignore") for cell in cells]
    return None


def _has_run_on(last_cell: str) -> bool:
    """Whether it holds the padded columns of another line."""
    return len(_PADDING.findall(last_cell.strip())) > 1


def _with_blanks_in_name(words: list[str], header: list[str]) -> list[str]:
    surplus = len(words) - len(header)
    if surplus <= 0 or "NAME" not in header:
        return words
    at = header.index("NAME")
    return [*words[:at], " ".join(words[at : at + surplus + 1]), *words[at + surplus + 1 :]]
