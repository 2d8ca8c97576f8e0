"""Score a queue: upload a listing, see which jobs are at risk, and download the estimates."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from hierrun import display
from hierrun.answers.scoring import LIKELY, has_ended, kills_in_brief, score_jobs
from hierrun.app import show, visit
from hierrun.app.limits import MAX_ROWS_SHOWN
from hierrun.app.reading import read_with_choices
from hierrun.app.served import served
from hierrun.app.shelf import Shelf
from hierrun.bundle.caveats import DEMONSTRATION
from hierrun.bundle.model import SiteModel
from hierrun.files.export import table_bytes
from hierrun.history import Reading
from hierrun.plots.page import Headlines

_FAILURES_NAMED = 3
# A phone has room for the first three.
_HEADINGS = {
    "job_id": "Job",
    "p_hit_limit": "Hits its limit",
    "requested_walltime_s": "Limit",
    "user": "User",
    "name": "Name",
    "state": "State",
    "time_to_finish_s": "Expect",
    "time_to_finish_high_s": "Up to",
    "remaining_s": "Left",
    "predicted_wait_s": "Starts in",
    "results_by_s": "Results in",
    "recommended_walltime_s": "Ask for",
    "queue": "Queue",
    "solver": "Solver",
    "error": "Problem",
    "notes": "Notes",
}
_OF_THE_FUTURE = ["p_hit_limit", "predicted_wait_s", "results_by_s", "recommended_walltime_s"]
_ORDERS = {
    "Likeliest to hit the limit": "p_hit_limit",
    "Longest": "time_to_finish_s",
    "As listed": None,
}
_FORMATS = {"CSV": ".csv", "Excel": ".xlsx", "Parquet": ".parquet", "JSON": ".json"}


def render() -> None:
    st.title("Score a queue", anchor=False)
    model = visit.model()
    files = Shelf.of("score").offer(
        "A queue listing, or a table with a row for each job", many=False
    )
    if not files:
        st.session_state.pop("scored", None)
        st.write("See how long each job has left, and which will hit their limit. For a listing:")
        st.code(
            "qstat -f > queue.txt          # PBS\nsqueue --json > queue.json    # Slurm", "bash"
        )
        return
    options = replace(served().files.options, solvers=model.solvers, keep_bad_rows=True)
    reading, read_as = read_with_choices("score", files, options)
    key = read_as, model.contents.about
    scored, warnings = visit.remembered("scored", key, lambda: _score(model, reading))
    show.warnings([DEMONSTRATION] * model.contents.about.sample + warnings + _failures(scored))
    st.html(_counts(scored).html())
    chosen = _chosen(scored)
    _table(chosen.head(MAX_ROWS_SHOWN))
    if len(chosen) > MAX_ROWS_SHOWN:
        st.caption(f"These are the first {MAX_ROWS_SHOWN:,}. A download has all {len(chosen):,}.")
    # A download button hands out what the page held before the click, and so would miss a filter
    # that was typed without Enter. A plain button has the page catch up first.
    if st.button("Download", icon=":material/download:"):
        _downloads(chosen)
    st.caption(
        "Decks stay on the cluster. `hierrun score` there reads them too, and is more exact."
    )


@st.dialog("Download")
def _downloads(jobs: pd.DataFrame) -> None:
    st.write(f"{display.counted(len(jobs), 'job')}, filtered and ordered as in the table.")
    with st.container(horizontal=True):
        for name, suffix in _FORMATS.items():
            content = partial(table_bytes, jobs, suffix)
            st.download_button(name, content, f"scored{suffix}", on_click="ignore")


def _score(model: SiteModel, reading: Reading) -> tuple[pd.DataFrame, list[str]]:
    site = served()
    with st.spinner(f"Scoring {display.counted(len(reading.jobs), 'job')}"):
        scored, _ = score_jobs(model, reading.jobs, user=site.user, at=site.files.at)
    # The command's download has this from the jobs' logs, which stay on the cluster.
    scored.insert(list(scored).index("wait_reason"), "done_share", float("nan"))
    return scored, reading.warnings()


def _failures(scored: pd.DataFrame) -> list[str]:
    """Why the first few jobs were not scored. The table has each, but at its end."""
    first = scored["error"].dropna().head(_FAILURES_NAMED)
    return [
        f"Job {row + 1:,} of the listing: {error}"
        for row, error in zip(first.index, first, strict=True)
    ]


def _counts(scored: pd.DataFrame) -> Headlines:
    failed = scored["error"].notna().sum()
    likely, unknown = kills_in_brief(scored[scored["error"].isna()])
    if likely is None or failed == len(scored):
        kills = [("Cannot tell", "which will hit their limit")]
    else:
        kills = [(f"{likely:,}", "likely to hit their limit")]
        kills += [(f"{unknown:,}", "for which it cannot tell")] if unknown else []
    return Headlines(
        [(f"{len(scored) - failed:,}", "scored"), *kills, (f"{failed:,}", "could not be scored")]
    )


def _chosen(scored: pd.DataFrame) -> pd.DataFrame:
    left, middle, right = st.columns([2, 2, 2], vertical_alignment="bottom")
    words = left.text_input(
        "Filter",
        placeholder="job, user, name, queue, solver or state",
        **visit.kept("score filter"),
    )
    order = _ORDERS[middle.selectbox("First", list(_ORDERS), **visit.kept("score first"))]
    if right.toggle("Only those likely to hit their limit", **visit.kept("score likely")):
        scored = scored[(scored["p_hit_limit"] > LIKELY) & ~has_ended(scored)]
    for word in words.split():
        texts = scored[["job_id", "user", "name", "queue", "solver", "state"]]
        hits = [texts[name].str.contains(word, case=False, regex=False) for name in texts]
        scored = scored[pd.concat(hits, axis=1).any(axis=1)]
    return scored.sort_values(order, ascending=False, kind="stable") if order else scored


def _table(jobs: pd.DataFrame) -> None:
    """Show the jobs. Durations read as words but stay numbers, so that a heading sorts them."""
    if jobs.empty:
        st.info("No job matches.")
        return
    shown = jobs.reindex(columns=list(_HEADINGS))
    shown.loc[has_ended(jobs), _OF_THE_FUTURE] = None
    # A version 1 bundle's advice may be below the expected time.
    is_short = shown["recommended_walltime_s"] < shown["time_to_finish_s"]
    is_short &= jobs["limit_outlook"] != "restarts"
    shown.loc[is_short, "recommended_walltime_s"] = shown["time_to_finish_high_s"]
    shown = shown.dropna(axis=1, how="all")
    formats: dict[Any, Any] = {name: display.duration for name in _HEADINGS if name.endswith("_s")}
    formats["recommended_walltime_s"] = display.walltime
    columns: dict[str, Any] = dict(_HEADINGS)
    columns["p_hit_limit"] = st.column_config.ProgressColumn(
        _HEADINGS["p_hit_limit"], min_value=0, max_value=100, format="%.0f%%", width=130
    )
    if "p_hit_limit" in shown:
        shown["p_hit_limit"] *= 100
    styled = shown.style.format(formats, na_rep="")
    st.dataframe(styled, column_config=columns, hide_index=True, placeholder="")
