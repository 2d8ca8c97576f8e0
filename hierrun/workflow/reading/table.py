"""A plain table of tasks, from any engine or from none."""

from collections.abc import Iterator

import pandas as pd

from hierrun.readers.report import quoted
from hierrun.readers.values import parse_duration, parse_size
from hierrun.storage.tables import unguarded
from hierrun.workflow.reading.fields import as_inputs
from hierrun.workflow.reading.rows import Measures, Sheet
from hierrun.workflow.resources import RESOURCES
from hierrun.workflow.tasks import STATUSES, Task


def recognises(sheet: Sheet) -> bool:
    return "process" in sheet.columns


def is_measured(sheet: Sheet) -> bool:
    measures = {resource.column for resource in RESOURCES.values()}
    return "predicted_runtime_s" not in sheet.columns and not measures.isdisjoint(sheet.columns)


def read(sheet: Sheet) -> Iterator[Task]:
    measures: Measures = {
        "runtime": ("runtime_s", parse_duration),
        "memory": ("memory_bytes", parse_size),
        "disk": ("disk_bytes" if "disk_bytes" in sheet.columns else "written_bytes", parse_size),
    }
    for row in sheet.rows():
        cells = {name: _as_typed(text) for name, text in row.cells.items()}
        usage = row.amounts(measures)
        status = cells.get("status", "completed" if usage else "planned").lower()
        if status not in STATUSES:
            raise row.refusal(f"status is {quoted(status)}. Write one of {', '.join(STATUSES)}.")
        yield Task(
            process=row.process(cells.get("process", "")),
            name=cells.get("task", "" if "execution" in cells else f"line {row.line}"),
            status=status,
            inputs=as_inputs(cells.items()),
            usage=usage,
            execution=cells.get("execution", ""),
        )


def _as_typed(text: str) -> str:
    return str(unguarded(pd.Series([text])).iloc[0]) if text.startswith("'") else text
