"""From the JSON of a request to the JSON of its answer. A path in a request is only ever text."""

import json
import math
from typing import Any

import numpy as np

from hierrun.answers.answer import Answer
from hierrun.bundle.model import SiteModel
from hierrun.describe import FieldError, describe_job
from hierrun.features.facts import Facts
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
    try:
        return describe_job(model.solvers, job).job
    except FieldError as error:
        raise Refusal(str(error), (*place, error.field)) from None


def answer_list(model: SiteModel, document: list[Any], risk: float) -> list[Fields]:
    jobs = [checked_job(job, model, ("body", n)) for n, job in enumerate(document)]
    return answers(model, jobs, risk) if jobs else []


def answers(model: SiteModel, jobs: list[Fields], risk: float) -> list[Fields]:
    """The JSON of each checked job's answer."""
    columns = model.answer(Facts.of_records(jobs, model.parameters), user=None, at=None, risk=risk)
    return [_reply(job, columns, row) for row, job in enumerate(jobs)]


def rehearse(model: SiteModel) -> None:
    """Ask every part of the model, which proves it and builds the indexes that it will need."""
    jobs = [
        {"solver": solver, "user": user, "requested_walltime_s": request}
        for solver in (None, *model.solvers)
        for user in (None, "somebody")
        for request in (None, 86_400)
    ]
    answer_list(model, jobs, DEFAULT_RISK)
    # A solver's own models answer only for users whom the model knows, and it holds them as hashes.
    facts = model.facts_of(jobs)
    for user in model.contents.runtime.users[:1]:
        known = facts.having(user=np.full(len(facts), user))
        model.answer(known, user=None, at=None, risk=DEFAULT_RISK)


def _fault(name: str, value: Any, model: SiteModel) -> str | None:
    """Why a value is refused, if it is one that only JSON can spell."""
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
    return None


def _reply(job: Fields, columns: Fields, row: int) -> Fields:
    about = {"job_id": job.get("job_id"), "solver": job.get("solver")}
    if error := columns["error"][row]:
        sent = (name for name, field in Answer.model_fields.items() if not field.exclude)
        unknown = dict.fromkeys(name for name in sent if name in columns)
        return about | unknown | {"error": error, "summary": None}
    answer = Answer.of(columns, row).about(job)
    return about | answer.to_json() | {"summary": answer.headline()}
