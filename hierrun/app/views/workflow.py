"""The workflow page: upload past runs, and get a request for each process."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hierrun.errors import InputError
from hierrun.plots import workflow as plots
from hierrun.storage.tables import table_bytes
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
    st.title("Workflow resources")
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
    try:
        study = _remembered(uploads, join.strip())
    except InputError as error:
        st.error(_as_text(str(error)))
        return
    st.caption(_as_text(study.history.summary()))
    for warning in study.history.warnings():
        st.warning(_as_text(warning))
    pages = {
        "Requests": _requests,
        "Predict": _predict,
        "Accuracy": _accuracy,
        "Unusual tasks": _flags,
    }
    for tab, draw in zip(st.tabs(list(pages)), pages.values(), strict=True):
        with tab:
            draw(study)


def _remembered(uploads: Sequence[UploadedFile], join: str) -> _Study:
    """Kept in the visitor's session, so that nobody else can be served their runs."""
    key = ([upload.file_id for upload in uploads], join)
    if st.session_state.get("workflow_study", (None,))[0] != key:
        with st.spinner("Fitting and testing a model for each process"):
            history, settings = _read(uploads, join), Settings()
            model = WorkflowModel.train(history, settings)
            study = _Study(history, model, evaluate(history, settings), review(history, settings))
        st.session_state["workflow_study"] = key, study
    remembered: _Study = st.session_state["workflow_study"][1]
    return remembered


def _read(uploads: Sequence[UploadedFile], join: str) -> History:
    with TemporaryDirectory() as folder:
        paths = []
        for number, upload in enumerate(uploads):
            # A folder each, as every run's trace may have the same name. Under "benchmarks", a
            # plain Snakemake file takes its rule from its own name.
            name = re.sub(r"[^\w .()+-]", "_", upload.name)[-60:].strip(". ") or "upload"
            paths.append(Path(folder, str(number), "benchmarks", name))
            paths[-1].parent.mkdir(parents=True)
            paths[-1].write_bytes(upload.getvalue())
        return read_tasks(paths, ReadOptions(joins=[join] if join else [], uploaded=True))


def _requests(study: _Study) -> None:
    engines = list(_CONFIG_FILES)
    engine = st.radio(
        "Engine", engines, engines.index(study.model.engine), str.capitalize, horizontal=True
    )
    config = configure(study.model, {}, engine)
    name, language, usage = _CONFIG_FILES[engine]
    for warning in config.warnings:
        st.warning(_as_text(warning))
    st.download_button(f"Download {name}", config.text, name, type="primary")
    st.caption(f"Then run `{usage}`.")
    st.code(config.text, language, height=400)


def _predict(study: _Study) -> None:
    process = st.selectbox("Process", study.model.processes)
    targets = [target for target in study.model.targets if target.process == process]
    names = dict.fromkeys(name for target in targets for name in target.input_names)
    levels = {
        name: choices
        for target in targets
        if target.regression
        for name, choices in target.regression.encoding.categories.items()
    }
    given, columns = {}, st.columns(3)
    for position, name in enumerate(names):
        column, label, key = columns[position % 3], _as_text(name), f"workflow {process} {name}"
        if name in levels:
            value = column.selectbox(label, levels[name], None, key=key, placeholder="any")
        else:
            value = column.text_input(label, key=key, placeholder="any")
        if value and value.strip():
            given[name] = value.strip()
    try:
        rows = wording.prediction_rows(predict_inputs(replace(study.model, targets=targets), given))
    except InputError as error:
        st.error(_as_text(str(error)))
        return
    st.dataframe(_frame(rows).drop(columns="Task"), hide_index=True)
    st.caption("Request the amount under At most. Inputs left at 'any' widen the interval.")


def _accuracy(study: _Study) -> None:
    evaluation = study.evaluation
    st.write(_as_text(wording.verdict(evaluation)))
    if trials := {f"{each.process}: {each.resource.name}": each for each in evaluation.trials}:
        trial = trials[st.selectbox("Target", list(trials))]
        st.plotly_chart(plots.predicted_against_actual(trial))
        st.caption(plots.POINTS_EXPLAINED)
        scores = _frame(wording.score_rows(replace(evaluation, trials=[trial])))
        st.dataframe(scores.drop(columns=["Process", "Resource"]), hide_index=True)
        st.caption(wording.SCORES_EXPLAINED)
    if evaluation.bounds:
        st.subheader("Simple bounds")
        st.dataframe(_frame(wording.target_rows(evaluation.bounds)), hide_index=True)


def _flags(study: _Study) -> None:
    flagged = wording.flag_rows(study.reviewed)
    if flagged.rows:
        st.write(f"These tasks missed their interval by more than a factor of {FAR}.")
        st.dataframe(_frame(flagged), hide_index=True)
    else:
        st.success("No finished task was far outside its interval.")
    st.download_button(
        "Download all predictions", table_bytes(study.reviewed, ".csv"), "predictions.csv"
    )


def _frame(rows: wording.Rows) -> pd.DataFrame:
    return pd.DataFrame(rows.rows, columns=rows.headings)


def _as_text(text: str) -> str:
    """Streamlit reads Markdown in messages and labels."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
