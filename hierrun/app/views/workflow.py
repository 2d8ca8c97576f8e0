"""The workflow page: upload past runs, and get a request for each process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from hierrun.app import show, visit
from hierrun.app.uploads import Upload, identities, saved
from hierrun.display import Table
from hierrun.files.export import table_bytes
from hierrun.plots import workflow as plots
from hierrun.workflow import wording
from hierrun.workflow.configs import configure
from hierrun.workflow.evaluation import Evaluation, evaluate
from hierrun.workflow.model import WorkflowModel
from hierrun.workflow.prediction import FAR, predict_inputs, review
from hierrun.workflow.reading import ReadOptions, read_tasks
from hierrun.workflow.target import Settings
from hierrun.workflow.tasks import History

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
    uploads = st.file_uploader(
        "Nextflow traces, Snakemake benchmarks, task tables or hardware benchmarks",
        accept_multiple_files=True,
        help="Work folders stay on the cluster. To bring their #TRACE lines along, upload the "
        "table that `hierrun workflow train TRACE --table tasks.csv` writes.",
    )
    join = st.text_input(
        "Share a process's inputs with the others (optional)", placeholder="PROCESS:KEY"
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
        "Predict": _predict,
        "Accuracy": _accuracy,
        "Unusual tasks": _flags,
    }
    for tab, draw in zip(st.tabs(list(pages)), pages.values(), strict=True):
        with tab, show.refusals():
            draw(study)


def _study(uploads: Sequence[Upload], join: str) -> _Study:
    # Under "benchmarks", a plain Snakemake file takes its rule from its own name.
    with saved(uploads, under="benchmarks") as paths:
        history = read_tasks(paths, ReadOptions(joins=[join] if join else [], uploaded=True))
    with st.spinner("Fitting and testing a model for each process"):
        settings = Settings()
        model = WorkflowModel.train(history, settings)
        return _Study(history, model, evaluate(history, settings), review(history, settings))


def _requests(study: _Study) -> None:
    engines = list(_CONFIG_FILES)
    engine = st.radio(
        "Engine", engines, engines.index(study.model.engine), str.capitalize, horizontal=True
    )
    config = configure(study.model, {}, engine)
    name, language, usage = _CONFIG_FILES[engine]
    show.warnings(config.warnings)
    st.download_button(f"Download {name}", config.text, name, type="primary")
    st.caption(f"Then run `{usage}`.")
    st.code(config.text, language, height=400)


def _predict(study: _Study) -> None:
    process = st.selectbox("Process", study.model.processes)
    model = study.model.only([process])
    names = dict.fromkeys(name for target in model.targets for name in target.input_names)
    levels = {
        name: choices
        for target in model.targets
        if target.regression
        for name, choices in target.regression.encoding.categories.items()
    }
    given, columns = {}, st.columns(3)
    for position, name in enumerate(names):
        column, label, key = columns[position % 3], show.as_text(name), f"workflow {process} {name}"
        if name in levels:
            value = column.selectbox(label, levels[name], None, key=key, placeholder="any")
        else:
            value = column.text_input(label, key=key, placeholder="any")
        if value and value.strip():
            given[name] = value.strip()
    show.table(_without(wording.predictions_table(predict_inputs(model, given)), 1))
    st.caption("Request the amount under At most. Inputs left at 'any' widen the interval.")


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
