"""A table of a file's headings, with sample values and a choice of what each one holds."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from hierrun.app import show, visit
from hierrun.errors import InputError
from hierrun.files.report import Heading, listed
from hierrun.history import ReadOptions
from hierrun.jobs.reading.headings import DURATIONS, SIZES, Vocabulary
from hierrun.jobs.solvers import every_parameter
from hierrun.jobs.table import COLUMNS

_UNUSED = "-"
_UNITS = dict.fromkeys(DURATIONS, ("ms", "s", "min", "h", "d")) | dict.fromkeys(
    SIZES, ("B", "KB", "MB", "GB", "TB")
)
_WIDTHS = (3, 4, 4, 2)
_MOST_HEADINGS = 60
_SAMPLE_CHARACTERS = 60


def known_as(heading: str, options: ReadOptions) -> str | None:
    """The column that a heading means by itself."""
    meaning = Vocabulary(options).meaning(heading)
    return meaning.column if meaning else None


def choose(
    page: str, headings: Sequence[Heading], options: ReadOptions, *, is_refused: bool
) -> ReadOptions:
    """Draw the table, open if a heading was not understood, and add its choices to the options."""
    distinct = list({each.heading: each for each in headings}.values())
    if not distinct:
        return options
    choices = list(dict.fromkeys((_UNUSED, *COLUMNS, *every_parameter(options.solvers))))
    dropped, chosen, units = {}, dict[str, str](), {}
    with st.expander("Columns", is_refused or any(each.column is None for each in distinct)):
        titles = ("Heading", "Values", "Holds", "Unit of bare numbers")
        for cell, title in zip(
            st.container(key="column-titles").columns(_WIDTHS), titles, strict=True
        ):
            cell.caption(title)
        rows = [(each, *_row(page, each, choices)) for each in distinct[:_MOST_HEADINGS]]
        if rest := distinct[_MOST_HEADINGS:]:
            st.caption(show.as_text(f"Not shown: {listed(each.heading for each in rest)}."))
    for each, column, unit in rows:
        if unit:
            units[each.heading] = unit
        if column == (each.column or _UNUSED):
            continue
        if each.column:
            dropped[each.column] = _UNUSED
        if column in chosen:
            raise InputError(f"{chosen[column]} and {each.heading} hold the same. Change one.")
        if column != _UNUSED:
            chosen[column] = each.heading
    return replace(
        options, columns={**options.columns, **dropped, **chosen}, units={**options.units, **units}
    )


def _row(page: str, found: Heading, choices: Sequence[str]) -> tuple[str, str | None]:
    """Draw a heading's row, and return its column and its unit."""
    name, samples, holds, units = st.columns(_WIDTHS, vertical_alignment="center")
    label, usual = show.as_text(found.heading), found.column or _UNUSED
    name.markdown(f"**{label.strip()}**")
    samples.text(", ".join(found.samples)[:_SAMPLE_CHARACTERS])
    choices = list(dict.fromkeys((*choices, usual)))
    column = holds.selectbox(
        f"{label} holds",
        choices,
        choices.index(usual),
        _in_words,
        label_visibility="collapsed",
        **visit.kept(page, found.heading, usual),
    )
    if column not in _UNITS:
        return column, None
    unit = units.selectbox(
        f"Unit of {label}",
        _UNITS[column],
        None,
        placeholder=found.unit or "Unit",
        label_visibility="collapsed",
        **visit.kept(page, found.heading, column, "unit"),
    )
    return column, unit


def _in_words(column: str) -> str:
    words = column.removesuffix("_s").removesuffix("_bytes").replace("_", " ")
    return "not used" if column == _UNUSED else words
