"""One job's answer in plain words."""

import bisect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hierrun import display
from hierrun.answers.clock import Clock

# A second class within this much probability of the first is named too.
_CLOSE = 0.15
# A walltime that is this likely to be hit is given as a floor.
_DOUBTFUL = 0.2


@dataclass(frozen=True)
class Answer:
    """One row of predictions, with None for what is unknown."""

    fields: Mapping[str, Any]

    @classmethod
    def of(cls, columns: Mapping[str, Any], row: int = 0) -> "Answer":
        """From a row of `SiteModel.answer`'s columns."""
        fields = {name: _plain(values[row]) for name, values in columns.items()}
        if fields["predicted_class"] is not None:
            fields["predicted_class"] = int(fields["predicted_class"])
        return cls(
            {n: v for n, v in fields.items() if v is not None or not n.startswith("p_class")}
        )

    @property
    def edges_s(self) -> list[float]:
        return [float(edge) for edge in self.fields["edges_s"].split(",") if edge]

    @property
    def probabilities(self) -> dict[str, float]:
        names = display.class_names(self.edges_s)
        return {name: self.fields[f"p_class_{k}"] for k, name in enumerate(names)}

    def headline(self) -> str:
        """`Most likely 8 to 16 min (78%). Ask for 25 min and 12 GB.`"""
        names, chances = zip(*self.probabilities.items(), strict=True)
        first, *others = (
            f"{names[k]} ({display.chance(chances[k])})" for k in self._named_classes()
        )
        if len(names) == 1:
            first = f"about {display.duration(self.fields['predicted_runtime_s'])}"
        mark = " [demonstration]" if self.fields["sample"] else ""
        likely = ", or ".join([f"Most likely {first}", *others])
        return f"{likely}{mark}. {self._advice()}".rstrip()

    def details(self, clock: Clock | None = None) -> list[str]:
        """`clock` has the time that was asked about, and the zone. By default: now, and local."""
        fields = self.fields
        span = display.duration_range(fields["runtime_low_s"], fields["runtime_high_s"])
        typical = display.duration(fields["predicted_runtime_s"])
        lines = [f"Expect about {typical}.", f"Nine in ten jobs like this take {span}."]
        if fields["remaining_s"] is not None:
            lines.append(f"It has about {display.duration(fields['remaining_s'])} left.")
        if fields["p_hit_limit"] is not None:
            chance = display.chance(fields["p_hit_limit"])
            lines.append(f"The chance of hitting the requested limit is {chance}.")
        if fields.get("predicted_wait_s") is not None:
            lines.append((clock or Clock()).sentence(fields))
        return lines

    def _named_classes(self) -> list[int]:
        """The likeliest, any close second, and the class of the expected time."""
        chances = list(self.probabilities.values())
        ranked = sorted(range(len(chances)), key=lambda k: -chances[k])
        close = {k for k in ranked[:2] if chances[ranked[0]] - chances[k] <= _CLOSE}
        expected = bisect.bisect_left(self.edges_s, self.fields["predicted_runtime_s"])
        return [k for k in ranked if k in close or k == expected]

    def _advice(self) -> str:
        walltime, memory = (self.fields[f"recommended_{n}"] for n in ("walltime_s", "memory_bytes"))
        floor = "at least " if (self.fields["p_hit_advised_limit"] or 0) > _DOUBTFUL else ""
        parts = [
            *([floor + display.walltime(walltime)] if walltime else []),
            *([display.size(memory, round_up=True)] if memory else []),
        ]
        return f"Ask for {' and '.join(parts)}." if parts else ""


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and math.isnan(value) else value
