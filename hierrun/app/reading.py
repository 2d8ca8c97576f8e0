"""Read uploaded histories and listings, and let the visitor correct how they are read."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal
from zipfile import BadZipFile

import pandas as pd
import streamlit as st

from hierrun.app import columns, visit
from hierrun.app.uploads import Upload, identities, saved
from hierrun.errors import InputError
from hierrun.files.report import Heading
from hierrun.files.text import as_utf8
from hierrun.history import Reading, ReadOptions, read_history

_DATE_ORDERS: tuple[Literal["dmy", "mdy", "ymd"], ...] = ("dmy", "mdy", "ymd")
_DECIMALS: tuple[Literal["point", "comma"], ...] = ("point", "comma")
_SAMPLES = 3
_PEEKED_BYTES = 2**16


def read_with_choices(
    page: str, uploads: Sequence[Upload], site: ReadOptions
) -> tuple[Reading, object]:
    """Draw the choices and read the files by them. The key tells what was read, and how."""
    table_place = st.container()
    options, files = _locale(page, site), identities(uploads)
    # The table stays as the file was first understood, so that a choice can be taken back.
    read = visit.remembered(f"{page} as it is", (files, options), lambda: _read(uploads, options))
    is_refused = isinstance(read, InputError)
    headings = _peek(uploads, options) if isinstance(read, InputError) else read.report.headings
    with table_place:
        chosen = columns.choose(page, headings, options, is_refused=is_refused)
    if chosen != options:
        read = visit.remembered(f"{page} mapped", (files, chosen), lambda: _read(uploads, chosen))
    if isinstance(read, InputError):
        raise InputError(str(read))
    return read, (files, chosen)


def _locale(page: str, site: ReadOptions) -> ReadOptions:
    with st.expander("If a file is misread"):
        cells = st.columns(4)
        zone = cells[0].text_input(
            "Time zone", site.timezone or "", placeholder="Europe/Rome", **visit.kept(page, "zone")
        )
        order = cells[1].selectbox("Date order", _DATE_ORDERS, None, **visit.kept(page, "order"))
        decimal = cells[2].selectbox("Decimal mark", _DECIMALS, None, **visit.kept(page, "mark"))
        header = cells[3].text_input(
            "Missing header", placeholder="JobID,User,State", **visit.kept(page, "header")
        )
    return replace(
        site,
        timezone=zone.strip() or None,
        date_order=order or site.date_order,
        decimal=decimal or site.decimal,
        fields=tuple(name.strip() for name in header.split(",")) if header.strip() else site.fields,
    )


def _read(uploads: Sequence[Upload], options: ReadOptions) -> Reading | InputError:
    """Read uploads as a history. The decks and folders that its jobs name are never opened."""
    try:
        with st.spinner("Reading"), saved(uploads) as paths:
            return read_history(paths, replace(options, confined_to=paths[0].parent))
    except InputError as refusal:
        return refusal.with_traceback(None)


def _peek(uploads: Sequence[Upload], options: ReadOptions) -> list[Heading]:
    """The headings of files that were refused, going by their first row."""
    found = []
    for upload in uploads:
        with suppress(ValueError, KeyError, OSError, csv.Error, BadZipFile):
            table = _first_rows(upload)
            for name in table if len(table.columns) > 1 else ():
                samples = tuple(table[name].dropna().unique())
                column = columns.known_as(str(name), options)
                found.append(Heading(upload.name, str(name), column, None, samples))
    return found


def _first_rows(upload: Upload) -> pd.DataFrame:
    content = upload.getvalue()
    if upload.name.lower().endswith(".xlsx") and len(content) < _PEEKED_BYTES * 16:
        return pd.read_excel(io.BytesIO(content), nrows=_SAMPLES, dtype=str)
    text = as_utf8(content[:_PEEKED_BYTES]).decode()
    delimiter = csv.Sniffer().sniff(text.partition("\n")[0], ",;\t|").delimiter
    return pd.read_csv(io.StringIO(text), sep=delimiter, nrows=_SAMPLES, dtype=str)
