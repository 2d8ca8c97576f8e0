"""Train: upload a history, see what was read, and get a model of one's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import streamlit as st

from hierrun import display
from hierrun.app import show, uploads, visit
from hierrun.app.reading import read_options, read_uploads
from hierrun.bundle.model import SiteModel
from hierrun.bundle.summary import solver_table, wait_sentence
from hierrun.bundle.training import train_model
from hierrun.history import ReadOptions
from hierrun.jobs.selection import admissible
from hierrun.jobs.table import has_finished
from hierrun.models.workers import Workers
from hierrun.plots.backtest_report import score_sections

_FILE_NAME = "site.hierrun"


@dataclass(frozen=True)
class _History:
    jobs: pd.DataFrame
    contents: list[str]
    removals: list[str]


@dataclass(frozen=True)
class _Trained:
    model: SiteModel
    bundle: bytes
    warnings: list[str]


class _Progress:
    """Training has several rounds, and does not say how many. Each fills half of what is left."""

    def __init__(self) -> None:
        self.bar = st.progress(0.0, "Preparing the jobs")
        self._start = self._share = 0.0

    def __call__(self, done: int, total: int) -> None:
        if total:
            self._start = self._share if done == 0 else self._start
            self._share = self._start + (1 - self._start) / 2 * done / total
            self.bar.progress(self._share, "Learning and testing. Keep this page open.")


def render() -> None:
    st.title("Train", anchor=False)
    st.write("Teach hierrun your cluster. Your files and your model reach no other visitor.")
    files = st.file_uploader(
        "Accounting logs of PBS, Slurm, LSF or Grid Engine, or a table of past jobs",
        accept_multiple_files=True,
    )
    options = read_options()
    with st.container():
        if files:
            key = uploads.identities(files), options
            _offer(visit.remembered("history", key, lambda: _read(files, options)), options)
        else:
            st.session_state.pop("history", None)
    if trained := st.session_state.get("trained"):
        _result(trained)


def _read(files: Sequence[uploads.Upload], options: ReadOptions) -> _History:
    st.session_state.pop("trained", None)
    reading = read_uploads(files, options)
    kept, removals = admissible(reading.jobs, options.solvers)
    if idle := int((~has_finished(kept) | (kept["runtime_s"] <= 0)).sum()):
        removals.append(f"No runtime to learn from in {display.counted(idle, 'job')}.")
    return _History(reading.jobs, reading.contents(), [*reading.warnings(), *removals])


def _offer(history: _History, options: ReadOptions) -> None:
    st.subheader("What was read", anchor=False)
    st.write("  \n".join(show.as_text(line.strip()) for line in history.contents))
    show.warnings(history.removals)
    if not history.removals:
        st.caption("Nothing was removed.")
    button = st.empty()
    if "trained" not in st.session_state and button.button("Train a model", type="primary"):
        button.empty()
        progress = _Progress()
        warnings: list[str] = []
        try:
            model = train_model(
                history.jobs, options.solvers, Workers(1, progress, warnings.append)
            )
        finally:
            progress.bar.empty()
        news = [warning for warning in warnings if warning not in history.removals]
        st.session_state["trained"] = _Trained(model, _bundle(model), news)


def _bundle(model: SiteModel) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, _FILE_NAME)
        model.save(path)
        return path.read_bytes()


def _result(trained: _Trained) -> None:
    contents = trained.model.contents
    jobs = display.counted(sum(contents.about.jobs_by_solver.values()), "finished job")
    show.warnings(trained.warnings)
    st.success(show.as_text(f"Your model is ready, from {jobs}. {wait_sentence(contents)}"))
    with st.container(horizontal=True):
        st.download_button("Download the model", trained.bundle, _FILE_NAME, type="primary")
        st.button("Use it on the other pages", on_click=visit.use_model, args=(trained.model,))
    st.caption(
        f"It is gone when you close or reload this tab. To keep it, download it and run "
        f"`hierrun app --model {_FILE_NAME}`."
    )
    if scores := contents.about.scores:
        show.sections([next(score_sections(scores))])
    show.table(solver_table(contents))
