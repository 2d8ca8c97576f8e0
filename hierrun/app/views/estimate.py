"""The first page: one job's answer, its form, and the reasons."""

from dataclasses import replace
from datetime import UTC, datetime
from html import escape

import streamlit as st

from hierrun.answers.clock import Clock
from hierrun.answers.explain import usual_nodes
from hierrun.answers.wording import Answer
from hierrun.app import reasons, show, visit
from hierrun.app.form import job_form
from hierrun.app.served import served
from hierrun.display import counted
from hierrun.plots.estimate import chances_figure
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.schedulers.request_lines import SCHEDULERS, Request, request_lines


def render() -> None:
    # Written back, it is kept even while its widget is off the page.
    st.session_state["scheduler"] = st.session_state.get("scheduler", next(iter(SCHEDULERS)))
    card = st.container(key="answer").empty()
    left, right = st.columns([5, 6], gap="large")
    with left, st.container(key="form"):
        model = visit.model()
        filled = job_form(model)
    if filled.faults:
        faults = " ".join(f"{label}: {fault}" for label, fault in filled.faults.items())
        card.html(_blocked_card(faults))
        return
    clock = visit.clock()
    facts = model.facts_of([filled.job])
    answer = Answer.of(model.answer(facts, user=None, at=clock.at, risk=DEFAULT_RISK))
    card.html(_card(answer, clock))
    case = reasons.Case(model, filled, answer, clock)
    with right:
        with st.container():
            show.warnings(served().troubles())
        st.subheader("How long it may run", anchor=False)
        show.figure(chances_figure(answer.probabilities, answer.fields["class_name"]))
        with st.container():
            _request(case)
        reasons.render(case)


def _card(answer: Answer, clock: Clock) -> str:
    likely, ask, advice = escape(answer.headline()).partition("Ask for")
    likely = likely.replace("[demonstration]", "<small>[demonstration]</small>")
    # One reading of the clock, so that the finish time can be told from the other details.
    clock = replace(clock, at=clock.at or datetime.now(UTC))
    finish = clock.sentence(answer.fields) if "predicted_wait_s" in answer.fields else None
    paragraphs = {
        "finish": finish,
        "details": " ".join(line for line in answer.details(clock) if line != finish),
        "notes": answer.fields["notes"],
    }
    body = "".join(
        f'<p class="{kind}">{escape(text)}</p>' for kind, text in paragraphs.items() if text
    )
    heading = f"<h2>{likely}<span>{ask}{advice}</span></h2>"
    return f'<div class="answer" role="status">{heading}{body}</div>'


def _blocked_card(faults: str) -> str:
    return (
        '<div class="answer blocked" role="status"><h2>Correct the form to get an estimate.</h2>'
        f"<p>{escape(faults)}</p></div>"
    )


def _request(case: reasons.Case) -> None:
    job, advice = case.filled.job, case.answer.fields
    if advice["recommended_walltime_s"] is None:
        return
    cpus = int(job["cpus"]) if "cpus" in job else None
    request = Request(
        advice["recommended_walltime_s"],
        advice["recommended_memory_bytes"] or job.get("requested_memory_bytes"),
        cpus,
        int(job.get("nodes") or (usual_nodes(case.model, cpus) if cpus else 1)),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Lines for your job script", anchor=False)
        scheduler = st.radio(
            "Scheduler", list(SCHEDULERS), horizontal=True, key="scheduler",
            label_visibility="collapsed",
        )  # fmt: skip
    lines = request_lines(request, scheduler)
    if advice["sample"]:
        lines = f"# Demonstration only: from hierrun's sample.\n{lines}"
    st.code(lines, "text")
    if cpus is None:
        st.caption("Fill in Cores to have them in these lines too.")
    elif cpus > 1 and "nodes" not in job:
        nodes = counted(request.nodes, "compute node")
        st.caption(f"On {nodes}. You can change that under “More about the request”.")
