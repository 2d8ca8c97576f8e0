"""What the commands that ask a model have in common."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from hierrun import display, samples
from hierrun.cli import options, output
from hierrun.cli.reading import reading_options
from hierrun.errors import InputError
from hierrun.jobs.login import login_name

if TYPE_CHECKING:
    from hierrun.answers.answer import Answer
    from hierrun.answers.clock import Clock
    from hierrun.bundle.files import ModelFiles
    from hierrun.bundle.model import SiteModel

_WARNINGS_SHOWN = 5


@dataclass(frozen=True)
class Asking:
    """Which model is asked, by whom and when."""

    files: "ModelFiles"
    user: str | None
    clock: "Clock"


def asking_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command's function, which gets them and any --queue as one `asking`."""

    @options.model
    @options.fresh_history
    @options.user
    @options.time
    @reading_options
    @functools.wraps(command)
    def with_asking(**given: Any) -> None:
        from hierrun.bundle.files import ModelFiles

        reading = given.pop("read_options")
        clock = _clock(given.pop("time_text"), reading.timezone)
        paths = given.pop("model_path"), given.pop("history"), given.pop("queue", None)
        files = ModelFiles(*paths, reading, clock.at)
        command(asking=Asking(files, given.pop("user") or login_name(), clock), **given)

    return with_asking


def _settings(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    values = {}
    for setting in given:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: write it as KEY=VALUE, such as cpus=16.")
        values[key.strip().lower()] = value.strip()
    return values


settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_settings,
    metavar="KEY=VALUE",
    help="A field or parameter, such as cpus=16, walltime=2h or dofs=5e5. It overrides the files.",
)


def warn_of_decks(warnings: Sequence[str]) -> None:
    """Show the first few warnings, since many decks may each give the same."""
    for warning in warnings[:_WARNINGS_SHOWN]:
        output.warn(display.printable(warning))
    if len(warnings) > _WARNINGS_SHOWN:
        output.warn(f"... and {len(warnings) - _WARNINGS_SHOWN:,} more warnings about decks.")


def open_model(files: "ModelFiles") -> "SiteModel":
    """The bundle, or the sample's model, with any fresh history and queue listing."""
    from hierrun.bundle.live import LiveModel
    from hierrun.models.workers import Workers

    if files.bundle:
        return LiveModel(files, Workers(warn=output.warn)).model
    output.warn(samples.notice())
    with output.working("Training on the sample", None) as workers:
        return LiveModel(files, workers).model


def answer_text(answer: "Answer", clock: "Clock", *, is_styled: bool) -> str:
    """The answer's lines. Styled, the headline is bold and the notes are yellow."""
    from hierrun.answers import sentences

    lines = [
        display.printable(line)  # It may come from a server.
        for line in (
            answer.headline(),
            f"{sentences.details(answer)} {sentences.schedule(answer, clock)}".strip(),
            sentences.basis(answer),
            " ".join(answer.notes),
        )
    ]
    if is_styled:
        lines[0] = click.style(lines[0], bold=True)
        lines[-1] = lines[-1] and click.style(lines[-1], fg="yellow")
    return "\n".join(filter(None, lines))


def _clock(time_text: str | None, timezone: str | None) -> "Clock":
    """The clock of `--time`: in the zone given, or else in the time's own, or else local."""
    from hierrun.answers.clock import Clock
    from hierrun.files.values import find_zone, parse_time

    zone = find_zone(timezone) if timezone else None
    if time_text is None:
        return Clock(None, zone)
    with suppress(ValueError):
        zone = zone or datetime.fromisoformat(time_text).tzinfo or UTC
    try:
        return Clock(parse_time(time_text, timezone), zone)
    except ValueError:
        raise InputError(f"--time cannot be {time_text!r}. Write it as 2025-03-25T14:30.") from None
