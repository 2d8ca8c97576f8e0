"""One job's answer, from which its JSON, its schema and its sentences all come."""

import functools
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer

from hierrun import display
from hierrun.answers import sentences
from hierrun.errors import InputError
from hierrun.jobs.table import LIVE_STATES

_Basis = Literal["deck", "request_and_recent_jobs", "recent_jobs", "request", "history"]
_class_names = functools.lru_cache(display.class_names)
# In JSON these are one text, or null.
_Sentences = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda notes: (notes,) if isinstance(notes, str) else notes or ()),
    PlainSerializer(lambda notes: " ".join(notes) or None, str | None),
]


class Answer(BaseModel, frozen=True):
    """What a model says of one job. None is unknown; a model without waits leaves them unset."""

    predicted_class: int = Field(description="0 is the shortest.")
    class_name: str
    edges_s: str = Field(description="The edges between the classes, joined by commas.")
    # In JSON: p_class_0, p_class_1 and so on.
    p_class: tuple[float, ...] = Field(exclude=True, min_length=1)
    predicted_runtime_s: float = Field(description="The time for which the machine is held.")
    runtime_low_s: float = Field(description="The lower end of a 90% interval.")
    runtime_high_s: float = Field(description="The upper end of a 90% interval.")
    time_to_finish_s: float = Field(description="What the work needs if no limit stops it.")
    time_to_finish_low_s: float = Field(description="The lower end of its 90% interval.")
    time_to_finish_high_s: float = Field(description="The upper end of its 90% interval.")
    recommended_walltime_s: float | None
    soft_walltime_s: float | None = Field(None, description="For the scheduler. It never kills.")
    recommended_memory_bytes: float | None
    recommended_disk_bytes: float | None = Field(None, description="Scratch space.")
    p_hit_limit: float | None = Field(description="The chance of hitting the requested walltime.")
    p_hit_advised_limit: float | None = Field(description="The same, for the advised walltime.")
    predicted_wait_s: float | None = Field(None, description="If the history records waits.")
    wait_low_s: float | None = None
    wait_high_s: float | None = None
    predicted_total_s: float | None = Field(None, description="The wait plus the runtime.")
    total_low_s: float | None = None
    total_high_s: float | None = None
    results_by_s: float | None = Field(
        None, description="The wait plus the time to finish. Null if a limit will probably stop it."
    )
    results_by_high_s: float | None = Field(
        None, description="The same, for 19 in 20 of the runs that finish."
    )
    limit_outlook: Literal["finishes", "killed", "restarts"] | None = Field(
        description="What will probably happen within its limit. Null if none is enforced."
    )
    basis: _Basis | None = Field(description="What the estimate rests on, above all.")
    remaining_s: float | None = Field(description="For a running job.")
    model: str = Field(description="The solver whose model answered, or `pooled`.")
    sample: bool = Field(description="Whether the model is only a demonstration.")
    notes: _Sentences = Field(description="Reasons to trust the answer less.")

    # The rest is for the sentences alone. The classes of the time to finish:
    p_finish_class: tuple[float, ...] = Field((), exclude=True)
    # A server's own headline, since it knows those classes and does not send them.
    summary: str | None = Field(None, exclude=True)
    # Where the job stands, from `about`.
    limit_s: float | None = Field(None, exclude=True)
    elapsed_s: float | None = Field(None, exclude=True)
    has_ended: bool = Field(False, exclude=True)

    @classmethod
    def of(cls, columns: Mapping[str, Any], row: int = 0) -> Self:
        """A row of `SiteModel.answer`'s columns. One that has an `error` raises it."""
        if error := columns["error"][row]:
            raise InputError(error)
        return cls.from_json({name: _plain(values[row]) for name, values in columns.items()})

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """The reverse of `to_json`. Fields that are not an answer's are ignored."""
        chances: list[float] = []
        while (chance := fields.get(f"p_class_{len(chances)}")) is not None:
            chances.append(chance)
        stand_ins = {} if "time_to_finish_s" in fields else _for_an_older_server(fields)
        return cls.model_validate({**fields, **stand_ins, "p_class": chances})

    def to_json(self) -> dict[str, Any]:
        chances = {f"p_class_{k}": chance for k, chance in enumerate(self.p_class)}
        return self.model_dump(exclude_unset=True) | chances | {"error": None}

    def about(self, job: Mapping[str, Any], at: datetime | None = None) -> Self:
        """The same answer, knowing its typed job's limit, and whether that runs or has ended."""
        state, elapsed = job.get("state"), None
        if state == "running":
            now = at or datetime.now(UTC)
            since = (now - job["start_time"]).total_seconds() if "start_time" in job else -1
            elapsed = job.get("runtime_s", since if since >= 0 else None)
        standing = {
            "limit_s": job.get("requested_walltime_s"),
            "elapsed_s": elapsed,
            "has_ended": state is not None and state not in LIVE_STATES,
        }
        return self.model_copy(update=standing)

    @property
    def edges(self) -> list[float]:
        return [float(edge) for edge in self.edges_s.split(",") if edge]

    @property
    def probabilities(self) -> dict[str, float]:
        """The chance of each class of the time to finish, by its name."""
        chances = self.p_finish_class or self.p_class
        return dict(zip(_class_names(tuple(self.edges)), chances, strict=True))

    @property
    def knows_need(self) -> bool:
        """Whether the times are the work's. An older server gives a doomed job's time of death."""
        return self.basis is not None or self.limit_outlook != "killed"

    @property
    def walltime_to_ask_s(self) -> float | None:
        """The advised walltime. Where a version 1 bundle's is too short, the top of the range."""
        advised = self.recommended_walltime_s
        if advised is None or advised >= self.time_to_finish_s or self.limit_outlook == "restarts":
            return advised
        return 60 * math.ceil(self.time_to_finish_high_s / 60)

    def headline(self) -> str:
        """What will become of the job, and what to ask for."""
        return self.summary or sentences.headline(self)


def _for_an_older_server(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Stand-ins for the fields that the first release did not send."""
    chance = fields.get("p_hit_limit")
    outlook = None
    if isinstance(chance, int | float):
        outlook = "killed" if chance > 0.5 else "finishes"
    totals = {} if outlook == "killed" else fields
    return {
        "time_to_finish_s": fields.get("predicted_runtime_s"),
        "time_to_finish_low_s": fields.get("runtime_low_s"),
        "time_to_finish_high_s": fields.get("runtime_high_s"),
        "results_by_s": totals.get("predicted_total_s"),
        "results_by_high_s": totals.get("total_high_s"),
        "limit_outlook": outlook,
        "basis": None,
        "summary": None,
    }


def _plain(value: Any) -> Any:
    """A Python value, with None for NaN. NumPy's floats are Python's too, and slow to convert."""
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    return value.item() if hasattr(value, "item") else value
