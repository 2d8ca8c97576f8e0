"""`hierrun watch`: whether running jobs will finish in time, by their solvers' own logs."""

import functools
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hierrun import display
from hierrun.cli import options, output
from hierrun.cli.asking import Asking, asking_options, open_model
from hierrun.errors import InputError

if TYPE_CHECKING:
    from rich.text import Text

    from hierrun.answers.clock import Clock
    from hierrun.bundle.model import SiteModel
    from hierrun.progress.outlook import Job, Outlook
    from hierrun.progress.watch import Watch

_WILL_BE_KILLED = 3
_FOLLOW_EVERY_S = 5


@click.command("watch", cls=options.ManyHistories)
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    type=options.EXISTING_PATH,
    metavar="LOG_OR_FOLDER_OR_LISTING...",
)
@click.option(
    "--end-time",
    type=options.Finite(0, min_open=True),
    metavar="SIMULATED",
    help="The simulated time at which the run ends.  [default: the deck's]",
)
@click.option("--started", metavar="WHEN", help="When the run began, if its log has no clock.")
@click.option("--follow", is_flag=True, help="Keep the answer up to date until the runs end.")
@click.option("--check", is_flag=True, help="Exit with status 3 if a job will be killed.")
@options.as_json
@asking_options
def command(
    paths: tuple[Path, ...],
    end_time: float | None,
    started: str | None,
    follow: bool,
    check: bool,
    as_json: bool,
    asking: Asking,
) -> None:
    """Say how far running jobs are, and whether they will finish in time.

    Give a solver's log, a run's folder, or a queue listing such as scontrol show job or qstat -f
    writes. Only a listing tells a job's limit. No model is needed.
    """
    from hierrun.progress.outlook import Job
    from hierrun.progress.watch import watches_of

    job = Job(_start(started, asking), end_time, asking.clock.zone)
    model = open_model(asking.files) if asking.files.bundle else None
    watches = [
        watch
        for path in paths
        for watch in watches_of(path, job) or _listed(path, job, asking, model)
    ]
    if check and watches and not any(watch.job.listed for watch in watches):
        raise InputError("--check needs a queue listing, since a log does not tell the limit.")
    with _view(asking.clock, as_json=as_json, follow=follow) as show:
        for outlooks in _looks(watches, asking, model):
            show(outlooks)
            if check and any(outlook.will_be_killed for outlook in outlooks):
                sys.exit(_WILL_BE_KILLED)
            if not follow or all(outlook.is_over for outlook in outlooks):
                break


def _start(text: str | None, asking: Asking) -> float | None:
    if text is None:
        return None
    try:
        start = datetime.fromisoformat(text)
        started = start.replace(tzinfo=start.tzinfo or asking.clock.zone).timestamp()
    except (ValueError, OverflowError):
        raise InputError(f"--started cannot be {text!r}. Write it as 2025-03-25T14:30.") from None
    if started > _now(asking.clock):
        raise InputError(f"--started cannot be {text!r}, which is still to come.")
    return started


def _listed(path: Path, given: "Job", asking: Asking, model: "SiteModel | None") -> list["Watch"]:
    """A watch on each running job of a listing."""
    from hierrun.bundle.live import saved_at
    from hierrun.files.source import Unreadable
    from hierrun.history import read_history
    from hierrun.progress.listing import listed_watches, scheduler_of

    try:
        reading = read_history([path], asking.files.options)
    except Unreadable as fault:
        raise InputError(
            f"{path} is no solver's log, and no queue listing. Give a run's log or folder, or what "
            f"scontrol show job or qstat -f prints.\nAs a listing: {fault}"
        ) from fault
    for warning in reading.warnings():
        output.warn(warning)
    jobs = reading.jobs[reading.jobs["state"] == "running"]
    if len(jobs) < len(reading.jobs) or jobs.empty:
        output.warn(
            f"{path}: {len(jobs):,} of {display.counted(len(reading.jobs), 'job')} running."
        )
    if model:
        from hierrun.answers.scoring import with_decks

        jobs, _ = with_decks(jobs, model.solvers)
    saved, scheduler = saved_at(path, asking.clock.at), scheduler_of(reading.report.formats)
    watches = listed_watches(jobs, saved, scheduler, given.zone).values()
    return [replace(each, job=replace(each.job, end_time=given.end_time)) for each in watches]


def _looks(
    watches: Sequence["Watch"], asking: Asking, model: "SiteModel | None"
) -> Iterator[list["Outlook"]]:
    """The runs as they stand, again and again."""
    priors = None
    if model and watches:
        from hierrun.progress.prior import Priors

        priors = Priors(model, watches, asking.user)
    while True:
        now = _now(asking.clock)
        outlooks = [watch.look(now) for watch in watches]
        yield priors.weigh_in(outlooks) if priors else outlooks
        time.sleep(_FOLLOW_EVERY_S)


def _now(clock: "Clock") -> float:
    return (clock.at or datetime.now(UTC)).timestamp()


@contextmanager
def _view(
    clock: "Clock", *, as_json: bool, follow: bool
) -> Iterator[Callable[[list["Outlook"]], None]]:
    """Yield a function that shows an answer: in place on a terminal, or else when it changes."""
    from rich.live import Live

    from hierrun.progress.wording import fields

    terminal = output.console()
    if as_json:
        yield lambda all_: output.print_json({"jobs": list(map(fields, all_))}, one_line=follow)
    elif follow and terminal.is_terminal:
        with Live(console=terminal, auto_refresh=False) as live:
            yield lambda outlooks: live.update(_text(outlooks, clock), refresh=True)
    else:
        shown = ""

        def show(outlooks: list["Outlook"]) -> None:
            nonlocal shown
            if (text := _text(outlooks, clock)).plain != shown:
                terminal.print(text, soft_wrap=True)
                shown = text.plain

        yield show


def _text(outlooks: Sequence["Outlook"], clock: "Clock") -> "Text":
    from rich.text import Text

    from hierrun.progress import wording

    paragraphs = []
    for outlook in outlooks:
        tell = functools.partial(
            replace(clock, at=datetime.fromtimestamp(outlook.now, UTC)).after, step_s=60
        )
        extend = wording.extend_command(outlook)
        lines = [
            (wording.title(outlook), ""),
            (wording.headline(outlook, tell), "bold red" if outlook.will_be_killed else "bold"),
            *((warning, "yellow") for warning in outlook.warnings),
            (f"To extend it, an operator runs: {extend}" if extend else "", ""),
            (" ".join(wording.notes(outlook)), "dim"),
        ]
        texts = (Text(display.printable(line), style=style) for line, style in lines if line)
        paragraphs.append(Text("\n").join(texts))
    return Text("\n\n").join(paragraphs)
