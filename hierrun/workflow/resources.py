"""The three things that a task must request."""

from collections.abc import Callable
from dataclasses import dataclass

from hierrun.display import duration, size

MINUTE, _HOUR, MB, GB = 60, 3600, 2**20, 2**30


@dataclass(frozen=True)
class Resource:
    name: str
    suffix: str
    # An hour or a gigabyte: the paper's rule and models work in these.
    unit: float
    # Below this, the engines' measurements are noise.
    resolution: float
    # Staging and starting a container take some of a request, and a trace does not show it.
    least_request: float
    show: Callable[[float], str]

    @property
    def column(self) -> str:
        return f"{self.name}_{self.suffix}"

    @property
    def estimate_columns(self) -> tuple[str, str, str]:
        """The names of the lower bound, the prediction and the upper bound."""
        low, high = (f"{self.name}_{end}_{self.suffix}" for end in ("low", "high"))
        return low, f"predicted_{self.column}", high


RUNTIME = Resource("runtime", "s", _HOUR, 0.1, 10 * MINUTE, duration)
_MEMORY = Resource("memory", "bytes", GB, MB, 128 * MB, size)
_DISK = Resource("disk", "bytes", GB, 4096, 1000 * MB, size)
RESOURCES = {resource.name: resource for resource in (RUNTIME, _MEMORY, _DISK)}
