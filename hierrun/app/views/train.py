"""Train: upload a history, see what was read, and get a model of one's own."""

from concurrent.futures import wait

import streamlit as st

from hierrun import display
from hierrun.app import show, visit
from hierrun.app.reading import read_with_choices
from hierrun.app.served import served
from hierrun.app.shelf import Shelf
from hierrun.app.training import FILE_NAME, Trained, Trainer
from hierrun.app.uploads import Upload
from hierrun.bundle.summary import solver_table, wait_sentence
from hierrun.files.report import listed
from hierrun.history import Reading
from hierrun.jobs.selection import admissible
from hierrun.jobs.solvers import Solvers
from hierrun.jobs.table import has_finished
from hierrun.plots.backtest_report import score_sections

_LOOK_EVERY_S = 0.3


def render() -> None:
    st.title("Train", anchor=False)
    st.write("Teach hierrun your cluster. Your files and your model reach no other visitor.")
    files = Shelf.of("train").offer(
        "Accounting logs of PBS, Slurm, LSF or Grid Engine, or a table of past jobs"
    )
    trainer, removals = visit.trainer(), []
    with st.container(), show.refusals():
        if files:
            removals = _offer(files, trainer)
    with st.container(), show.refusals():
        _follow(trainer)
    if trainer.trained:
        _result(trainer.trained, removals)


def _offer(files: list[Upload], trainer: Trainer) -> list[str]:
    """Say what was read and offer to train on it. Returns the warnings that it showed."""
    site = served().files.options
    reading, key = read_with_choices("train", files, site)
    contents, removals = visit.remembered("history", key, lambda: _summary(reading, site.solvers))
    st.subheader("What was read", anchor=False)
    st.write("  \n".join(show.as_text(line.strip()) for line in contents))
    show.warnings(removals)
    if not removals:
        st.caption("Nothing was removed.")
    button = st.empty()
    if not trainer.is_busy and button.button("Train a model", type="primary"):
        button.empty()
        trainer.start(reading.jobs, site.solvers, [file.name for file in files])
    return removals


def _summary(reading: Reading, solvers: Solvers) -> tuple[list[str], list[str]]:
    """What the history holds, and what will not be learnt from."""
    kept, removals = admissible(reading.jobs, solvers)
    if idle := int((~has_finished(kept) | (kept["runtime_s"] <= 0)).sum()):
        removals.append(f"No runtime to learn from in {display.counted(idle, 'job')}.")
    in_the_table = reading.mapping()
    contents = [line for line in reading.contents() if line.strip() not in in_the_table]
    return contents, [*reading.warnings(), *removals]


def _follow(trainer: Trainer) -> None:
    """Show the training's progress until it ends, and then its refusal if it had one."""
    if (attempt := trainer.attempt) is None:
        return
    bar = st.empty()
    while wait([attempt], _LOOK_EVERY_S).not_done:
        bar.progress(trainer.done_share, "Learning and testing. Meanwhile, the other pages work.")
    bar.empty()
    trainer.attempt = None
    attempt.result()


def _result(trained: Trained, said: list[str]) -> None:
    contents = trained.model.contents
    jobs = display.counted(sum(contents.about.jobs_by_solver.values()), "finished job")
    show.warnings([warning for warning in trained.warnings if warning not in said])
    ready = f"Your model is ready, from {jobs} in {listed(trained.files)}."
    st.success(show.as_text(f"{ready} {wait_sentence(contents)}"))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button("Download the model", trained.bundle, FILE_NAME, type="primary")
        if visit.has_own_model():
            st.caption("The other pages use it.")
        else:
            st.button("Use it on the other pages", on_click=visit.use_own_model, args=(True,))
    st.caption(
        "It is gone when you close or reload this tab. To keep it, download it, and have the app "
        "started with it."
    )
    if scores := contents.about.scores:
        show.sections([next(score_sections(scores))])
    show.table(solver_table(contents))
