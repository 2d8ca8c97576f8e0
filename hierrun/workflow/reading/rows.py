"""A line of a file as named cells, and its cells as a task's amounts and inputs."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from hierrun.errors import InputError
from hierrun.files.report import quoted
from hierrun.workflow.inputs import as_number
from hierrun.workflow.limits import MAX_NAME_CHARACTERS, MAX_NUMBER
from hierrun.workflow.resources import RESOURCES
from hierrun.workflow.tasks import SUCCESSES, Inputs

# fmt: off
_NEVER_INPUTS = {
    # Nextflow's.
    "status", "exit", "submit", "start", "complete", "duration", "realtime", "%cpu", "%mem", "rss",
    "vmem", "peak_rss", "peak_vmem", "rchar", "wchar", "syscr", "syscw", "read_bytes",
    "write_bytes", "vol_ctxt", "inv_ctxt", "error_action", "hostname", "cpu_model",
    # Snakemake's.
    "max_rss", "max_vms", "max_uss", "max_pss", "io_in", "io_out", "mean_load", "cpu_time",
    "cpu_usage",
    # Those of tables that Tesseract, WfCommons and hierrun write.
    "runtime", "runtime_hr", "memory_gb", "disk_gb", "avg_cpu_pct", "written_bytes", "flag",
    "error", "unknown_inputs",
    *(f"{name}_basis" for name in RESOURCES),
    *(name for each in RESOURCES.values() for name in (each.column, *each.estimate_columns)),
    # These head a task table.
    "process", "task", "task_id", "execution",
}
# Known in advance, but either labels or the very requests that are to be predicted.
NEXTFLOW_LABELS = {
    "hash", "native_id", "name", "tag", "module", "container", "attempt", "workdir",
    "script", "scratch", "queue", "env", "time", "memory", "disk",
}
# fmt: on

_WHOLE = re.compile(r"(\d+)\.0+")
_MISSING = frozenset(["", "-", "na", "n/a", "nan", "null", "#n/a"])

# For each resource, its column and the parser of its cells.
Measures = Mapping[str, tuple[str, Callable[[str], float]]]


@dataclass(frozen=True, slots=True)
class Row:
    file: str
    line: int
    # Missing values are left out.
    cells: dict[str, str]

    def refusal(self, reason: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {reason}")

    def status(self, stated: str, meanings: Mapping[str, str]) -> str:
        status = meanings.get(stated.upper()) or meanings.get(stated.lower())
        if status is None:
            raise self.refusal(f"status is {quoted(stated)}. Write one of {', '.join(meanings)}.")
        # A task that was killed can be listed as cached when the run resumes.
        exited_badly = as_number(self.cells.get("exit", "0")) != 0
        return "failed" if status in SUCCESSES and exited_badly else status

    def process(self, name: str) -> str:
        if not name:
            raise self.refusal("the task names no process. Fill it in, or remove the line.")
        if len(name) > MAX_NAME_CHARACTERS:
            raise self.refusal(
                f"the process name is over {MAX_NAME_CHARACTERS:,} characters. Shorten it."
            )
        return name

    def amounts(self, columns: Measures) -> dict[str, float]:
        amounts = {
            resource: self._amount(column, parse)
            for resource, (column, parse) in columns.items()
            if column in self.cells
        }
        # No process runs in no memory: the task ended before it was first sampled.
        if amounts.get("memory") == 0:
            del amounts["memory"]
        return amounts

    def _amount(self, column: str, parse: Callable[[str], float]) -> float:
        text = self.cells[column]
        try:
            amount = parse(text)
        except ValueError as error:
            raise self.refusal(
                f"{column} is {quoted(text)}, which is no amount. "
                "Correct it, or write - if it is unknown."
            ) from error
        if amount > MAX_NUMBER:
            raise self.refusal(
                f"{column} is {quoted(text)}, and the limit is {MAX_NUMBER:g}. Correct it."
            )
        return amount


def as_inputs(pairs: Iterable[tuple[str, str]]) -> Inputs:
    """The cells known before a task runs. `16.0` becomes `16`, to be one label or join key."""
    return {
        name: whole[1] if (whole := _WHOLE.fullmatch(text)) else text
        for name, text in pairs
        if name not in _NEVER_INPUTS and is_known(text)
    }


def is_known(text: str) -> bool:
    return len(text) > 4 or text.lower() not in _MISSING
