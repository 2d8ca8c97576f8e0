"""What the commands that ask a model have in common."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from hierrun import samples
from hierrun.cli import output
from hierrun.errors import InputError

if TYPE_CHECKING:
    from hierrun.answers.clock import Clock
    from hierrun.answers.wording import Answer
    from hierrun.bundle.model import SiteModel
    from hierrun.history import ReadOptions


def open_model(
    path: Path | None,
    history: Sequence[Path],
    options: "ReadOptions",
    queue: Path | None = None,
    at: datetime | None = None,
) -> "SiteModel":
    """The bundle, or the sample's model, with any fresh history and queue listing."""
    from hierrun.bundle.live import LiveModel, ModelFiles
    from hierrun.models.workers import Workers

    files = ModelFiles(path, history, queue, options, at)
    if path:
        return LiveModel(files, Workers(warn=output.warn)).model
    output.warn(samples.notice())
    with output.working("Training on the sample", None) as workers:
        return LiveModel(files, workers).model


def clock(time_text: str | None, timezone: str | None) -> "Clock":
    """Times are shown in the zone given, or else in that of `--time`, or else in the local one."""
    from hierrun.answers.clock import Clock
    from hierrun.files.values import find_zone

    zone = find_zone(timezone) if timezone else None
    if time_text and not zone:
        with suppress(ValueError):
            zone = datetime.fromisoformat(time_text).tzinfo or UTC
    return Clock(_moment(time_text, timezone), zone)


def _moment(text: str | None, timezone: str | None) -> datetime | None:
    from hierrun.files.values import parse_time

    try:
        return None if text is None else parse_time(text, timezone)
    except ValueError as error:
        raise InputError(f"--time cannot be {text!r}. Write it as 2025-03-25T14:30.") from error


def show_answer(answer: "Answer", clock: "Clock | None" = None, *, stderr: bool = False) -> None:
    from rich.text import Text

    terminal = output.console(stderr=stderr)
    terminal.print(Text(answer.headline(), style="bold"), soft_wrap=True)
    terminal.print(" ".join(answer.details(clock)), soft_wrap=True)
    if notes := answer.fields["notes"]:
        terminal.print(Text(notes, style="yellow"), soft_wrap=True)
