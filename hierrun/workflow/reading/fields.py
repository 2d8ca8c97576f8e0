"""Which fields describe a task before it runs, and so may be inputs."""

import re
from collections.abc import Iterable

from hierrun.workflow.reading.rows import is_known
from hierrun.workflow.resources import RESOURCES
from hierrun.workflow.tasks import Inputs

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


def as_inputs(pairs: Iterable[tuple[str, str]]) -> Inputs:
    """`16.0` becomes `16`, so that it is the same label or join key however it was saved."""
    return {
        name: whole[1] if (whole := _WHOLE.fullmatch(text)) else text
        for name, text in pairs
        if name not in _NEVER_INPUTS and is_known(text)
    }
