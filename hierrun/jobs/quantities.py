"""The quantities that hierrun predicts. Training, answers and backtests all read this table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Quantity:
    """Something that a job turns out to take, and the job table's columns for it."""

    # The word in its answer's fields: `predicted_wait_s`, `recommended_memory_bytes`.
    name: str
    label: str
    unit: str
    outcome: str
    # The column in which users ask for it, if they do.
    request: str = ""

    @property
    def predicted(self) -> str:
        return f"predicted_{self.name}_{self.unit}"

    @property
    def low(self) -> str:
        return f"{self.name}_low_{self.unit}"

    @property
    def high(self) -> str:
        return f"{self.name}_high_{self.unit}"

    @property
    def recommended(self) -> str:
        return f"recommended_{self.name}_{self.unit}"


RUNTIME = Quantity("runtime", "runtime", "s", "runtime_s", "requested_walltime_s")
WAIT = Quantity("wait", "queue wait", "s", "wait_s")
MEMORY = Quantity("memory", "memory", "bytes", "used_memory_bytes", "requested_memory_bytes")
DISK = Quantity("disk", "scratch disk", "bytes", "used_disk_bytes")

QUANTITIES = {each.name: each for each in (RUNTIME, WAIT, MEMORY, DISK)}
# Those that a job must be given enough of. Each gets a recommendation, where the history states it.
RESOURCES = (MEMORY, DISK)
