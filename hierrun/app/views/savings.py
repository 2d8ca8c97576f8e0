"""Savings: replay an uploaded history's queue with hierrun's estimates."""

import pandas as pd
import streamlit as st

from hierrun.app import show, visit
from hierrun.app.reading import read_with_choices
from hierrun.app.served import served
from hierrun.app.shelf import Shelf
from hierrun.evaluation.backtest import Replay, backtest
from hierrun.evaluation.savings import wording
from hierrun.evaluation.savings.study import Savings, check_columns, queue_of, study
from hierrun.jobs.solvers import Solvers
from hierrun.models.workers import Workers
from hierrun.plots.savings_report import savings_report, savings_sections
from hierrun.predictor.runtime.training import QUARTILES, Settings


def render() -> None:
    st.title("Savings", anchor=False)
    st.write("Replay your cluster's past queue with hierrun's estimates, and see what they save.")
    files = Shelf.of("savings").offer("Accounting logs, or a table of past jobs")
    if not files:
        return
    site = served().files.options
    reading, read_as = read_with_choices("savings", files, site)
    show.warnings(reading.warnings())
    check_columns(reading.jobs)
    cpus = st.number_input(
        "The cluster's cores", 1, value=None, placeholder="its peak use", **visit.kept("cluster")
    )
    key = read_as, cpus
    if st.button("Replay", type="primary"):
        st.session_state["replay wanted"] = key
    if st.session_state.get("replay wanted") != key:
        return
    with st.spinner("Replaying. Keep this page open."):
        savings = visit.remembered(
            "savings", key, lambda: _replay(reading.jobs, site.solvers, cpus)
        )
    st.info(show.as_text(wording.verdict(savings)))
    st.download_button("Download the report", lambda: savings_report(savings), "savings.html")
    show.sections(savings_sections(savings))


def _replay(jobs: pd.DataFrame, solvers: Solvers, cpus: int | None) -> Savings:
    replay, workers = Replay.of(jobs, solvers), Workers(1)
    queue = queue_of(replay, cpus)
    settings = Settings.for_solvers(solvers, thresholds=QUARTILES)
    found = backtest(replay, settings, workers, baselines=False)
    return study(replay, found, queue, workers, is_size_given=bool(cpus))
