"""Describe a submission and estimate it. Whatever goes wrong here, the job must still go in."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hierrun.errors import InputError
from hierrun.schedulers.submitting import Submission
from hierrun.submission import client, limits

if TYPE_CHECKING:
    from hierrun.bundle.model import SiteModel

Fields = dict[str, Any]


@dataclass(frozen=True)
class Sources:
    """Whom to ask: the server first, and then the bundle."""

    server: str | None
    token_file: Path | None
    open_model: Callable[[], "SiteModel"] | None
    risk: float


@dataclass
class Estimate:
    """As much as could be found out."""

    job: Fields
    prediction: Fields | None = None
    warnings: list[str] = field(default_factory=list)


class _OutOfTime(BaseException):
    """Not an Exception, so that no reader on the way mistakes it for a fault of its file."""


def estimate(
    submission: Submission, deck: Path | None, user: str | None, sources: Sources
) -> Estimate:
    found = Estimate({"user": user} if user else {})
    try:
        with _deadline(limits.ESTIMATE_TIMEOUT_S):
            _attempt(lambda: _describe_and_ask(found, submission, deck, sources), found)
    except _OutOfTime:
        found.warnings.append(f"No estimate: it took over {limits.ESTIMATE_TIMEOUT_S} s.")
    return found


def _describe_and_ask(
    found: Estimate, submission: Submission, deck: Path | None, sources: Sources
) -> None:
    job, warnings = _described(submission, deck)
    found.job |= job
    found.warnings += warnings
    if sources.server:
        found.prediction = _attempt(lambda: _from_server(found.job, sources), found)
    if sources.open_model and not found.prediction:
        found.prediction = _from_model(found.job, sources.open_model(), sources.risk)
    if not (sources.server or sources.open_model):
        raise InputError("give --server or --model, or set HIERRUN_SERVER or HIERRUN_MODEL.")


def _attempt(step: Callable[[], Fields | None], found: Estimate) -> Fields | None:
    try:
        return step()
    except Exception as error:  # Even a bug of ours is no reason to lose a job.
        found.warnings.append(f"No estimate: {str(error) or type(error).__name__}")
        return None


def _described(submission: Submission, deck: Path | None) -> tuple[Fields, list[str]]:
    from hierrun.describe import declared, named_deck
    from hierrun.jobs.solvers import load_solvers
    from hierrun.schedulers.scripts import read_script

    if not submission.script.is_file():
        raise InputError(f"{submission.script} is a pipe, which only the scheduler may read.")
    solvers = load_solvers()
    script = read_script(
        submission.script,
        solvers,
        submission.effective_options,
        scheduler=submission.scheduler.name,
        submit_folder=Path.cwd(),
    )
    job = script.fields | ({"deck": str(deck.absolute())} if deck else {})
    parameters, problems = named_deck(Path(job["deck"])) if "deck" in job else ({}, [])
    return declared(parameters | job, solvers), [*script.warnings, *problems]


def _from_server(job: Fields, sources: Sources) -> Fields:
    assert sources.server
    timeout_s = limits.SERVER_TIMEOUT_S
    return client.ask(sources.server, job, timeout_s, sources.token_file, sources.risk)


def _from_model(job: Fields, model: "SiteModel", risk: float) -> Fields:
    from hierrun.answers.wording import Answer
    from hierrun.describe import declared

    facts = model.facts_of([declared(job, model.solvers)])
    answer = Answer.of(model.answer(facts, user=None, at=None, risk=risk))
    if error := answer.fields["error"]:
        raise InputError(error)
    return dict(answer.fields)


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _OutOfTime

    previous = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
