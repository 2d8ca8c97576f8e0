"""The form for one job, made from its solver's config."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from hierrun.answers.explain import Profile, model_parameters
from hierrun.app import fields, show, uploads, visit
from hierrun.app.fields import Draft, Script
from hierrun.app.served import served
from hierrun.bundle.model import SiteModel
from hierrun.describe import Description, JobFiles, describe_job
from hierrun.errors import InputError
from hierrun.features.facts import MEMORY, REQUEST
from hierrun.jobs.config import GENERIC, Parameter, SolverConfig
from hierrun.jobs.recognise import solver_named
from hierrun.jobs.solvers import Solvers

_UP_FRONT = ("cpus", REQUEST, "queue", "name", "user")
_SIZES_UP_FRONT = 3
_UNKNOWN = "unknown"
_EXAMPLES = {REQUEST: "such as 2h 30m", MEMORY: "such as 12 GB"}


@dataclass(frozen=True)
class Filled:
    """The form's job. `faults` has a sentence for each field that is wrong, by its label."""

    job: dict[str, Any]
    faults: dict[str, str]
    config: SolverConfig
    profile: Profile
    draft: Draft


@dataclass(frozen=True)
class Uploaded(Description):
    """The job that some uploaded files describe, and their script if they have one."""

    script: Script | None


def job_form(model: SiteModel) -> Filled:
    about = model.contents.about
    visit.remembered("form's model", about, lambda: _begin(model, _usual_solver(model)))
    _take_edits(model)
    _take_uploads(model)
    draft = _draft()
    config, profile = _config(model, draft.solver), _profile(model, draft.solver)
    parameters = _with_queue_names(fields.fields_of(config), model)
    job, faults = draft.job(parameters)

    def lay_out(names: Sequence[str]) -> None:
        for first in range(0, len(names), 2):
            for column, name in zip(st.columns(2), names[first : first + 2], strict=False):
                with column:
                    if name == "solver":
                        _solver_field(model, draft)
                    else:
                        _field(name, parameters[name], draft, profile.typical.get(name))
                    if name in faults:
                        st.error(show.as_text(faults[name]))

    own = model_parameters(config)
    leading = ["analysis", *(profile.drivers or own)[:_SIZES_UP_FRONT], *_UP_FRONT]
    front = [name for name in dict.fromkeys(leading) if name in parameters]
    lay_out(["solver", *front])
    if more := [name for name in own if name not in front]:
        with st.expander("More about the model"):
            lay_out(more)
    with st.expander("More about the request"):
        lay_out([name for name in parameters if name not in (*front, *own)])
    st.button("Start again", on_click=_start_again, args=(model,), type="tertiary")
    wrong = {parameters[name].label: fault for name, fault in faults.items()}
    return Filled(describe_job(model.solvers, job).job, wrong, config, profile, draft)


def read_job(files: Sequence[uploads.Upload], solvers: Solvers) -> Uploaded:
    """The job that uploaded files describe. No other file is opened."""
    with uploads.unpacked(files) as folder:
        chosen = JobFiles.uploaded_to(folder, solvers)
        found = describe_job(solvers, {}, chosen)
        script = Script(chosen.script.name, chosen.script.read_bytes()) if chosen.script else None
        return Uploaded(found.job, found.warnings, found.sources, script)


def _with_queue_names(parameters: dict[str, Parameter], model: SiteModel) -> dict[str, Parameter]:
    waits = model.contents.waits
    if waits is None or (queue := parameters.get("queue")) is None:
        return parameters
    names = dict.fromkeys((*queue.choices, *(each.name for each in waits.queues if each.name)))
    return parameters | {"queue": queue.model_copy(update={"choices": tuple(names)})}


def _draft() -> Draft:
    draft: Draft = st.session_state["draft"]
    return draft


def _config(model: SiteModel, solver: str) -> SolverConfig:
    return model.solvers.get(solver, model.solvers[GENERIC])


def _profile(model: SiteModel, solver: str) -> Profile:
    key = model.contents.about, solver
    return visit.remembered("profile", key, lambda: Profile.of(model, _config(model, solver)))


def _usual_solver(model: SiteModel) -> str:
    about = model.contents.about
    counts = about.jobs_by_solver
    return "nastran" if about.sample else max(counts, key=counts.__getitem__)


def _begin(model: SiteModel, solver: str, found: Uploaded | None = None) -> None:
    """A new draft. What the visitor typed of the request stays, unless the files say otherwise."""
    given = found.job if found else _profile(model, solver).starting_job()
    user = served().user
    draft = Draft(solver, ({"user": user} if user else {}) | given)
    if found:
        draft.sources, draft.warnings, draft.script = found.sources, found.warnings, found.script
    if earlier := st.session_state.get("draft"):
        kept = fields.fields_of(model.solvers[GENERIC]).keys() - (found.job if found else ())
        draft.typed = {name: text for name, text in earlier.typed.items() if name in kept}
    st.session_state["draft"] = draft


def _start_again(model: SiteModel) -> None:
    _draft().typed.clear()
    _empty_uploader()
    _begin(model, _draft().solver)


def _empty_uploader() -> None:
    """Give the uploader a new key, which alone empties it."""
    st.session_state["uploader"] = st.session_state.get("uploader", 0) + 1


def _take_uploads(model: SiteModel) -> None:
    files = st.file_uploader(
        "Drop in a deck or a job script, and the form fills itself",
        accept_multiple_files=True,
        key=f"job files {st.session_state.get('uploader', 0)}",
        help="Give a deck with its includes, or as a zip. The files are read, and never run.",
    )
    with st.container():
        refusal = visit.remembered(
            "refusal", uploads.identities(files), lambda: _fill(model, files)
        )
        draft = _draft()
        if refusal:
            st.error(show.as_text(refusal))
        elif draft.sources:
            st.success(show.as_text(f"Filled in from {' and '.join(draft.sources)}."))
            show.warnings(draft.warnings)
        else:
            st.caption("Or change this typical job. Leave empty what you do not know.")


def _fill(model: SiteModel, files: Sequence[uploads.Upload]) -> str | None:
    """Fill in the form from the files, or return why they were refused."""
    earlier, _ = st.session_state.get("refusal", ((), None))
    if not files:
        return None
    added = [file for file in files if file.file_id not in earlier]
    try:
        with st.spinner("Reading"):
            found = _read_latest(model, files, added)
    except InputError as refusal:
        return str(refusal)
    _begin(model, found.job.pop("solver", GENERIC), found)
    return None


def _read_latest(
    model: SiteModel, files: Sequence[uploads.Upload], added: Sequence[uploads.Upload]
) -> Uploaded:
    """Read the files just added with the earlier ones, or else in their place."""
    try:
        return read_job(files, model.solvers)
    except InputError:
        if len(added) in (0, len(files)):
            raise
        return read_job(added, model.solvers)


def _take_edits(model: SiteModel) -> None:
    """Copy edits into the draft. A callback would be lost when the next edit cuts a run short."""
    draft = _draft()
    for name, parameter in fields.fields_of(_config(model, draft.solver)).items():
        shown = draft.text(name, parameter)
        text = st.session_state.get(draft.key(name), shown)
        if (text := "" if text in (None, _UNKNOWN) else text) != shown:
            draft.typed[name] = text
    chosen = st.session_state.get(draft.key("solver"))
    if chosen and chosen != _solver_label(model, draft.solver):
        _empty_uploader()
        _begin(model, solver_named(chosen, model.solvers) or GENERIC)


def _solver_label(model: SiteModel, name: str) -> str:
    return model.solvers[name].label if name in model.solvers else name


def _solver_field(model: SiteModel, draft: Draft) -> None:
    known = {*model.solvers, *model.contents.about.jobs_by_solver, draft.solver}
    names = sorted(known, key=lambda name: (name == GENERIC, name))
    labels, key = [_solver_label(model, name) for name in names], draft.key("solver")
    st.selectbox("Solver", labels, names.index(draft.solver), key=key, accept_new_options=True)


def _field(name: str, parameter: Parameter, draft: Draft, typical: float | str | None) -> None:
    key, text = draft.key(name), draft.text(name, parameter)
    label, hint = show.as_text(fields.label_of(parameter)), show.as_text(parameter.help) or None
    if choices := ("yes", "no") if parameter.type == "flag" else parameter.choices:
        options = list(dict.fromkeys((_UNKNOWN, *choices, text or _UNKNOWN)))
        position, spelt = options.index(text or _UNKNOWN), _spaced if name == "analysis" else str
        is_open = parameter.type == "category"
        st.selectbox(label, options, position, spelt, key, hint, accept_new_options=is_open)
    else:
        usual = None if typical is None else f"often {fields.written(name, typical, parameter)}"
        example = _EXAMPLES.get(name, usual)
        st.text_input(label, text, key=key, help=hint, placeholder=example, autocomplete="off")


def _spaced(choice: str) -> str:
    return choice.replace("_", " ")
