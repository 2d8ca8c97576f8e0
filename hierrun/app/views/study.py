"""Plan a study: upload its decks, its array script or a table, and see when it is all done."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import streamlit as st

from hierrun.app import show, uploads, visit
from hierrun.app.served import served
from hierrun.app.shelf import Shelf
from hierrun.errors import InputError
from hierrun.files.folders import files_in
from hierrun.files.report import listed
from hierrun.jobs.solvers import Solvers
from hierrun.schedulers.scripts import is_script, read_script
from hierrun.study import wording
from hierrun.study.plan import plan_study
from hierrun.study.variants import Study, read_study

_QUESTIONS = {
    "cpus": ("Cores for each job", "as the files say"),
    "at_once": ("Most jobs at once", "no limit"),
    "tokens": ("Licence tokens to share", "no limit"),
}
_MOST_TYPED = 10**6


def render() -> None:
    st.title("Plan a study", anchor=False)
    st.write("See when a whole set of variants will be done, and what it costs.")
    files = Shelf.of("study").offer(
        "A zip of decks, an array script with its decks, or a table of variants", namesakes=False
    )
    if not files:
        return
    cpus, at_once, tokens = (
        cell.number_input(
            label, 1, _MOST_TYPED, None, placeholder=hint, **visit.kept("study", name)
        )
        for cell, (name, (label, hint)) in zip(st.columns(3), _QUESTIONS.items(), strict=True)
    )
    model, clock = visit.model(), visit.clock()
    key = uploads.identities(files), cpus, model.contents.about
    with st.spinner("Planning"):
        study = visit.remembered("variants", key, lambda: _read(files, model.solvers, cpus))
        plan = plan_study(
            model, study, at_once=at_once, tokens=tokens, user=served().user, at=clock.at
        )
    st.subheader(show.as_text(wording.headline(plan)), anchor=False)
    details = map(show.for_visitors, wording.details(plan, clock))
    st.write("  \n".join(map(show.as_text, details)))
    show.warnings([*wording.left_out(plan), *plan.notes, *study.warnings])
    if plan.cores:
        show.table(wording.cores_table(plan.cores))
        st.write(show.as_text(" ".join(wording.cores_advice(plan.cores))))


def _read(files: Sequence[uploads.Upload], solvers: Solvers, cpus: int | None) -> Study:
    with uploads.unpacked(files) as folder:
        options = replace(served().files.options, confined_to=folder)
        values = {"cpus": cpus} if cpus else {}
        return read_study([_start(folder, solvers)], solvers, values, options)


def _start(folder: Path, solvers: Solvers) -> Path:
    """What names the variants: an array script, the only file, or else the folder of decks."""
    paths = files_in(folder)
    arrays = [
        path
        for path in filter(is_script, paths)
        if read_script(path, solvers, submit_folder=path.parent, confined_to=folder).array
    ]
    if len(arrays) > 1:
        raise InputError(f"There are several arrays: {listed(p.name for p in arrays)}. Give one.")
    return arrays[0] if arrays else paths[0] if len(paths) == 1 else folder
