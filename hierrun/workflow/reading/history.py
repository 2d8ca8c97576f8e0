"""Read any number of runs into one history."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hierrun.errors import InputError
from hierrun.files.folders import decompressed, load
from hierrun.files.report import listed
from hierrun.workflow.limits import MAX_COLUMNS, MAX_FILES, MAX_INPUT_VALUES, MAX_TASKS
from hierrun.workflow.reading import nextflow, snakemake, table
from hierrun.workflow.reading.joins import hardware_lookup, process_lookup
from hierrun.workflow.reading.rows import as_inputs
from hierrun.workflow.reading.sheet import NotTasks, Sheet
from hierrun.workflow.reading.work_folders import WorkFolders
from hierrun.workflow.resources import RESOURCES
from hierrun.workflow.tasks import NODE_TYPE, History, Inputs, Task, looked_up

_NEXTFLOW_FIELDS = {"native_id", "peak_rss", "peak_vmem", "%cpu", "wchar"}
_SUFFIXES = {"", ".txt", ".tsv", ".csv", ".jsonl", ".trace", ".benchmark", ".bench", ".log"}


@dataclass(frozen=True)
class ReadOptions:
    joins: Sequence[str] = ()
    hardware: Sequence[Path] = ()
    work_dir: Path | None = None
    # For uploads: files go by their bare names, and nothing outside this folder is opened.
    upload: Path | None = None


def read_tasks(paths: Sequence[Path], options: ReadOptions | None = None) -> History:
    options = options or ReadOptions()
    reader = _Reader(options)
    for path in paths:
        reader.add(path)
    history = reader.history
    if not history.tasks:
        names = listed(reader.name_of(path) for path in paths)
        remedy = "Give the trace or benchmarks of a run."
        raise InputError("\n".join([f"No tasks in {names}. {remedy}", *history.warnings()]))
    history.lookups += [process_lookup(history, join) for join in options.joins]
    benchmarks = reader.benchmarks + [
        row for path in options.hardware for row in _benchmarks(path, options)
    ]
    if benchmarks:
        history.lookups.append(hardware_lookup(history, benchmarks))
    if history.lookups:
        budget = _InputBudget()
        for task in history.tasks:
            task.inputs = budget.spent(looked_up(task.inputs, history.lookups))
    return history


def _benchmarks(path: Path, options: ReadOptions) -> list[Inputs]:
    """A table with a row for each node type, or the trace of a workflow that measures them."""
    reader = _Reader(options)
    reader.add(path)
    rows = reader.benchmarks + [task.inputs for task in reader.history.tasks]
    if not any(NODE_TYPE in row for row in rows):
        raise InputError(f"{path} has no {NODE_TYPE}. Add that column to the hardware benchmarks.")
    return rows


class _InputBudget:
    """Counts the inputs against their limit. They take most of a history's memory."""

    def __init__(self) -> None:
        self._values = 0
        self._names: set[str] = set()

    def spent(self, inputs: Inputs) -> Inputs:
        self._values += len(inputs)
        self._names.update(inputs)
        if self._values > MAX_INPUT_VALUES or len(self._names) > MAX_COLUMNS:
            raise InputError(
                f"The tasks' inputs have over {MAX_INPUT_VALUES:,} values or {MAX_COLUMNS:,} "
                "names, the limit. Give fewer runs, or record fewer inputs."
            )
        return inputs


class _Reader:
    def __init__(self, options: ReadOptions) -> None:
        self.history = History()
        self.benchmarks: list[Inputs] = []
        self._options = options
        self._budget = _InputBudget()
        self._files_in_folders = 0
        self._executions: set[tuple[object, ...]] = set()

    def name_of(self, path: Path) -> str:
        return path.name if self._options.upload else str(path)

    def add(self, path: Path) -> None:
        if path.is_dir():
            self._add_folder(path)
        else:
            self._add_file(path)

    def _add_folder(self, top: Path) -> None:
        def report(error: OSError) -> None:
            self.history.remark(error.filename, f"cannot be searched: {error.strerror}.")

        for folder, subfolders, names in os.walk(top, onerror=report):
            self._files_in_folders += len(names)
            if self._files_in_folders > MAX_FILES:
                raise InputError(
                    f"{top}: there are over {MAX_FILES:,} files to search, the limit. "
                    "Give only the folders of traces or benchmarks, and of fewer runs."
                )
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            traces_before = self.history.formats["nextflow"]
            for name in sorted(name for name in names if not name.startswith(".")):
                self._add_if_tasks(Path(folder, name))
            # Below a trace lie the run's results and work folders, which can be vast.
            if subfolders and self.history.formats["nextflow"] > traces_before:
                self.history.remark(folder, "holds traces, so its subfolders were not searched.")
                subfolders.clear()

    def _add_if_tasks(self, path: Path) -> None:
        if path.is_file() and _SUFFIXES.intersection(path.suffixes or [""]):
            with suppress(NotTasks):
                self._add_file(path, in_folder=True)
                return
        self.history.remark(str(path), "skipped, as not a trace or benchmark.")

    def _add_file(self, path: Path, *, in_folder: bool = False) -> None:
        if (real_path := path.resolve()) in self.history.files:
            return
        name = self.name_of(path)
        data = decompressed(path.read_bytes(), name) if self._options.upload else load(path)
        sheet = Sheet(name, data)
        kind = _kind(sheet)
        if in_folder and kind == "table" and not _is_measured(sheet):
            raise NotTasks(sheet.file)
        self.history.files.add(real_path)
        if kind == "hardware":
            rows = (as_inputs(row.cells.items()) for row in sheet.rows_with_plain_numbers())
            self.benchmarks += map(self._budget.spent, rows)
        else:
            self.history.formats[kind] += 1
            for task in self._tasks(kind, sheet, path):
                self._add_task(task)
        if sheet.cut_short:
            self.history.remark(sheet.file, "the last line is incomplete, and was left out.")

    def _tasks(self, kind: str, sheet: Sheet, path: Path) -> Iterator[Task]:
        if kind == "snakemake":
            return snakemake.read(sheet, self.history, path)
        if kind == "nextflow":
            folders = WorkFolders(path, self._options.work_dir, self._options.upload)
            return nextflow.read(sheet, self.history, folders)
        return table.read(sheet, self.history)

    def _add_task(self, task: Task) -> None:
        if identity := task.identity:
            if identity in self._executions:
                self.history.repeats += 1
                return
            self._executions.add(identity)
        self._budget.spent(task.inputs)
        self.history.tasks.append(task)
        if len(self.history.tasks) > MAX_TASKS:
            raise InputError(f"There are over {MAX_TASKS:,} tasks, the limit. Give fewer runs.")


def _kind(sheet: Sheet) -> str:
    columns = set(sheet.columns)
    if "max_rss" in columns and columns & {"s", "h:m:s"}:
        return "snakemake"
    if "realtime" in columns or (columns & _NEXTFLOW_FIELDS and "runtime_s" not in columns):
        return "nextflow"
    if "process" in columns:
        return "table"
    if NODE_TYPE in columns:
        return "hardware"
    raise NotTasks(f"{sheet.file} has no process column. Add one that names each task's.")


def _is_measured(sheet: Sheet) -> bool:
    """Whether a table holds measurements, unlike the predictions that often lie beside traces."""
    measures = {resource.column for resource in RESOURCES.values()}
    return "predicted_runtime_s" not in sheet.columns and not measures.isdisjoint(sheet.columns)
