"""The traffic page: upload a recording, and see the next period and its quiet windows."""

import importlib.util

import streamlit as st

from hierrun.app import show, visit
from hierrun.app.shelf import Shelf
from hierrun.app.uploads import Upload, saved
from hierrun.display import score
from hierrun.plots import traffic as plots
from hierrun.traffic import wording
from hierrun.traffic.outlook import ForecastOptions, Outlook, forecast_series
from hierrun.traffic.reading import Selection, TrafficTable, read_table

_COUNTER_CHOICES = {"Tell from their shape": None, "Traffic per sample": False, "A total": True}


def render() -> None:
    st.title("Network traffic", anchor=False)
    st.write("See when a running job's network will next be quiet, to move checkpoints then.")
    files = Shelf.of("traffic").offer(
        "A recording, or a table with a column of times and one of traffic", many=False
    )
    if not files:
        st.caption("To make a recording:")
        st.code("hierrun traffic record -- mpirun -n 64 ./solver model.in", "shell")
        return
    [upload] = files
    with show.refusals():
        table = visit.remembered("traffic_table", upload.file_id, lambda: _read(upload))
        selection, options = _choices(table, upload.file_id)
        with st.spinner("Replaying the recording"):
            outlook = visit.remembered(
                "traffic_outlook",
                (upload.file_id, selection, options),
                lambda: forecast_series(table.series(selection), options),
            )
        _present(outlook)


def _read(upload: Upload) -> TrafficTable:
    with saved([upload]) as (path,):
        return read_table(path, name=upload.name)


def _choices(table: TrafficTable, file: str) -> tuple[Selection, ForecastOptions]:
    """Ask how to forecast. The answers hold for this file alone."""
    names = list(table.columns)
    left, middle, right = st.columns(3)
    column = left.selectbox(
        "Node", names, names.index(table.busiest_column), **visit.kept(file, "node")
    )
    period_s = middle.number_input(
        "Period, s", 0.0, value=None, placeholder="Find it", **visit.kept(file, "period")
    )
    quiet_below = right.number_input(
        "Quiet at or below",
        0.0,
        value=None,
        placeholder="Half of a busy sample",
        **visit.kept(file, "quiet"),
    )
    with st.expander("More"):
        counter = st.radio(
            "The values are", list(_COUNTER_CHOICES), horizontal=True, **visit.kept(file, "counter")
        )
        networks = st.multiselect(
            "Also run the sequence-to-sequence networks (slow, and they need PyTorch)",
            ["lstm", "gru"],
            disabled=not importlib.util.find_spec("torch"),
            **visit.kept(file, "networks"),
        )
    selection = Selection(column, counter=_COUNTER_CHOICES[counter])
    return selection, ForecastOptions(period_s, quiet_below, tuple(networks))


def _present(outlook: Outlook) -> None:
    for note in outlook.series.notes:
        st.info(show.as_text(show.for_visitors(note)))
    period, windows, error = st.columns(3)
    period.metric("Period", f"{outlook.period_s:g} s" if outlook.period_s else "None")
    windows.metric("Quiet windows ahead", len(outlook.quiet_windows_s))
    ratio = outlook.mse["default"] / (outlook.mse["last_period"] or float("nan"))
    error.metric("Error, against repeating the last period", score(ratio, ".0%"))
    st.write(show.as_text(f"{wording.period_sentence(outlook)} {wording.quiet_sentence(outlook)}"))
    show.figure(plots.next_period_figure(outlook))
    if outlook.quiet_windows_s:
        show.table(wording.windows_table(outlook))
    st.caption(show.as_text(wording.record_sentence(outlook)))

    st.subheader("How past forecasts fared", anchor=False)
    st.write(show.as_text(wording.scores_sentence(outlook)))
    show.table(wording.scores_table(outlook))
    show.figure(plots.replay_figure(outlook))
    st.download_button(
        "Download the report", lambda: plots.report_page(outlook), "traffic.html", "text/html"
    )
