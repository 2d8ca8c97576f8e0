"""One job's answer. Its JSON, its schema and its sentences all come from here."""

import bisect
import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer

from hierrun import display
from hierrun.answers.clock import Clock
from hierrun.errors import InputError

DEMONSTRATION = "[demonstration]"

# A second class within this much probability of the first is named too.
_CLOSE = 0.15
# A walltime that is this likely to be hit is given as a floor.
_DOUBTFUL = 0.2
_AT_ONCE_S = 60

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
    predicted_runtime_s: float
    runtime_low_s: float = Field(description="The lower end of a 90% interval.")
    runtime_high_s: float = Field(description="The upper end of a 90% interval.")
    time_to_finish_s: float = Field(description="What the work needs if no limit stops it.")
    time_to_finish_low_s: float
    time_to_finish_high_s: float
    recommended_walltime_s: float | None
    recommended_memory_bytes: float | None
    p_hit_limit: float | None = Field(description="The chance of hitting the requested walltime.")
    p_hit_advised_limit: float | None = Field(description="The same, for the advised walltime.")
    predicted_wait_s: float | None = Field(None, description="If the history records waits.")
    wait_low_s: float | None = None
    wait_high_s: float | None = None
    predicted_total_s: float | None = Field(None, description="The wait plus the runtime.")
    total_low_s: float | None = None
    total_high_s: float | None = None
    results_by_s: float | None = Field(None, description="The wait plus the time to finish.")
    results_by_high_s: float | None = None
    limit_outlook: Literal["finishes", "killed", "restarts"] | None
    basis: Literal["deck", "request_and_recent_jobs", "recent_jobs", "request", "history"]
    p_finish_class: tuple[float, ...] = Field((), exclude=True)
    remaining_s: float | None = Field(description="For a running job.")
    model: str = Field(description="The solver whose model answered, or `pooled`.")
    sample: bool = Field(description="Whether the model is only a demonstration.")
    notes: _Sentences = Field(description="Reasons to trust the answer less.")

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
        return cls.model_validate({**fields, "p_class": chances})

    def to_json(self) -> dict[str, Any]:
        chances = {f"p_class_{k}": chance for k, chance in enumerate(self.p_class)}
        return self.model_dump(exclude_unset=True) | chances | {"error": None}

    @property
    def probabilities(self) -> dict[str, float]:
        """The chance of each class, by its name."""
        return dict(zip(display.class_names(self._edges()), self.p_class, strict=True))

    def headline(self) -> str:
        """`Most likely 8 to 16 min (78%). Ask for 25 min and 12 GB.`"""
        mark = f" {DEMONSTRATION}" if self.sample else ""
        return f"{self.likeliest()}{mark}. {self.advice()}".rstrip()

    def likeliest(self) -> str:
        """Name the likeliest class, any close second, and the class of the expected time."""
        names, chances = list(self.probabilities), self.p_class
        if len(names) == 1:
            return f"Most likely about {display.duration(self.predicted_runtime_s)}"
        ranked = sorted(range(len(chances)), key=lambda k: -chances[k])
        named = {k for k in ranked[:2] if chances[ranked[0]] - chances[k] <= _CLOSE}
        named.add(bisect.bisect_left(self._edges(), self.predicted_runtime_s))
        classes = (f"{names[k]} ({display.chance(chances[k])})" for k in ranked if k in named)
        return f"Most likely {', or '.join(classes)}"

    def advice(self) -> str:
        """`Ask for 25 min and 12 GB.`, or nothing."""
        parts = []
        if self.recommended_walltime_s:
            floor = "at least " if (self.p_hit_advised_limit or 0) > _DOUBTFUL else ""
            parts.append(floor + display.walltime(self.recommended_walltime_s))
        if self.recommended_memory_bytes:
            parts.append(display.size(self.recommended_memory_bytes, round_up=True))
        return f"Ask for {' and '.join(parts)}." if parts else ""

    def details(self) -> str:
        """The expected time, its range, the time left and the chance of being killed."""
        span = display.duration_range(self.runtime_low_s, self.runtime_high_s)
        typical = display.duration(self.predicted_runtime_s)
        text = f"Expect about {typical}. Nine in ten jobs like this take {span}."
        if self.remaining_s is not None:
            text += f" It has about {display.duration(self.remaining_s)} left."
        if self.p_hit_limit is not None:
            chance = display.chance(self.p_hit_limit)
            text += f" The chance of hitting the requested limit is {chance}."
        return text

    def finish(self, clock: Clock) -> str:
        """`Starts in about 20 min; results by 15:40, at the latest 17:10.`, or nothing."""
        wait, total, high = self.predicted_wait_s, self.predicted_total_s, self.total_high_s
        if wait is None or total is None or high is None:
            return ""
        start = "within a minute" if wait <= _AT_ONCE_S else f"in about {display.duration(wait)}"
        likely, latest = clock.after(total), clock.after(high)
        return f"Starts {start}; results by {likely}, at the latest {latest}."

    def _edges(self) -> list[float]:
        return [float(edge) for edge in self.edges_s.split(",") if edge]


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and math.isnan(value) else value
