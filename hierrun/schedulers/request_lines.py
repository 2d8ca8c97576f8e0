"""A request as the lines of a job script. Every amount is rounded up."""

import math
from dataclasses import dataclass

from hierrun.schedulers import registered

_MEGABYTE = 2**20


@dataclass(frozen=True)
class Request:
    """Cores and memory are totals for the job. What is None is left to the scheduler."""

    walltime_s: float | None = None
    memory_bytes: float | None = None
    cpus: int | None = None
    nodes: int = 1

    @property
    def clock(self) -> str:
        """`2:05`, in hours and minutes."""
        return "{}:{:02}".format(*divmod(math.ceil((self.walltime_s or 0) / 60), 60))

    @property
    def is_placed(self) -> bool:
        return self.cpus is not None or self.nodes > 1

    @property
    def tasks(self) -> int:
        """Each node needs a core."""
        return max(self.cpus or 1, self.nodes)

    @property
    def cpus_per_node(self) -> int:
        return math.ceil(self.tasks / self.nodes)

    @property
    def memory_per_node(self) -> str:
        """`12G` or `640M`, in powers of 1024."""
        megabytes = math.ceil((self.memory_bytes or 0) / self.nodes / _MEGABYTE)
        return f"{megabytes}M" if megabytes % 1024 else f"{megabytes // 1024}G"


def request_lines(request: Request, title: str) -> str:
    """The directives that make this request of the scheduler with this title."""
    scheduler = next(each for each in registered().values() if each.title == title)
    lines = scheduler.request_lines(request) if scheduler.request_lines else []
    return "\n".join(f"{scheduler.directive} {line}" for line in lines if line)


def titles() -> list[str]:
    """The schedulers for which lines can be written."""
    return [each.title for each in registered().values() if each.request_lines]
