"""A plain table of tasks, from any engine or from none."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from hierrun.files.export import unguarded
from hierrun.files.tables.numbers import is_total
from hierrun.files.values import parse_duration, parse_size
from hierrun.workflow.reading.rows import Measures, Row, as_inputs
from hierrun.workflow.reading.sheet import Sheet
from hierrun.workflow.tasks import STATUSES, History, Task


def read(sheet: Sheet, history: History) -> Iterator[Task]:
    measures: Measures = {
        "runtime": ("runtime_s", parse_duration),
        "memory": ("memory_bytes", parse_size),
        "disk": ("disk_bytes" if "disk_bytes" in sheet.columns else "written_bytes", parse_size),
    }
    rows_of: Counter[str] = Counter()
    for row in sheet.rows_with_plain_numbers():
        task = _task(row, measures)
        if _looks_like_summary(row, task):
            # A process may be called "sum" too, but would hardly have just one task.
            rows_of = rows_of or Counter(each.cells.get("process", "") for each in sheet.rows())
            if rows_of[task.process] == 1 or "subtotal" in task.process.lower():
                place = f"{sheet.file}, line {row.line}"
                history.remark(place, "left out as a total. If it is a task, give it a status.")
                continue
        yield task


def _task(row: Row, measures: Measures) -> Task:
    cells = {name: _as_typed(text) for name, text in row.cells.items()}
    usage = row.amounts(measures)
    status = cells.get("status", "completed" if usage else "planned").lower()
    unnamed = "" if "execution" in cells else f"line {row.line}"
    return Task(
        process=row.process(cells.get("process", "")),
        name=cells.get("task") or cells.get("task_id", unnamed),
        status=row.status(status, {name: name for name in STATUSES}),
        inputs=as_inputs(cells.items()),
        usage=usage,
        execution=cells.get("execution", ""),
    )


def _looks_like_summary(row: Row, task: Task) -> bool:
    is_labelled = not row.cells.keys().isdisjoint(["status", "task", "execution"])
    return not is_labelled and bool(task.usage) and is_total(task.process, of_group=True)


def _as_typed(text: str) -> str:
    return str(unguarded(pd.Series([text])).iloc[0]) if text.startswith("'") else text
