"""A request as the lines of a job script. Every amount is rounded up."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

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


def request_lines(request: Request, scheduler: str) -> str:
    return "\n".join(SCHEDULERS[scheduler](request))


def _pbs(request: Request) -> list[str]:
    chunk = _wanted(
        (request.is_placed, f":ncpus={request.cpus_per_node}"),
        (request.memory_bytes, f":mem={request.memory_per_node.lower()}b"),
    )
    return _wanted(
        (request.walltime_s, f"#PBS -l walltime={request.clock:0>5}:00"),
        (chunk, f"#PBS -l select={request.nodes}{''.join(chunk)}"),
    )


def _slurm(request: Request) -> list[str]:
    return _wanted(
        (request.walltime_s, f"#SBATCH --time={request.clock:0>5}:00"),
        (request.is_placed, f"#SBATCH --nodes={request.nodes} --ntasks={request.tasks}"),
        (request.memory_bytes, f"#SBATCH --mem={request.memory_per_node}"),
    )


def _lsf(request: Request) -> list[str]:
    # LSF fills each host before it takes the next, so it may need fewer, with more memory each.
    request = replace(request, nodes=math.ceil(request.tasks / request.cpus_per_node))
    # Without a unit and a scope, each site reads the amount in its own way.
    return _wanted(
        (request.walltime_s, f"#BSUB -W {request.clock}"),
        (request.is_placed, f'#BSUB -n {request.tasks} -R "span[ptile={request.cpus_per_node}]"'),
        (request.memory_bytes, f'#BSUB -R "rusage[mem={request.memory_per_node}B/host]"'),
    )


def _wanted(*parts: tuple[object, str]) -> list[str]:
    return [text for amount, text in parts if amount]


SCHEDULERS: dict[str, Callable[[Request], list[str]]] = {"PBS": _pbs, "Slurm": _slurm, "LSF": _lsf}
