"""The files that Snakemake's `benchmark:` directive writes, plain or extended."""

import ast
import os
import warnings
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from hierrun.errors import InputError
from hierrun.files.values import parse_duration, parse_size
from hierrun.workflow.limits import MAX_DICTIONARY_CHARACTERS
from hierrun.workflow.reading.rows import Measures, Row, as_inputs
from hierrun.workflow.reading.sheet import Sheet
from hierrun.workflow.resources import MB
from hierrun.workflow.tasks import INPUT_BYTES, History, Inputs, Task

_MEGABYTES = partial(parse_size, unit_bytes=MB)
_MEASURES: Measures = {
    "runtime": ("s", parse_duration),
    "memory": ("max_rss", _MEGABYTES),
    "disk": ("io_out", _MEGABYTES),
}
_FILLER = {"benchmark", "benchmarks", "bench", "tsv", "txt", "jsonl", "gz", "log", "logs", ""}


def read(sheet: Sheet, history: History, path: Path) -> Iterator[Task]:
    """The tasks, all completed: Snakemake writes a benchmark only for a job that succeeded."""
    if "s" not in sheet.columns:
        raise InputError(f"{sheet.file} has no column s. Give the file as Snakemake wrote it.")
    if "rule_name" not in sheet.columns:
        history.remark(
            sheet.file,
            "no rule name or inputs, so the rule is named after the path. "
            "Run Snakemake with --benchmark-extended to record them.",
        )
    path = Path(os.fsencode(path.absolute()).decode(errors="replace"))
    for repeat, row in enumerate(sheet.rows(), start=1):
        # A benchmark has no id, but two executions hardly ever agree in every figure.
        figures = zlib.crc32(repr(row.cells).encode())
        yield Task(
            process=row.process(row.cells.get("rule_name") or _rule_in(path)),
            name=path.stem,
            status="completed",
            inputs=_inputs(row, history),
            usage=row.amounts(_MEASURES),
            execution=f"{figures:08x}/{repeat}",
        )


def _rule_in(path: Path) -> str:
    """`benchmarks/RULE/SAMPLE.tsv`, or else `benchmarks/SAMPLE.RULE.benchmark.txt`."""
    folder = path.parent.name
    if folder.lower() not in _FILLER:
        return folder
    return next((part for part in path.name.split(".")[::-1] if part.lower() not in _FILLER), "")


def _inputs(row: Row, history: History) -> Inputs:
    settings = _dictionary(row, "wildcards", history) | _dictionary(row, "params", history)
    pairs = [
        (name.lower(), str(value))
        for name, value in settings.items()
        if isinstance(value, str | int | float)
    ]
    pairs.append(("cpus", row.cells.get("threads", "")))
    if sizes := _dictionary(row, "input_size_mb", history):
        try:
            pairs.append((INPUT_BYTES, str(round(sum(sizes.values()) * MB))))
        except (TypeError, ValueError, OverflowError) as error:
            raise row.refusal("input_size_mb holds no sizes. Repair or remove it.") from error
    return as_inputs(pairs)


def _dictionary(row: Row, column: str, history: History) -> dict[str, Any]:
    """The dictionary that Python printed in a cell. Entries like `Path('x')` are passed over."""
    text = row.cells.get(column, "{}")
    if len(text) > MAX_DICTIONARY_CHARACTERS:
        limit = f"{MAX_DICTIONARY_CHARACTERS:,} characters"
        history.remark(row.file, f"{column} is over {limit}, and was not used.")
        return {}
    if isinstance(tree := _parsed(text), ast.Dict):
        entries = zip(map(_literal, tree.keys), map(_literal, tree.values), strict=True)
        return {str(key): value for key, value in entries if None not in (key, value)}
    if column != "params":
        raise row.refusal(f"{column} is not a dictionary. Repair or remove the line.")
    # A parameter can be any object, and print as anything.
    history.remark(row.file, "params holds more than plain values, and was not used.")
    return {}


def _parsed(text: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # Of escapes such as \d.
            return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _literal(node: ast.expr | None) -> Any:
    try:
        value = ast.literal_eval(node) if node else None
        str(value).encode()  # Python can spell half a character, or a number too long to print.
    except (ValueError, TypeError, OverflowError):
        return None
    return value
