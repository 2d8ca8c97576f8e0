"""Put text, tables and figures on a page. Whatever came from a visitor stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from hierrun.app.limits import MAX_WARNINGS_SHOWN
from hierrun.app.uploads import without_folders
from hierrun.display import Table
from hierrun.errors import InputError
from hierrun.plots.page import Headlines, Section

_COLUMNS = "the table under “Columns”"
_MISREAD = "under “If a file is misread”"
# The readers word their remedies for the command line. These are the same remedies on a page.
_REMEDIES = {
    r"ive --timezone": f"ive the time zone {_MISREAD}",
    r"ive --date-order \w+( or --date-order \w+)?": f"ive the date order {_MISREAD}",
    r"ive --decimal \w+( or --decimal \w+)?": f"ive the decimal mark {_MISREAD}",
    r"with --fields": _MISREAD,
    r"give --map( '[^']*'| [^\s.,]+)?": f"use {_COLUMNS}",
    r"with --map [^\s.,]+": f"in {_COLUMNS}",
    r"Give( --unit ('[^']*'|\S+))+": f"Choose it in {_COLUMNS}",
    r", give --unit memory=GB or the like": ", the memory is misread",
    r"add --set elements=CELLS": "type its cells in",
    r"add --set elements=(?=\d)": "set its cells to ",
    r"use --no-counter": "choose “Traffic per sample” under “More”",
    r"--unit gives": "You gave",
    r"--map names": "The columns chosen include",
    r"If they have moved, give --work-dir": "Put the work folder in a zip with the trace",
    r"Choose some with --process": "Give fewer",
    r"Name the inputs that matter with --inputs": "Give a table with fewer",
    r"a (shorter|longer) --interval": r"a \1 interval",
    r"another with --column": "another under “Node”",
    r"Give --end-time": "Fill in the simulated time at the end",
    r"Give a queue listing, or --started": "Fill in how long it has run",
    r" --json lists them all\.": "",
    r"Give --set cpus=N": "Fill in the cores for each job",
    r"--set licence_tokens=N": "a column licence_tokens",
    r"(try|give) --at-once": "fill in the most jobs at once",
    r"or --tokens": "or the tokens",
    r" \(--cpus sets it\)": "",
    r"--cpus (?=\d)": "a cluster of ",
    r"--cpus is": "The number of cores is",
    r"Type its parameters in: hierrun predict .*": "Remove it, and type its parameters in.",
}


def for_visitors(message: str) -> str:
    """A message that names the page's controls in place of flags, and no folder of the server."""
    for flag, control in _REMEDIES.items():
        message = re.sub(flag, control, message)
    return without_folders(message)


def as_text(text: str) -> str:
    """Escape text, since Streamlit reads Markdown in messages and labels."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", without_folders(text))


@contextmanager
def refusals() -> Iterator[None]:
    """Bad input ends the block with a sentence."""
    try:
        yield
    except InputError as error:
        st.error(as_text(for_visitors(str(error))))


def warnings(sentences: Sequence[str]) -> None:
    shown = [as_text(for_visitors(each.strip())) for each in sentences[:MAX_WARNINGS_SHOWN]]
    if len(sentences) > len(shown):
        shown.append(f"And {len(sentences) - len(shown):,} more.")
    if shown:
        st.warning("  \n".join(shown))


def table(content: Table, first: Sequence[str] = ()) -> None:
    """Show a table. The columns named `first` stay in sight where there is no room for all."""
    frame = pd.DataFrame(list(content.rows), columns=list(content.headings))
    st.dataframe(frame[sorted(frame, key=lambda name: name not in first)], hide_index=True)


def figure(content: go.Figure) -> None:
    """Show a figure, without dragging, which on a phone would zoom it instead of scrolling."""
    st.plotly_chart(content.update_layout(dragmode=False), config={"displayModeBar": False})


def sections(report: Iterable[Section]) -> None:
    for section in report:
        st.subheader(as_text(section.title), anchor=False)
        if isinstance(section.content, Headlines):
            st.html(section.content.html())
        st.write(as_text(for_visitors(section.explanation)))
        if isinstance(section.content, Table):
            table(section.content)
        elif isinstance(section.content, go.Figure):
            figure(section.content)
