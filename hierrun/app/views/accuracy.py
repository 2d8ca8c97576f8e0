"""How good is it? The scores that the model got on jobs that it had not seen."""

import streamlit as st

from hierrun.app import show, visit
from hierrun.app.verdict import verdict
from hierrun.bundle import summary
from hierrun.plots.backtest_report import score_sections


def render() -> None:
    st.title("How good is it?", anchor=False)
    contents = visit.model().contents
    about = contents.about
    if about.scores:
        headline, figures = verdict(about.scores)
        st.subheader(headline, anchor=False)
        st.write(
            f"{figures} It was tested on {about.scores.tested:,} jobs that it had not learnt from, "
            f"chosen by {show.as_text(about.test or '')}."
        )
        if about.sample:
            st.warning("Demonstration only: these figures are for the sample, not your cluster.")
        show.sections(score_sections(about.scores))
    else:
        st.info("The history was too short to keep some jobs back for a test. Train on more jobs.")
    if contents.waits and contents.waits.scores:
        show.sections(score_sections(contents.waits.scores))
    st.subheader("What it learnt from", anchor=False)
    st.write(show.as_text(" ".join([*summary.sentences(about), summary.wait_sentence(contents)])))
    show.table(summary.solver_table(contents))
