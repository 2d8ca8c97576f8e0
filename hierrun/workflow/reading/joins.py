"""Inputs that a task takes from elsewhere: from another process, or from its type of node."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from hierrun.errors import InputError, unknown_name
from hierrun.workflow.inputs import as_number
from hierrun.workflow.tasks import NODE_TYPE, History, Inputs, Lookup, check_processes

# These say how the other process was run, not what it was given.
_OWN = {"cpus", NODE_TYPE}


def process_lookup(history: History, join: str) -> Lookup:
    """The inputs of another process by a key, for a `join` that reads PROCESS:KEY."""
    process, _, key = join.rpartition(":")
    if not process or not key:
        raise InputError(f"Cannot join {join!r}. Write PROCESS:KEY, like import_mesh:model.")
    key = key.lower()
    check_processes([process], (task.process for task in history.tasks))
    sources = [task.inputs for task in history.tasks if task.process == process]
    if key not in (names := {name for inputs in sources for name in inputs}):
        raise unknown_name(f"input of {process}", key, names)
    rows: dict[str, Inputs] = {}
    for value, found in _gathered(sources, key).items():
        shared = {name: set(texts) for name, texts in found.items() if name not in _OWN}
        rows[value] = {name: min(texts) for name, texts in shared.items() if len(texts) == 1}
        for name in sorted(shared.keys() - rows[value].keys()):
            history.remark(f"{key} {value}", f"{process} has several values of {name}: not joined.")
    return Lookup(key, rows)


def hardware_lookup(history: History, benchmarks: Sequence[Inputs]) -> Lookup:
    """Each node type's benchmarks, averaged where they were repeated."""
    rows: dict[str, Inputs] = {}
    for node_type, found in _gathered(benchmarks, NODE_TYPE).items():
        rows[node_type] = {}
        for name, texts in found.items():
            numbers = [number for text in texts if (number := as_number(text)) is not None]
            if numbers and name not in _OWN:
                rows[node_type][name] = repr(fmean(numbers))
            if len(set(numbers)) > 1:
                history.remark(
                    f"{NODE_TYPE} {node_type}", "several benchmarks, which are averaged."
                )
    used = {task.inputs[NODE_TYPE] for task in history.tasks if NODE_TYPE in task.inputs}
    for node_type in sorted(used - rows.keys()):
        history.remark(f"{NODE_TYPE} {node_type}", "no hardware benchmark.")
    return Lookup(NODE_TYPE, rows)


def _gathered(sources: Iterable[Inputs], key: str) -> dict[str, dict[str, list[str]]]:
    """For each value of the key, all the values of each other input."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for inputs in sources:
        if key in inputs:
            for name in sorted(inputs.keys() - {key}):
                found[inputs[key]][name].append(inputs[name])
    return found
