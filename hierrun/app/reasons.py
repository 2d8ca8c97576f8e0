"""The tabs under an estimate. Only the open one is worked out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from hierrun import display
from hierrun.answers import explain
from hierrun.answers.answer import Answer
from hierrun.answers.choices import choices_notes, choices_table, compare_choices
from hierrun.answers.clock import Clock
from hierrun.app import fields, show
from hierrun.app.form import Filled
from hierrun.bundle.model import SiteModel
from hierrun.plots import estimate as plots
from hierrun.study.plan import cost_of_cores
from hierrun.study.wording import cores_advice, cores_table

_MOST_INFLUENCES = 5
_OUTCOMES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "runtime_s": ("Took", display.duration),
    "used_memory_bytes": ("Used", display.size),
    "state": ("Ending", lambda state: state.replace("_", " ")),
    "end_time": ("Ended (UTC)", lambda time: f"{time:%Y-%m-%d %H:%M}"),
}


@dataclass(frozen=True)
class Case:
    model: SiteModel
    filled: Filled
    answer: Answer
    clock: Clock


def render(case: Case) -> None:
    topics = {
        "What mattered": _influences,
        "Similar jobs": _similar_jobs,
        "Cores": _cores,
        "Cost": _cost,
        **({"Finish sooner": _choices} if case.model.contents.waits else {}),
        "Step by step": _path,
    }
    tabs = st.tabs(list(topics), key="reasons", on_change="rerun")
    for tab, draw in zip(tabs, topics.values(), strict=True):
        if tab.open:
            with tab:
                draw(case)


def _influences(case: Case) -> None:
    found = explain.influences(case.model, case.filled.job, case.filled.profile, case.clock.at)
    if not found:
        st.write("No single input moves this estimate much. Fill in more to sharpen it.")
        return
    labels = {name: each.label for name, each in fields.fields_of(case.filled.config).items()}
    show.figure(plots.influence_figure(found[:_MOST_INFLUENCES], labels | {"workdir": "Folder"}))
    st.caption(
        "What each input does to the estimate, compared with leaving it empty. "
        "A bar's length also counts how far the range moves."
    )


def _similar_jobs(case: Case) -> None:
    job, config = case.filled.job, case.filled.config
    similar = explain.similar_jobs(case.model, job, config, case.clock.at)
    if similar.empty:
        st.write("No past job ran this solver.")
        return
    # What was asked about comes right after what the jobs took.
    names = sorted(similar, key=lambda name: (name != "runtime_s", name not in job))
    table = pd.DataFrame(dict(_described(similar[name], case.filled) for name in names))
    st.dataframe(table.fillna(""), hide_index=True)
    st.caption("The past jobs whose inputs are closest to yours. No job names are kept.")


def _described(values: pd.Series, filled: Filled) -> tuple[str, pd.Series]:
    name = str(values.name)
    if name in _OUTCOMES:
        heading, write = _OUTCOMES[name]
        return heading, values.map(write, na_action="ignore")
    parameter = fields.fields_of(filled.config).get(name)
    if parameter is None:
        return name, values.astype("str")
    texts = values.map(lambda value: fields.written(name, value, parameter), na_action="ignore")
    return parameter.label, texts


def _cores(case: Case) -> None:
    scaling = explain.core_scaling(case.model, case.filled.job, case.filled.profile, case.clock.at)
    if scaling.empty:
        st.write(
            "The history cannot say how this job's time changes with its cores. That takes past "
            "models of about this size, or your own jobs of this name, on two or more core counts."
        )
        return
    show.figure(plots.cores_figure(scaling, case.filled.job.get("cpus")))
    st.caption(
        "The expected time, and the range for nine jobs in ten, on the core counts that "
        "comparable jobs have used. It is a pattern in past jobs, not a scaling test."
    )


def _cost(case: Case) -> None:
    choice = cost_of_cores(case.model, case.filled.job, at=case.clock.at)
    if choice is None:
        st.write("The history cannot say what this job would cost on other core counts.")
        return
    show.table(cores_table(choice), first=("cores", "each job", "core-hours", "token-hours"))
    st.write(show.as_text(" ".join(cores_advice(choice))))


def _choices(case: Case) -> None:
    choices = compare_choices(case.model, case.filled.job, at=case.clock.at)
    show.table(choices_table(choices, case.clock), first=("change", "results by", "hits limit"))
    show.warnings(choices_notes(choices))
    st.caption(
        "Your job as given, and with one change at a time and a walltime that suffices. "
        "The soonest results come first. "
        "Before you change the cores, see whether the history knows their effect, under Cores."
    )


def _path(case: Case) -> None:
    answer = case.answer
    hierarchy = case.model.contents.runtime.scopes[answer.model].hierarchy
    show.figure(plots.path_figure(hierarchy, list(answer.probabilities.values())))
    st.caption("hierrun narrows the time down by asking questions. Bold is the likeliest path.")
