"""What the commands that ask a model have in common."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from hierrun import samples
from hierrun.cli import output
from hierrun.cli.reading import read_jobs
from hierrun.errors import InputError

if TYPE_CHECKING:
    from hierrun.bundle.clock import Clock
    from hierrun.bundle.model import SiteModel
    from hierrun.bundle.wording import Answer
    from hierrun.readers import ReadOptions


def open_model(path: Path | None, history: Sequence[Path], options: "ReadOptions") -> "SiteModel":
    """The bundle, or the sample's model, with any fresh history."""
    from dataclasses import replace

    from hierrun.bundle.model import SiteModel
    from hierrun.bundle.sample import sample_model

    if path is None and history:
        raise InputError(
            "--history adds recent jobs to a model, but there is no --model. "
            "Make one first: hierrun train HISTORY --out MODEL"
        )
    if path is None:
        output.warn(samples.notice())
        with output.working("Training on the sample", None) as workers:
            return sample_model(workers)
    model = SiteModel.load(path)
    if history:
        return model.with_history(read_jobs(history, replace(options, solvers=model.solvers)))
    return model


def with_queue(
    model: "SiteModel", path: Path, at: datetime | None, options: "ReadOptions"
) -> "SiteModel":
    from dataclasses import replace

    jobs = read_jobs([path], replace(options, solvers=model.solvers))
    try:
        return model.with_listing(jobs, None, written(path, at))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def written(path: Path, at: datetime | None) -> datetime:
    """When a listing was saved. One that is given for an earlier `--time` is taken as of then."""
    now = datetime.now(UTC)
    saved = datetime.fromtimestamp(path.stat().st_mtime, UTC) if path.is_file() else now
    return min(saved, at or now)


def clock(time_text: str | None, timezone: str | None) -> "Clock":
    """Times are shown in the zone given, or else in that of `--time`, or else in the local one."""
    from hierrun.bundle.clock import Clock
    from hierrun.readers.values import find_zone

    zone = find_zone(timezone) if timezone else None
    if time_text and not zone:
        with suppress(ValueError):
            zone = datetime.fromisoformat(time_text).tzinfo or UTC
    return Clock(moment(time_text, timezone), zone)


def moment(text: str | None, timezone: str | None) -> datetime | None:
    from hierrun.readers.values import parse_time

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
