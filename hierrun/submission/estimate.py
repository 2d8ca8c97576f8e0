"""Describe a submission and estimate it, in a child process that the job does not depend on."""

import io
import math
import os
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hierrun.errors import InputError
from hierrun.jobs.login import login_name
from hierrun.submission import limits
from hierrun.submission.apart import reason, run_apart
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
    """As much as could be found out. `prediction` is the answer's JSON, and `text` its wording."""

    job: Fields = field(default_factory=dict)
    prediction: Fields | None = None
    text: str = ""
    warnings: list[str] = field(default_factory=list)
    # The options that tell the scheduler the soft walltime, if it takes one from a user.
    options: list[str] = field(default_factory=list)


def estimate(
    submission: Submission, deck: Path | None, sources: Sources, show: Callable[["Answer"], None]
) -> Estimate:
    """What is known by the deadline. `show` writes an answer to standard error."""
    fields, fault = run_apart(
        lambda: map(asdict, _steps(submission, deck, sources, show)), limits.ESTIMATE_TIMEOUT_S
    )
    found = Estimate(**fields or {})
    if fault:
        lost = "The scheduler gets no soft walltime" if found.prediction else "No estimate"
        found.warnings.append(f"{lost}: {fault}")
    return found


def _steps(
    submission: Submission, deck: Path | None, sources: Sources, show: Callable[["Answer"], None]
) -> Iterator[Estimate]:
    """Yield the estimate each time that it grows, since any step may be the last."""
    # Each thread takes address space, which login nodes ration.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    user = login_name()
    yield (found := Estimate({"user": user} if user else {}))
    described = _described(submission, deck)
    found.job |= described.job
    found.warnings += described.warnings
    yield found
    if not sources.server and not sources.open_model:
        raise InputError(_NOBODY_TO_ASK)
    for ask in (_ask_server, _ask_model):
        try:
            with redirect_stderr(io.StringIO()) as text:
                if asked := ask(found.job, sources):
                    show(asked[0])
                    found.prediction, found.text = asked[1], text.getvalue()
        except Exception as error:
            found.warnings.append(f"No estimate: {reason(error)}")
        yield found
        if found.prediction:
            found.options = _soft_walltime_options(submission, found.job, found.prediction)
            yield found
            return


def _described(submission: Submission, deck: Path | None) -> "Description":
    from hierrun.describe import JobFiles, describe_job
    from hierrun.jobs.solvers import load_solvers

    script = submission.script
    if submission.content is None and not (script and script.is_file()):
        raise InputError(f"{script} is a pipe, which only the scheduler may read.")
    files = JobFiles(
        submission.name,
        deck,
        lenient=True,
        scheduler=submission.scheduler.name,
        options=submission.effective_options,
        content=submission.content,
        script_arguments=submission.script_arguments if script else (),
    )
    return describe_job(load_solvers(), {}, files)


def _ask_server(job: Fields, sources: Sources) -> "tuple[Answer, Fields] | None":
    from hierrun.submission.remote import Server

    if not sources.server:
        return None
    return Server(sources.server, sources.token_file).answer(job, sources.risk)


def _ask_model(job: Fields, sources: Sources) -> "tuple[Answer, Fields] | None":
    from hierrun.answers.answer import Answer
    from hierrun.describe import declared

    if not sources.open_model:
        return None
    model = sources.open_model()
    facts = model.facts_of([declared(job, model.solvers)])
    answer = Answer.of(model.answer(facts, user=None, at=None, risk=sources.risk))
    return answer, answer.to_json()


def _soft_walltime_options(submission: Submission, job: Fields, prediction: Fields) -> list[str]:
    options_for = submission.scheduler.submit.estimate_options
    seconds = prediction.get("soft_walltime_s")
    if not options_for or not seconds or prediction.get("sample"):
        return []
    minutes = math.ceil(seconds / 60)
    if minutes * 60 >= job.get("requested_walltime_s", math.inf):
        return []
    return options_for(minutes, submission.all_options())
