"""From the JSON of a request to the JSON of its answer. A path in a request is only ever text."""

import json
import math
from typing import Any

from hierrun.answers.wording import Answer
from hierrun.bundle.model import SiteModel
from hierrun.describe import typed_job
from hierrun.errors import InputError
from hierrun.jobs.recognise import solver_in, solver_named, solver_of_deck
from hierrun.jobs.solvers import Solvers
from hierrun.jobs.table import STATES
from hierrun.predictor.runtime import DEFAULT_RISK, RISK_RANGE
from hierrun.server.limits import MAX_JOBS, MAX_NAME_CHARACTERS, MAX_TEXT_CHARACTERS

Fields = dict[str, Any]
Place = tuple[str | int, ...]


class Refusal(Exception):
    """A request that gets no answer. `place` leads to the fault, as in FastAPI's own errors."""

    def __init__(self, message: str, place: Place = ("body",), status: int = 422) -> None:
        super().__init__(message)
        self.place, self.status = place, status


def parse_risk(text: str | None) -> float:
    try:
        risk = DEFAULT_RISK if text is None else float(text)
    except ValueError:
        risk = math.nan
    if not RISK_RANGE[0] <= risk <= RISK_RANGE[1]:
        raise Refusal(f"risk must be from {RISK_RANGE[0]} to {RISK_RANGE[1]}.", ("query", "risk"))
    return risk


def parse_body(body: bytes) -> Fields | list[Any]:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The body is not JSON: {error}.") from None
    if not isinstance(document, dict | list):
        raise Refusal("Send one job as a JSON object, or a list of them.")
    if isinstance(document, list) and len(document) > MAX_JOBS:
        raise Refusal(f"A request may hold {MAX_JOBS:,} jobs. Send several.", status=413)
    return document


def checked_job(job: Any, model: SiteModel, place: Place = ("body",)) -> Fields:
    """The job with typed values and its solver, or a refusal that names the field."""
    if not isinstance(job, dict):
        raise Refusal("A job is a JSON object.", place)
    for name, value in job.items():
        if fault := _fault(name, value, model):
            name = name[:MAX_NAME_CHARACTERS]
            raise Refusal(f"{name} {fault}.", (*place, name))
    job = job | {"solver": _solver(job, model.solvers)}
    try:
        return typed_job(job, model.solvers)
    except InputError:
        _refuse_culprit(job, place, model.solvers)
        raise


def answer_list(model: SiteModel, document: list[Any], risk: float) -> list[Fields]:
    jobs = [checked_job(job, model, ("body", n)) for n, job in enumerate(document)]
    return answers(model, jobs, risk) if jobs else []


def answers(model: SiteModel, jobs: list[Fields], risk: float) -> list[Fields]:
    """For jobs that have been checked."""
    columns = model.answer(model.facts_of(jobs), user=None, at=None, risk=risk)
    return [_worded(job, Answer.of(columns, row)) for row, job in enumerate(jobs)]


def _fault(name: str, value: Any, model: SiteModel) -> str | None:
    """What JSON can say, but a form or a command line could not."""
    if len(name) > MAX_NAME_CHARACTERS:
        return "is no field"
    if isinstance(value, dict | list):
        return "must be one number or text"
    if isinstance(value, float) and not math.isfinite(value):
        return "must be finite; null is unknown"
    if isinstance(value, str) and len(value) > MAX_TEXT_CHARACTERS:
        return f"may have {MAX_TEXT_CHARACTERS:,} characters at most"
    if isinstance(value, bool) and name != "censored":
        parameter = model.parameters.get(name)
        return None if parameter and parameter.type == "flag" else "cannot be true or false"
    if name == "state" and value not in (*STATES, None, ""):
        return f"must be one of {', '.join(STATES)}"
    return None


def _solver(job: Fields, solvers: Solvers) -> str | None:
    """By the rules that named the solvers in the history."""
    if named := str(job.get("solver") or "").strip():
        return solver_named(named, solvers)
    for field in ("application", "command", "name"):
        if job.get(field) and (found := solver_in(field, str(job[field]), solvers)):
            return found
    return solver_of_deck(str(job["deck"]), solvers) if job.get("deck") else None


def _refuse_culprit(job: Fields, place: Place, solvers: Solvers) -> None:
    for name, value in job.items():
        try:
            typed_job({"solver": job["solver"], name: value}, solvers)
        except InputError as error:
            raise Refusal(str(error), (*place, name)) from None


def _worded(job: Fields, answer: Answer) -> Fields:
    return {
        "job_id": job.get("job_id"),
        "solver": job.get("solver"),
        **answer.fields,
        "summary": None if answer.fields["error"] else answer.headline(),
    }
