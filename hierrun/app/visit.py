"""What belongs to one visitor. It lives in their session, so nobody else can be served it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import streamlit as st

from hierrun.answers.clock import Clock
from hierrun.app.served import served
from hierrun.app.training import Trainer
from hierrun.bundle.model import SiteModel
from hierrun.errors import InputError
from hierrun.files.values import find_zone

_Result = TypeVar("_Result")
_OWN_MODEL = "own model"


def model() -> SiteModel:
    """The visitor's latest model if they have chosen their own, or else the one that all share."""
    if has_own_model() and (trained := trainer().trained):
        return trained.model
    with st.spinner("Loading the model"):
        return served().model()


def trainer() -> Trainer:
    own: Trainer = st.session_state.setdefault("trainer", Trainer())
    return own


def clock() -> Clock:
    site, zone = served(), None
    with suppress(InputError):
        zone = find_zone(browsers) if (browsers := st.context.timezone) else None
    return Clock(site.files.at, site.zone or zone)


def has_own_model() -> bool:
    return bool(st.session_state.get(_OWN_MODEL))


def use_own_model(wanted: bool) -> None:
    st.session_state[_OWN_MODEL] = wanted


def kept(*names: str) -> dict[str, Any]:
    """The arguments that make a widget keep its value while the visitor is on another page."""
    return {"key": " ".join(names), "persist_state": "session"}


def remembered(name: str, key: object, work: Callable[[], _Result]) -> _Result:
    """The result of `work`, which is done again only when `key` changes."""
    if name not in st.session_state or st.session_state[name][0] != key:
        st.session_state[name] = key, work()
    result: _Result = st.session_state[name][1]
    return result
