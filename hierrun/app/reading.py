"""Read uploaded histories and listings, with the choices that the commands have as flags."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import streamlit as st

from hierrun.app.served import served
from hierrun.app.uploads import Upload, saved
from hierrun.errors import InputError
from hierrun.history import Reading, ReadOptions, read_history

_DATE_ORDERS: tuple[Literal["dmy", "mdy", "ymd"], ...] = ("dmy", "mdy", "ymd")
_DECIMALS: tuple[Literal["point", "comma"], ...] = ("point", "comma")


def read_options() -> ReadOptions:
    """Ask how to read a file. The labels name the flags, because the readers' messages do."""
    site = served().files.options
    with st.expander("If a file is misread"):
        top, bottom = st.columns(3), st.columns(3)
        zone = top[0].text_input(
            "Time zone (`--timezone`)", site.timezone or "", placeholder="Europe/Rome"
        )
        order = top[1].selectbox("Date order (`--date-order`)", _DATE_ORDERS, None)
        decimal = top[2].selectbox("Decimal mark (`--decimal`)", _DECIMALS, None)
        columns = bottom[0].text_input("Columns (`--map`)", placeholder="runtime_s=Dauer; user=Wer")
        units = bottom[1].text_input("Units (`--unit`)", placeholder="runtime=min")
        header = bottom[2].text_input("Missing header (`--fields`)", placeholder="JobID,User,State")
    return replace(
        site,
        timezone=zone.strip() or None,
        columns={**site.columns, **_pairs(columns)},
        units={**site.units, **_pairs(units)},
        date_order=order or site.date_order,
        decimal=decimal or site.decimal,
        fields=tuple(name.strip() for name in header.split(",")) if header.strip() else site.fields,
    )


def read_uploads(uploads: Sequence[Upload], options: ReadOptions) -> Reading:
    """Read uploads as a history. The decks and folders that its jobs name are never opened."""
    with st.spinner("Reading"), saved(uploads) as paths:
        return read_history(paths, replace(options, confined_to=paths[0].parent))


def _pairs(text: str) -> dict[str, str]:
    pairs = [each.partition("=") for each in text.split(";") if each.strip()]
    if not all(key.strip() and value.strip() for key, _, value in pairs):
        raise InputError(f"Write {text!r} as NAME=VALUE, with a semicolon between pairs.")
    return {key.strip(): value.strip() for key, _, value in pairs}
