"""The workflow page: upload past runs, and get a request for each process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from hierrun.app import show, visit
from hierrun.app.shelf import Shelf
from hierrun.app.uploads import Upload, identities, runs
from hierrun.display import Table
from hierrun.files.export import table_bytes
from hierrun.plots import workflow as plots
from hierrun.workflow import wording
from hierrun.workflow.configs import Config, configure, first_attempt
from hierrun.workflow.evaluation import Evaluation, evaluate
from hierrun.workflow.model import WorkflowModel
from hierrun.workflow.prediction import FAR, predict_inputs, review
from hierrun.workflow.reading import ReadOptions, read_tasks
from hierrun.workflow.target import Settings
from hierrun.workflow.tasks import History, Inputs

_CONFIG_FILES = {
    "nextflow": ("resources.config", "groovy", "nextflow run PIPELINE -c resources.config"),
    "snakemake": ("config.yaml", "yaml", "snakemake --workflow-profile ITS_FOLDER"),
}


@dataclass(frozen=True)
class _Study:
    history: History
    model: WorkflowModel
    evaluation: Evaluation
    reviewed: pd.DataFrame


def render() -> None:
    st.title("Workflow resources", anchor=False)
    st.write("Upload past runs of a pipeline, and get the time, memory and disk for each step.")
    uploads = Shelf.of("workflow").offer(
        "Nextflow traces, Snakemake benchmarks, task tables or hardware benchmarks"
    )
    st.caption(
        "A browser sends files without their folders. Give a zip where those matter: Snakemake's "
        "benchmarks folder, or a trace with the .command.log files of its work folder."
    )
    join = st.text_input(
        "Share a process's inputs with the others (optional)",
        placeholder="PROCESS:KEY",
        **visit.kept("workflow join"),
    )
    if not uploads:
        st.session_state.pop("workflow_study", None)
        return
    with show.refusals():
        key = identities(uploads), join.strip()
        _present(visit.remembered("workflow_study", key, lambda: _study(uploads, join.strip())))


def _present(study: _Study) -> None:
    st.caption(show.as_text(study.history.summary()))
    show.warnings(study.history.warnings())
    pages = {
        "Requests": _requests,
        "Accuracy": _accuracy,
        "Unusual tasks": _flags,
    }
    for tab, draw in zip(st.tabs(list(pages)), pages.values(), strict=True):
        with tab, show.refusals():
            draw(study)


def _study(uploads: Sequence[Upload], join: str) -> _Study:
    # Under "benchmarks", a plain Snakemake file takes its rule from its own name.
    with runs(uploads, under="benchmarks") as (folder, paths):
        history = read_tasks(paths, ReadOptions(joins=[join] if join else [], upload=folder))
    with st.spinner("Fitting and testing a model for each process"):
        settings = Settings()
        model = WorkflowModel.train(history, settings)
        return _Study(history, model, evaluate(history, settings), review(history, settings))


def _requests(study: _Study) -> None:
    model, engines = study.model, list(_CONFIG_FILES)
    given = _inputs(model)
    engine = st.radio(
        "Engine", engines, engines.index(model.engine), str.capitalize, horizontal=True,
        **visit.kept("workflow engine", model.engine),
    )  # fmt: skip
    config = configure(model, given, engine)
    show.warnings(config.warnings)
    if model.unlike_past(given):
        return
    show.table(_requests_table(config, predict_inputs(model, given)))
    name, language, usage = _CONFIG_FILES[engine]
    st.download_button(f"Download {name}", config.text, name, type="primary")
    st.caption(f"Then run `{usage}`.")
    st.code(config.text, language, height=400)


def _inputs(model: WorkflowModel) -> Inputs:
    """Ask for the inputs of the coming run."""
    names = dict.fromkeys(name for target in model.targets for name in target.input_names)
    levels: dict[str, set[str]] = {}
    for regression in filter(None, (target.regression for target in model.targets)):
        for name, choices in regression.encoding.categories.items():
            levels.setdefault(name, set()).update(choices)
    if names:
        st.caption("Describe the coming run, if you can. The table and the config follow it.")
    given, columns = {}, st.columns(3)
    for position, name in enumerate(names):
        column, label = columns[position % 3], show.as_text(name)
        kept = visit.kept("workflow input", name)
        if name in levels:
            value = column.selectbox(label, sorted(levels[name]), None, placeholder="any", **kept)
        else:
            value = column.text_input(label, placeholder="any", **kept)
        if value and value.strip():
            given[name] = value.strip()
    return given


def _requests_table(config: Config, predictions: pd.DataFrame) -> Table:
    """What each process is expected to use, beside what the config requests for it."""
    expected = {row["process"]: row for row in predictions.to_dict("records")}
    rows = []
    for request in config.requests:
        resource = request.resource
        amount = expected[request.process][f"predicted_{resource.column}"]
        asked = first_attempt(request, config.engine)
        rows.append([request.process, resource.name, resource.show(amount), asked, request.reason])
    return Table(["Process", "Resource", "Predicted", "Request", "Why"], rows)


def _accuracy(study: _Study) -> None:
    evaluation = study.evaluation
    st.write(show.as_text(wording.verdict(evaluation)))
    if trials := {f"{each.process}: {each.resource.name}": each for each in evaluation.trials}:
        trial = trials[st.selectbox("Target", list(trials))]
        show.figure(plots.predicted_against_actual(trial))
        st.caption(plots.POINTS_EXPLAINED)
        show.table(_without(wording.scores_table(replace(evaluation, trials=[trial])), 2))
        st.caption(wording.SCORES_EXPLAINED)
    if evaluation.bounds:
        st.subheader("Simple bounds", anchor=False)
        show.table(wording.targets_table(evaluation.bounds))


def _flags(study: _Study) -> None:
    flagged = wording.flags_table(study.reviewed)
    if flagged.rows:
        st.write(f"These tasks missed their interval by more than a factor of {FAR}.")
        show.table(flagged)
    else:
        st.success(wording.NONE_FLAGGED)
    st.download_button(
        "Download all predictions", table_bytes(study.reviewed, ".csv"), "predictions.csv"
    )


def _without(table: Table, leading_columns: int) -> Table:
    return Table(table.headings[leading_columns:], [row[leading_columns:] for row in table.rows])
