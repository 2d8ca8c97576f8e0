"""What belongs to one visitor. It lives in their session, so nobody else can be served it."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import streamlit as st

from hierrun.answers.clock import Clock
from hierrun.app.served import served
from hierrun.bundle.model import SiteModel
from hierrun.errors import InputError
from hierrun.files.values import find_zone

_Result = TypeVar("_Result")
_OWN_MODEL = "own model"


def model() -> SiteModel:
    """The model that the visitor has trained and chosen, or else the one that all share."""
    own: SiteModel | None = st.session_state.get(_OWN_MODEL)
    with st.spinner("Loading the model"):
        return own or served().model()


def clock() -> Clock:
    site, zone = served(), None
    with suppress(InputError):
        zone = find_zone(browsers) if (browsers := st.context.timezone) else None
    return Clock(site.files.at, site.zone or zone)


def has_own_model() -> bool:
    return st.session_state.get(_OWN_MODEL) is not None


def use_model(own: SiteModel | None) -> None:
    st.session_state[_OWN_MODEL] = own


def remembered(name: str, key: object, work: Callable[[], _Result]) -> _Result:
    """The result of `work`, which is done again only when `key` changes."""
    if name not in st.session_state or st.session_state[name][0] != key:
        st.session_state[name] = key, work()
    result: _Result = st.session_state[name][1]
    return result
