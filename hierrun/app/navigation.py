"""The app's pages, and what they all have around them."""

import importlib
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from hierrun.app import show, visit

# By menu, the analyst's first and in none. Each is a module of hierrun.app.views with a `render`.
_PAGES = {
    "": {
        "estimate": ("Estimate a job", "timer"),
        "running": ("A running job", "pace"),
        "study": ("Plan a study", "stacks"),
        "score": ("Score a queue", "list"),
        "accuracy": ("How good is it?", "target"),
    },
    "More": {
        "train": ("Train", "school"),
        "savings": ("Savings", "savings"),
        "workflow": ("Workflows", "account_tree"),
        "traffic": ("Network traffic", "lan"),
    },
}
_HERE = Path(__file__).parent


def run() -> None:
    # The browser would fetch one of Streamlit's own icons from the internet.
    st.set_page_config(page_icon=str(_HERE / "icon.svg"), layout="wide")
    st.logo(str(_HERE / "logo.svg"))
    st.html(_HERE / "style.css")
    pages = {
        menu: [
            st.Page(_view(name), title=title, icon=f":material/{icon}:", url_path=name)
            for name, (title, icon) in entries.items()
        ]
        for menu, entries in _PAGES.items()
    }
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} - hierrun")
    # One container whatever it holds, so that the page below keeps its place and its state.
    with st.container():
        _notices()
    with show.refusals():
        page.run()


def _view(name: str) -> Callable[[], None]:
    """A page's function, imported on first use so that no page waits for the others."""
    return lambda: importlib.import_module(f"hierrun.app.views.{name}").render()


def _notices() -> None:
    if visit.has_own_model():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("You are using the model that you trained. Nobody else sees it.")
            st.button("Back to the shared model", on_click=visit.use_own_model, args=(False,))
