"""The API as OpenAPI describes it. A job's fields depend on the model's solver configs."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from hierrun.answers.answer import Answer
from hierrun.bundle.model import SiteModel
from hierrun.jobs.config import Parameter
from hierrun.jobs.table import COLUMNS, FLAG, NUMBER, SHORT_NAMES, STATES, TEXT, TIME
from hierrun.predictor.runtime import DEFAULT_RISK, RISK_RANGE
from hierrun.server.limits import MAX_JOBS, MAX_TEXT_CHARACTERS

Schema = dict[str, Any]

_EXAMPLE = {"solver": "nastran", "user": "ada", "cpus": 16, "walltime": "4h", "dofs": 500_000}
_TEXT: Schema = {"type": ["string", "null"], "maxLength": MAX_TEXT_CHARACTERS}
_COLUMNS: dict[str, Schema] = {
    TEXT: _TEXT,
    NUMBER: {"type": ["number", "string", "null"], "minimum": 0},
    TIME: {"type": ["string", "null"], "format": "date-time"},
    FLAG: {"type": ["boolean", "null"]},
}


class _Reply(BaseModel, extra="allow"):
    job_id: str | None
    solver: str | None = Field(description="As given, or as recognised.")
    error: str | None = Field(description="Why this job has no estimate.")
    summary: str | None = Field(description="The answer in a sentence or two.")


# A job with an `error` has null for each field of the answer.
_ANSWER: Schema = {
    name: (field.annotation | None, field)  # type: ignore[operator]
    for name, field in Answer.model_fields.items()
    if not field.exclude
}
_CLASSES = "`p_class_0`, `p_class_1` and so on give the probability of each class."
Prediction = create_model("Prediction", __base__=_Reply, __doc__=_CLASSES, **_ANSWER)


class Health(BaseModel):
    status: Literal["ok"]
    loaded_time: datetime = Field(description="When a file was last taken in.")
    stale: list[str] = Field(description="Inputs whose latest files were refused.")


class Fault(BaseModel):
    loc: list[str | int] = Field(description='Where, such as `["body", 3, "cpus"]`.')
    msg: str


class Refused(BaseModel):
    detail: list[Fault]


def predict_request(model: SiteModel) -> Schema:
    """The query and the body that POST /v1/predict takes."""
    fields = {name: _COLUMNS[kind] for name, kind in COLUMNS.items()}
    for name, parameter in model.parameters.items():
        fields[name] = fields.get(name, _parameter(parameter)) | {"description": parameter.help}
    fields |= {short: fields[name] for short, name in SHORT_NAMES.items()}
    fields["state"] = {"enum": [*STATES, None]}
    job = {
        "title": "Job",
        "description": "Every field is optional. Seconds and bytes may be text: `2h 30m`, `16GB`.",
        "type": "object",
        "properties": fields,
        "additionalProperties": False,
    }
    body = {"anyOf": [job, {"type": "array", "items": job, "maxItems": MAX_JOBS}]}
    low, high = RISK_RANGE
    risk = {
        "name": "risk",
        "in": "query",
        "description": "The share of jobs for which the advised request may be too small.",
        "schema": {"type": "number", "minimum": low, "maximum": high, "default": DEFAULT_RISK},
    }
    content = {"application/json": {"schema": body, "example": _EXAMPLE}}
    return {"parameters": [risk], "requestBody": {"required": True, "content": content}}


def _parameter(parameter: Parameter) -> Schema:
    if not parameter.is_numeric:
        return _COLUMNS[FLAG if parameter.type == "flag" else TEXT]
    bounds = {"minimum": parameter.min, "maximum": parameter.max}
    return {"type": ["number", "null"]} | {k: v for k, v in bounds.items() if v is not None}
