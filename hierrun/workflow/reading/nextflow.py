"""The file that `nextflow run -with-trace` writes, raw or human-readable."""

from collections.abc import Iterator
from functools import partial

from hierrun.errors import InputError
from hierrun.files.values import parse_duration, parse_size
from hierrun.workflow.reading.rows import NEXTFLOW_LABELS, Measures, as_inputs
from hierrun.workflow.reading.sheet import Sheet
from hierrun.workflow.reading.work_folders import WorkFolders
from hierrun.workflow.tasks import History, Task

_SETTING = (
    "Put this in nextflow.config and run again: trace.fields = "
    "'task_id,hash,process,name,status,exit,cpus,realtime,peak_rss,write_bytes,workdir'"
)
_STATUSES = {"COMPLETED": "completed", "CACHED": "cached", "FAILED": "failed"} | dict.fromkeys(
    ["NEW", "SUBMITTED", "RUNNING", "ABORTED"], "unfinished"
)


def read(sheet: Sheet, history: History, folders: WorkFolders) -> Iterator[Task]:
    _check_fields(sheet, history)
    measures: Measures = {
        "runtime": ("realtime", partial(parse_duration, unit_s=0.001)),
        "memory": ("peak_rss", parse_size),
        "disk": ("write_bytes" if "write_bytes" in sheet.columns else "wchar", parse_size),
    }
    has_inputs = False
    for row in sheet.rows():
        cells = row.cells
        name = cells.get("name", "")
        pairs = [(key, text) for key, text in cells.items() if key not in NEXTFLOW_LABELS]
        pairs += folders.directives(cells.get("workdir", ""), cells.get("hash", ""))
        inputs = as_inputs(pairs)
        has_inputs = has_inputs or bool(inputs.keys() - {"cpus"})
        identifiers = (cells.get(key) for key in ("hash", "workdir", "native_id", "submit"))
        stated = cells.get("status", "COMPLETED" if "exit" in cells else "RUNNING")
        yield Task(
            process=row.process(cells.get("process") or name.partition(" (")[0]),
            name=name or cells.get("task_id", ""),
            status=row.status(stated, _STATUSES),
            inputs=inputs,
            usage=row.amounts(measures),
            execution=next(filter(None, identifiers), ""),
        )
    folders.report(history, sheet.file, are_needed=not has_inputs)


def _check_fields(sheet: Sheet, history: History) -> None:
    columns = set(sheet.columns)
    for choices in (["process", "name"], ["realtime"], ["status", "exit"]):
        if columns.isdisjoint(choices):
            raise InputError(f"{sheet.file} has no {' or '.join(choices)} field. {_SETTING}")
    if "peak_rss" not in columns:
        history.remark(sheet.file, f"no peak_rss field, so memory is unknown. {_SETTING}")
    if "write_bytes" not in columns:
        outcome = "is taken from wchar, which counts pipes too"
        outcome = outcome if "wchar" in columns else "is unknown"
        history.remark(sheet.file, f"no write_bytes field, so disk {outcome}. {_SETTING}")
