"""A running job: upload its log, and see whether it will finish before its limit."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import streamlit as st

from hierrun.app import fields, show, visit
from hierrun.app.shelf import Shelf
from hierrun.app.uploads import Upload, saved
from hierrun.errors import InputError
from hierrun.jobs.config import Parameter
from hierrun.plots.progress import progress_figure
from hierrun.progress import wording
from hierrun.progress.outlook import Job, Outlook, outlook_of
from hierrun.progress.run_log import RunLog, open_log

_QUESTIONS = {
    "limit_s": ("Walltime limit", "such as 8h"),
    "elapsed_s": ("Has run for", "as the log says"),
    "end": ("Simulated time at the end", "as the log says"),
}


class _LoneLog(RunLog):
    """A log with nothing beside it. Decks there would be read without being held to the upload."""

    @property
    def path(self) -> Path:
        return self.excerpts.path / self.excerpts.path.name


def render() -> None:
    st.title("A running job", anchor=False)
    st.write("See how far it is, and whether it will finish before its limit.")
    files = Shelf.of("running").offer("The solver's log, such as job.sta or messag", many=False)
    if not files:
        return
    [log] = files
    clock = visit.clock()
    now = visit.remembered("log's time", log.file_id, clock.at.timestamp if clock.at else time.time)
    typed = _questions(log.name)
    outlook = visit.remembered("outlook", (log.file_id, typed), lambda: _look(log, typed, now))
    tell = partial(replace(clock, at=datetime.fromtimestamp(now, UTC)).after, step_s=60)
    say = st.error if outlook.will_be_killed or outlook.state == "failed" else st.info
    say(show.as_text(wording.headline(outlook, tell)))
    show.warnings([*outlook.warnings, *wording.notes(outlook)])
    if figure := progress_figure(outlook):
        show.figure(figure)
    st.caption(
        "The log is taken to be fresh when you upload it. On the cluster, `hierrun watch` also "
        "reads the deck and the queue, and follows the job."
    )


def _questions(log: str) -> dict[str, float]:
    """Ask for what a log may not say. The answers hold for fresher copies of it too."""
    typed = {}
    for cell, (name, (label, example)) in zip(st.columns(3), _QUESTIONS.items(), strict=True):
        if text := cell.text_input(label, placeholder=example, **visit.kept(log, name)).strip():
            try:
                number = float(fields.parsed(name, text, Parameter(type="number", label=label)))
                if number <= 0:
                    raise InputError("Must be above 0.")
                typed[name] = number
            except InputError as fault:
                cell.error(show.as_text(str(fault)))
    return typed


def _look(upload: Upload, typed: dict[str, float], now: float) -> Outlook:
    with saved([upload]) as (path,):
        if (found := open_log(path)) is None:
            raise InputError(f"{upload.name} is no solver's log. Give the file that it writes.")
        log = _LoneLog(found.solver, found.excerpts, found.log_set)
        job = Job(end_time=typed.get("end"), zone=visit.clock().zone)
        if elapsed_s := typed.get("elapsed_s") or outlook_of(log, job, now).elapsed_s:
            limit = {"requested_walltime_s": typed.get("limit_s")}
            job = replace(job, started=now - elapsed_s, listed=limit)
        return outlook_of(log, job, now)
