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
    # Whether the cores are for the threads of one process on each node, or for MPI ranks.
    threads: bool = False

    @property
    def limit_s(self) -> int:
        """The time, in whole minutes."""
        return math.ceil((self.walltime_s or 0) / 60) * 60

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
        """What the fullest node needs."""
        return amount((self.memory_bytes or 0) * self.cpus_per_node / self.tasks)

    @property
    def memory_per_cpu(self) -> str:
        return amount((self.memory_bytes or 0) / self.tasks)

    @property
    def purpose(self) -> str:
        """What the cores are for, in words."""
        if not self.threads:
            return f"For {self.tasks} MPI ranks of one core each"
        where = f" on each of {self.nodes} nodes" if self.nodes > 1 else ""
        return f"For {self.cpus_per_node} threads in one process{where}"


def amount(size_bytes: float) -> str:
    """A size as `12G` or `640M`, in powers of 1024. Never 0, which can mean all there is."""
    megabytes = max(math.ceil(size_bytes / _MEGABYTE), 1)
    return f"{megabytes}M" if megabytes % 1024 else f"{megabytes // 1024}G"


def clock(seconds: float) -> str:
    """A time as `02:05:00`."""
    minutes, rest = divmod(math.ceil(seconds), 60)
    return "{:02}:{:02}:{:02}".format(*divmod(minutes, 60), rest)


def request_lines(request: Request, title: str) -> str:
    """The directives that make this request of the scheduler with this title."""
    scheduler = next(each for each in registered().values() if each.title == title)
    lines = scheduler.request_lines(request) if scheduler.request_lines else []
    comment = [f"# {request.purpose}"] if request.tasks > 1 else []
    return "\n".join(comment + [f"{scheduler.directive} {line}" for line in lines if line])


def titles() -> list[str]:
    """The schedulers for which lines can be written."""
    return [each.title for each in registered().values() if each.request_lines]
