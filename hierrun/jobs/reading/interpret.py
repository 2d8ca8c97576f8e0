"""From a grid of text to jobs."""

import re
import shlex
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from hierrun.files.report import Heading, listed, quoted
from hierrun.files.source import FAULT
from hierrun.files.tables.cells import UNKNOWN_WORDS, as_text, faults_of, mark, renamed
from hierrun.files.tables.grid import Grid
from hierrun.files.tables.headings import squeezed
from hierrun.files.tables.numbers import Numbers, flags, is_total
from hierrun.jobs.config import Parameter
from hierrun.jobs.reading.headings import DURATIONS, SIZES, Meaning, Vocabulary, assign
from hierrun.jobs.reading.names import STATE_CALLED, bare_nouns
from hierrun.jobs.reading.source import Source
from hierrun.jobs.reading.units import find_units, read_quantities
from hierrun.jobs.table import COLUMNS, FIRST_COLUMNS, LIVE_STATES, TEXT, TIMES

_State = Callable[[str], str | None]

_NOUNS = {"cpus": ("cores", "cpus"), "nodes": ("nodes",), "licence_tokens": ("tokens",)}
_LAST_ROWS = 5
_SAMPLES, _SAMPLED_ROWS = 3, 200


def read(
    grid: Grid, source: Source, *, is_history: bool = False, dialects: Sequence[_State] = ()
) -> pd.DataFrame:
    """The jobs in a table. `is_history` says that the headings need not prove it.

    `dialects` each give the state for a scheduler's own word.
    """
    words = Vocabulary(source.options)
    meanings = assign(grid.headings, words, source)
    # What hierrun wrote needs none of the allowances made for people.
    is_own = FIRST_COLUMNS.issubset(grid.headings)
    if is_own:  # An earlier release kept `Tokens` as an extra column, and so it stays.
        later = COLUMNS.keys() - FIRST_COLUMNS - words.mapped.keys()
        meanings = {h: m for h, m in meanings.items() if m.column not in later - {h}}
    cells = grid.cells if is_own or is_history else _without_footer(grid.cells, meanings, source)
    if not (is_own or is_history):
        _check_is_history(cells, meanings, source, dialects)
        meanings = _with_mesh_nodes(cells, meanings, words, source)

    jobs = cells[[FAULT]].copy()
    columns = _columns(cells, meanings, words)
    numeric = [c for name, c in columns.items() if not _is_text(name, words) and name not in TIMES]
    numbers = Numbers(numeric, grid.delimiter, source, grid.stored_numbers)
    units = find_units(columns, {m.column: m.unit for m in meanings.values()}, numbers, source)
    read_quantities(jobs, columns, units, numbers, source)
    for name, column in columns.items():
        if name == "state":
            jobs[name] = _states(as_text(column), source, dialects)
        elif _is_text(name, words):
            jobs[name] = _text(name, as_text(column), words, source, is_own)
        elif name not in (*TIMES, *DURATIONS, *SIZES):
            jobs[name], faults = _number(name, column, words.parameters.get(name), numbers)
            mark(jobs, faults)

    # In the file's order, so that reading what was written changes nothing.
    used = {heading: m.column for heading, m in meanings.items() if m.column in jobs}
    for heading in grid.headings:
        if heading in used:
            jobs[used[heading]] = jobs.pop(used[heading])
        else:
            name = f"{heading}_as_given" if heading in (*COLUMNS, *columns) else heading
            jobs[name] = _extra(cells[heading], grid.delimiter)
        # hierrun's own headings, and those of a scheduler that it reads, hold no surprise.
        if not (is_own or (is_history and heading in used and used[heading] in COLUMNS)):
            field = used.get(heading)
            unit = units.get(field or "")
            samples = as_text(cells[heading].head(_SAMPLED_ROWS).dropna()).unique()[:_SAMPLES]
            source.report.headings.append(
                Heading(source.name, heading, field, unit, tuple(samples))
            )
    return jobs


def _columns(
    cells: pd.DataFrame, meanings: dict[str, Meaning], words: Vocabulary
) -> dict[str, pd.Series]:
    """The cells by column. A damaged row's may be misplaced, so only its text is kept."""
    damaged = cells[FAULT].notna()
    return {
        meaning.column: cells[heading]
        if _is_text(meaning.column, words) or not damaged.any()
        else cells[heading].mask(damaged)
        for heading, meaning in meanings.items()
    }


def _is_text(name: str, words: Vocabulary) -> bool:
    return COLUMNS[name] == TEXT if name in COLUMNS else words.parameters[name].type == "category"


def _text(
    name: str, cells: pd.Series, words: Vocabulary, source: Source, is_own: bool
) -> pd.Series:
    if name == "job_id" and not is_own:
        return _ids(cells, source)
    if name != "solver" and name in COLUMNS:
        return cells
    choices = {
        squeezed(choice): choice
        for config in source.options.solvers.values()
        if name in config.parameters
        for choice in config.parameters[name].choices
    }
    missing = set() if is_own else UNKNOWN_WORDS - {"none", *choices}
    return renamed(
        cells, lambda text: None if text.lower() in missing else choices.get(squeezed(text), text)
    )


def _ids(cells: pd.Series, source: Source) -> pd.Series:
    if cells.str.endswith(".batch").any():
        source.assume(
            "ids like 12.batch are Slurm's steps, but were read as jobs. Keep sacct's own headings."
        )
    if cells.str.endswith(".0").any():
        return cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return cells


def _state_called(text: str, dialects: Sequence[_State]) -> str | None:
    states = (state(text) for state in dialects if text.strip())
    return STATE_CALLED.get(squeezed(text)) or next(filter(None, states), None)


def _states(cells: pd.Series, source: Source, dialects: Sequence[_State]) -> pd.Series:
    # One letter means different things to different schedulers: F is failed, or finished.
    states = renamed(
        cells, lambda s: _state_called(s, dialects) if len(s) > 1 or s in "QRHqrh" else None
    )
    if len(strange := cells[states.isna() & cells.notna()]):
        examples = listed(map(quoted, strange.unique().tolist()), 4)
        source.assume(
            f"{source.place} {listed(strange.index, 4)}: the state is left unknown, "
            f"as hierrun does not know {examples}."
        )
    return states


def _number(
    name: str, cells: pd.Series, parameter: Parameter | None, numbers: Numbers
) -> tuple[pd.Series, pd.Series]:
    if name == "censored" or (parameter and parameter.type == "flag"):
        return flags(cells)
    if parameter is None:
        return numbers.counts(cells, _NOUNS[name], whole=True)
    nouns = [parameter.unit] if len(parameter.unit) > 1 else []
    return numbers.counts(cells, nouns, whole=parameter.type == "integer")


def _extra(cells: pd.Series, delimiter: str | None) -> pd.Series:
    if delimiter == ";" and cells.dropna().str.fullmatch(r"-?\d+(,\d\d?|,\d{4,})?").all():
        return cells.str.replace(",", ".")
    return cells


def _without_footer(
    cells: pd.DataFrame, meanings: dict[str, Meaning], source: Source
) -> pd.DataFrame:
    """The cells without the totals under the table, and with its notes marked as faults."""
    measures = [h for h, m in meanings.items() if m.column in ("runtime_s", *TIMES, "state")]
    when = [heading for heading in measures if meanings[heading].column != "runtime_s"]
    cells = cells.copy(deep=False)
    for line, row in cells.tail(_LAST_ROWS)[::-1].iterrows():
        filled = row.drop(FAULT).dropna()
        wording = [value for value in filled if re.search(r"[^\W\d]{3}", str(value))]
        if len(wording) == 1 and is_total(str(wording[0])) and row[when].isna().all():
            source.report.skipped.append(f"{source.name}: {source.place} {line} holds totals.")
            cells = cells.drop(index=line)
        elif len(filled) == len(wording) == 1 and len(row) > 3 and row[measures].isna().all():
            mark(cells, faults_of(pd.Series(wording, [line], name="the row"), "holds only text"))
        else:
            break
    return cells


def _check_is_history(
    cells: pd.DataFrame, meanings: dict[str, Meaning], source: Source, dialects: Sequence[_State]
) -> None:
    headings = {meaning.column: heading for heading, meaning in meanings.items()}
    if "runtime_s" in headings or {"start_time", "end_time"} <= headings.keys():
        return
    if headings and source.options.keep_bad_rows:
        return
    states = as_text(cells[headings["state"]]).dropna().unique() if "state" in headings else []
    if not any(_state_called(text, dialects) in LIVE_STATES for text in states):
        found = listed((quoted(name) for name in cells.columns if name != FAULT), 12)
        raise source.unreadable(
            f"no column gives a runtime, or a start and an end. The headings are {found}. "
            "Name the runtime's with --map runtime_s=HEADING."
        )


def _with_mesh_nodes(
    cells: pd.DataFrame, meanings: dict[str, Meaning], words: Vocabulary, source: Source
) -> dict[str, Meaning]:
    """The meanings, with large `Nodes` beside `Elements` taken as the mesh's."""
    headings = {meaning.column: heading for heading, meaning in meanings.items()}
    heading = headings.get("nodes", "")
    is_unclear = "nodes" in bare_nouns(squeezed(heading))
    if not is_unclear or "nodes" in words.mapped or "mesh_nodes" in headings:
        return meanings

    def digits(name: str) -> float:
        text = as_text(cells[headings[name]].dropna()).str.replace(r"\.0$|\D", "", regex=True)
        return float(np.median(text.str.len())) if len(text) else 0

    is_mesh = "elements" in headings and "mesh_nodes" in words.parameters
    if is_mesh and digits("nodes") > max(digits("cpus") if "cpus" in headings else 0, 2):
        option = shlex.quote(f"nodes={heading}")
        source.assume(f"{heading!r} was read as mesh_nodes. If not, give --map {option}.")
        return meanings | {heading: Meaning("mesh_nodes")}
    return meanings
