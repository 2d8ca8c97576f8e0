"""The files that Snakemake's `benchmark:` directive writes, plain or extended."""

import ast
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from hierrun.errors import InputError
from hierrun.readers.values import parse_duration, parse_size
from hierrun.workflow.reading.fields import as_inputs
from hierrun.workflow.reading.rows import Measures, Row, Sheet
from hierrun.workflow.resources import MB
from hierrun.workflow.tasks import INPUT_BYTES, History, Inputs, Task

_MEGABYTES = partial(parse_size, unit_bytes=MB)
_MEASURES: Measures = {
    "runtime": ("s", parse_duration),
    "memory": ("max_rss", _MEGABYTES),
    "disk": ("io_out", _MEGABYTES),
}
_FILLER = {"benchmark", "benchmarks", "bench", "tsv", "txt", "jsonl", "gz", "log", "logs", ""}


def recognises(sheet: Sheet) -> bool:
    return "max_rss" in sheet.columns and bool({"s", "h:m:s"}.intersection(sheet.columns))


def read(sheet: Sheet, history: History, path: Path) -> Iterator[Task]:
    """Snakemake writes a benchmark only for a job that succeeded."""
    if "s" not in sheet.columns:
        raise InputError(f"{sheet.file} has no column s. Give the file as Snakemake wrote it.")
    if "rule_name" not in sheet.columns:
        history.remark(
            sheet.file,
            "no rule name or inputs, so the rule is named after the path. "
            "Run Snakemake with --benchmark-extended to record them.",
        )
    for row in sheet.rows():
        yield Task(
            process=row.process(row.cells.get("rule_name") or _rule_in(path)),
            name=path.stem,
            status="completed",
            inputs=_inputs(row),
            usage=row.amounts(_MEASURES),
        )


def _rule_in(path: Path) -> str:
    """`benchmarks/RULE/SAMPLE.tsv`, or else `benchmarks/SAMPLE.RULE.benchmark.txt`."""
    folder = path.absolute().parent.name
    if folder.lower() not in _FILLER:
        return folder
    return next((part for part in path.name.split(".")[::-1] if part.lower() not in _FILLER), "")


def _inputs(row: Row) -> Inputs:
    settings = _mapping(row, "wildcards") | _mapping(row, "params")
    pairs = [
        (str(name).lower(), str(value))
        for name, value in settings.items()
        if isinstance(value, str | int | float)
    ]
    pairs.append(("cpus", row.cells.get("threads", "")))
    if sizes := _mapping(row, "input_size_mb"):
        try:
            pairs.append((INPUT_BYTES, str(round(sum(sizes.values()) * MB))))
        except (TypeError, ValueError, OverflowError) as error:
            raise row.refusal("input_size_mb holds no sizes. Repair or remove it.") from error
    return as_inputs(pairs)


def _mapping(row: Row, column: str) -> dict[Any, Any]:
    """The cell is Python's print of a dictionary. Entries such as `Path('x')` are passed over."""
    try:
        tree = ast.parse(row.cells.get(column, "{}"), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if not isinstance(tree, ast.Dict):
        # A parameter can be any object, and print as anything.
        if column == "params":
            return {}
        raise row.refusal(f"{column} is not a dictionary. Repair or remove the line.")
    return {
        key.value: value
        for key, node in zip(tree.keys, tree.values, strict=True)
        if isinstance(key, ast.Constant) and (value := _literal(node)) is not None
    }


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None
