"""The first page: one job's answer, its form, and the reasons."""

from html import escape

import streamlit as st

from hierrun.answers import sentences
from hierrun.answers.answer import Answer
from hierrun.answers.clock import Clock
from hierrun.answers.explain import usual_nodes
from hierrun.answers.script import advised_script, can_edit, mismatch
from hierrun.app import reasons, show, visit
from hierrun.app.form import job_form
from hierrun.app.job_files import Script
from hierrun.app.served import served
from hierrun.display import counted
from hierrun.errors import InputError
from hierrun.plots.estimate import chances_figure
from hierrun.predictor.runtime import DEFAULT_RISK
from hierrun.schedulers.request_lines import Request, request_lines, titles

_RANKS, _THREADS = "MPI ranks", "Threads"


def render() -> None:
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
    answer = answer.about(filled.job, clock.at)
    card.html(_card(answer, clock))
    case = reasons.Case(model, filled, answer, clock)
    with right:
        with st.container():
            show.warnings(served().troubles())
        st.subheader("How long it needs", anchor=False)
        show.figure(chances_figure(answer.probabilities))
        with st.container():
            _request(case)
        reasons.render(case)


def _card(answer: Answer, clock: Clock) -> str:
    mark = f" <small>{sentences.DEMONSTRATION}</small>" if answer.sample else ""
    paragraphs = {
        "finish": sentences.schedule(answer, clock),
        "details": sentences.details(answer),
        "basis": sentences.basis(answer),
        "notes": " ".join(answer.notes),
    }
    body = "".join(
        f'<p class="{kind}">{escape(text)}</p>' for kind, text in paragraphs.items() if text
    )
    verdict, advice = escape(sentences.verdict(answer)), escape(sentences.advice(answer))
    heading = f"<h2>{verdict}{mark}. <span>{advice}</span></h2>"
    kind = "answer killed" if answer.limit_outlook == "killed" else "answer"
    return f'<div class="{kind}" role="status">{heading}{body}</div>'


def _blocked_card(faults: str) -> str:
    return (
        '<div class="answer blocked" role="status"><h2>Correct the form to get an estimate.</h2>'
        f"<p>{escape(faults)}</p></div>"
    )


def _request(case: reasons.Case) -> None:
    """Show the advice as a change to the uploaded script, or else as lines for a new one."""
    if not can_edit(case.answer):
        return
    if script := case.filled.draft.files.script:
        try:
            _edited_script(case, script)
            return
        except InputError as error:
            show.warnings([str(error)])
    _new_lines(case)


def _edited_script(case: reasons.Case, script: Script) -> None:
    edit = advised_script(script.data, script.name, case.answer)
    st.subheader("Your job script", anchor=False)
    show.warnings(
        [*edit.notes, *filter(None, [mismatch(case.filled.job, case.filled.draft.files.job)])]
    )
    if not edit.diff:
        st.write("It asks for what is advised already.")
        return
    st.code(edit.diff, "diff")
    st.download_button("Download the changed script", edit.data, script.name, on_click="ignore")
    if case.answer.sample:
        st.caption("Demonstration only: from hierrun's sample.")


def _new_lines(case: reasons.Case) -> None:
    job, answer = case.filled.job, case.answer
    cpus = int(job["cpus"]) if "cpus" in job else None
    request = Request(
        answer.walltime_to_ask_s,
        answer.recommended_memory_bytes or job.get("requested_memory_bytes"),
        cpus,
        int(job.get("nodes") or (usual_nodes(case.model, cpus) if cpus else 1)),
        threads=st.session_state.get("parallel") == _THREADS,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Lines for your job script", anchor=False)
        script = case.filled.draft.files.script
        if script and script.scheduler in titles():
            scheduler = str(script.scheduler)
        else:
            scheduler = st.radio(
                "Scheduler", titles(), horizontal=True, label_visibility="collapsed",
                **visit.kept("scheduler"),
            )  # fmt: skip
    if request.tasks > 1:
        st.radio("The cores are for", (_RANKS, _THREADS), horizontal=True, **visit.kept("parallel"))
    lines = request_lines(request, scheduler)
    if answer.sample:
        lines = f"# Demonstration only: from hierrun's sample.\n{lines}"
    st.code(lines, "text")
    if cpus is None:
        st.caption("Fill in Cores to have them in these lines too.")
    elif cpus > 1 and "nodes" not in job:
        nodes = counted(request.nodes, "compute node")
        st.caption(f"On {nodes}. You can change that under “More about the request”.")
