"""The form for one job, made from its solver's config."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from hierrun.answers.explain import Profile, model_parameters
from hierrun.app import fields, show, uploads, visit
from hierrun.app.draft import Draft
from hierrun.app.job_files import Uploaded, read_job
from hierrun.app.served import served
from hierrun.app.shelf import Shelf
from hierrun.bundle.model import SiteModel
from hierrun.describe import describe_job
from hierrun.errors import InputError
from hierrun.features.facts import MEMORY, REQUEST
from hierrun.jobs.config import GENERIC, Parameter, SolverConfig
from hierrun.jobs.recognise import solver_named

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


@dataclass
class _Typing:
    """What the visitor has typed. It outlives the widgets, which vanish with their page."""

    texts: dict[str, str] = field(default_factory=dict)
    # The form that is on the screen, by which an edit is told from a value that was put there.
    shown: Draft | None = None
    _erasures: int = 0

    def key(self, name: str) -> str:
        """A widget's key. It changes when the widget must show other text than the visitor left."""
        assert self.shown
        beneath = self.shown.typed.get(name) if name == "solver" else self.shown.given.get(name)
        return f"field {self._erasures} {self.shown.solver} {name} {beneath!r}"

    def take_edits(self, model: SiteModel) -> None:
        """Note what has changed. A callback would be lost when the next edit cuts a run short."""
        if (draft := self.shown) is None:
            return
        for name, parameter in fields.fields_of(_config(model, draft.solver)).items():
            shown = draft.text(name, parameter)
            text = st.session_state.get(self.key(name), shown)
            if (text := "" if text in (None, _UNKNOWN) else text) != shown:
                self.texts[name] = text
        chosen = st.session_state.get(self.key("solver"))
        if chosen and chosen != _solver_label(model, draft.solver):
            self.texts["solver"] = solver_named(chosen, model.solvers) or GENERIC

    def erase(self, names: Sequence[str]) -> None:
        self.texts = {name: text for name, text in self.texts.items() if name not in names}
        self._erasures += 1


def job_form(model: SiteModel) -> Filled:
    typing = _typing()
    typing.take_edits(model)
    files = Shelf.of("job").offer(
        "Drop in a deck or a job script, and the form fills itself",
        namesakes=False,
        hint="Give a deck with its includes, or as a zip. The files are read, and never run.",
    )
    notices = st.container()
    with notices:
        draft = typing.shown = _draft(model, files, typing.texts)
    config, profile = _config(model, draft.solver), _profile(model, draft.solver)
    parameters = _with_queue_names(fields.fields_of(config), model)
    job, faults = draft.job(parameters)
    with notices:
        _say_what_was_read(draft, parameters)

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
    st.button("Start again", on_click=_start_again, type="tertiary")
    wrong = {parameters[name].label: fault for name, fault in faults.items()}
    if draft.files.refusal:
        wrong["Files"] = draft.files.refusal
    return Filled(describe_job(model.solvers, job).job, wrong, config, profile, draft)


def _typing() -> _Typing:
    typing: _Typing = st.session_state.setdefault("typing", _Typing())
    return typing


def _draft(model: SiteModel, files: Sequence[uploads.Upload], typed: dict[str, str]) -> Draft:
    chosen = typed.get("solver", "")
    key = uploads.identities(files), chosen, model.contents.about
    found = visit.remembered("job files", key, lambda: _read(model, files, chosen))
    solver = found.job.get("solver") or chosen or _usual_solver(model)
    typical = _profile(model, solver).starting_job()
    return Draft.of(solver, _config(model, solver), found, typed, typical, served().user)


def _read(model: SiteModel, files: Sequence[uploads.Upload], solver: str) -> Uploaded:
    if not files:
        return Uploaded()
    try:
        with st.spinner("Reading"):
            return read_job(files, model.solvers, solver)
    except InputError as refusal:
        return Uploaded(refusal=show.for_visitors(str(refusal)))


def _say_what_was_read(draft: Draft, parameters: dict[str, Parameter]) -> None:
    found = draft.files
    if found.refusal:
        st.error(show.as_text(found.refusal))
    elif found.sources:
        st.success(show.as_text(f"Filled in from {' and '.join(found.sources)}."))
        show.warnings(found.warnings)
    else:
        st.caption("Or change this typical job. Leave empty what you do not know.")
    if overridden := draft.overridden(parameters):
        theirs = "; ".join(f"{parameters[name].label} {text}" for name, text in overridden.items())
        st.info(show.as_text(f"What you typed counts, and not what the files say: {theirs}."))
        st.button("Use the files' values", on_click=_typing().erase, args=(list(overridden),))


def _with_queue_names(parameters: dict[str, Parameter], model: SiteModel) -> dict[str, Parameter]:
    waits = model.contents.waits
    if waits is None or (queue := parameters.get("queue")) is None:
        return parameters
    names = dict.fromkeys((*queue.choices, *(each.name for each in waits.queues if each.name)))
    return parameters | {"queue": queue.model_copy(update={"choices": tuple(names)})}


def _config(model: SiteModel, solver: str) -> SolverConfig:
    return model.solvers.get(solver, model.solvers[GENERIC])


def _profile(model: SiteModel, solver: str) -> Profile:
    key = model.contents.about, solver
    return visit.remembered("profile", key, lambda: Profile.of(model, _config(model, solver)))


def _usual_solver(model: SiteModel) -> str:
    about = model.contents.about
    counts = about.jobs_by_solver
    return "nastran" if about.sample else max(counts, key=counts.__getitem__)


def _start_again() -> None:
    typing = _typing()
    typing.erase([name for name in typing.texts if name != "solver"])
    Shelf.of("job").clear()


def _solver_label(model: SiteModel, name: str) -> str:
    return model.solvers[name].label if name in model.solvers else name


def _solver_field(model: SiteModel, draft: Draft) -> None:
    known = {*model.solvers, *model.contents.about.jobs_by_solver, draft.solver}
    names = sorted(known, key=lambda name: (name == GENERIC, name))
    labels, key = [_solver_label(model, name) for name in names], _typing().key("solver")
    st.selectbox("Solver", labels, names.index(draft.solver), key=key, accept_new_options=True)


def _field(name: str, parameter: Parameter, draft: Draft, typical: float | str | None) -> None:
    key, text = _typing().key(name), draft.text(name, parameter)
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
