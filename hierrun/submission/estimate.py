"""Describe a submission and estimate it. Whatever goes wrong here, the job must still go in."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hierrun.errors import InputError
from hierrun.submission import client, limits
from hierrun.submission.handover import Submission

if TYPE_CHECKING:
    from hierrun.answers.answer import Answer
    from hierrun.bundle.model import SiteModel
    from hierrun.describe import Description

Fields = dict[str, Any]

_NOBODY_TO_ASK = "give --server or --model, or set HIERRUN_SERVER or HIERRUN_MODEL."


@dataclass(frozen=True)
class Sources:
    """Whom to ask: the server first, and then the bundle."""

    server: str | None
    token_file: Path | None
    open_model: Callable[[], "SiteModel"] | None
    risk: float


@dataclass
class Estimate:
    """As much as could be found out. `prediction` is the answer's JSON, for the record."""

    job: Fields
    answer: "Answer | None" = None
    prediction: Fields | None = None
    warnings: list[str] = field(default_factory=list)


class _OutOfTime(BaseException):
    """The deadline has passed. Not an Exception, which a reader would blame on its file."""


def estimate(
    submission: Submission, deck: Path | None, user: str | None, sources: Sources
) -> Estimate:
    found = Estimate({"user": user} if user else {})
    try:
        with _deadline(limits.ESTIMATE_TIMEOUT_S), _only_warning(found):
            described = _described(submission, deck)
            found.job |= described.job
            found.warnings += described.warnings
            if sources.server:
                with _only_warning(found):
                    _ask_server(found, sources.server, sources)
            elif not sources.open_model:
                raise InputError(_NOBODY_TO_ASK)
            if sources.open_model and not found.answer:
                _ask_model(found, sources.open_model(), sources.risk)
    except _OutOfTime:
        found.warnings.append(f"No estimate: it took over {limits.ESTIMATE_TIMEOUT_S} s.")
    return found


def _described(submission: Submission, deck: Path | None) -> "Description":
    from hierrun.describe import JobFiles, describe_job
    from hierrun.jobs.solvers import load_solvers

    if not submission.script.is_file():
        raise InputError(f"{submission.script} is a pipe, which only the scheduler may read.")
    scheduler, options = submission.scheduler.name, submission.effective_options
    files = JobFiles(submission.script, deck, lenient=True, scheduler=scheduler, options=options)
    return describe_job(load_solvers(), {}, files)


def _ask_server(found: Estimate, server: str, sources: Sources) -> None:
    from hierrun.answers.answer import Answer

    reply = client.ask(server, found.job, limits.SERVER_TIMEOUT_S, sources.token_file, sources.risk)
    try:
        found.answer, found.prediction = Answer.from_json(reply), reply
    except ValueError:
        raise InputError("the answer is incomplete.") from None


def _ask_model(found: Estimate, model: "SiteModel", risk: float) -> None:
    from hierrun.answers.answer import Answer
    from hierrun.describe import declared

    facts = model.facts_of([declared(found.job, model.solvers)])
    found.answer = Answer.of(model.answer(facts, user=None, at=None, risk=risk))
    found.prediction = found.answer.to_json()


@contextmanager
def _only_warning(found: Estimate) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Even a bug of ours is no reason to lose a job.
        found.warnings.append(f"No estimate: {str(error) or type(error).__name__}")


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
