"""Tasks, whichever engine ran them. Inputs are kept apart from what was measured afterwards."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierrun.display import counted, printable
from hierrun.errors import unknown_name
from hierrun.files.report import listed
from hierrun.workflow.resources import RESOURCES, Resource

NODE_TYPE, INPUT_BYTES = "node_type", "input_bytes"
# A cached task is an earlier run's result, with that run's measurements.
SUCCESSES = ("completed", "cached")
STATUSES = (*SUCCESSES, "failed", "unfinished", "planned")

Inputs = dict[str, str]


@dataclass(slots=True)
class Task:
    process: str
    name: str = ""
    status: str = "unfinished"
    inputs: Inputs = field(default_factory=dict)
    # Seconds or bytes by resource name, for those that were measured.
    usage: dict[str, float] = field(default_factory=dict)
    # Tells one execution from another when runs overlap. Empty if the file does not say.
    execution: str = ""

    @property
    def identity(self) -> tuple[object, ...] | None:
        if not self.execution:
            return None
        return self.process, self.name, self.execution, self.usage.get("runtime")


@dataclass(frozen=True)
class Lookup:
    """Further inputs for any task whose input `key` has a listed value."""

    key: str
    rows: Mapping[str, Inputs]


@dataclass
class History:
    tasks: list[Task] = field(default_factory=list)
    lookups: list[Lookup] = field(default_factory=list)
    formats: Counter[str] = field(default_factory=Counter)
    files: set[Path] = field(default_factory=set, compare=False)
    repeats: int = 0
    # What was skipped or assumed, and in which files.
    remarks: dict[str, list[str]] = field(default_factory=dict)

    def remark(self, place: str, text: str) -> None:
        self.remarks.setdefault(text, []).append(place)

    def only(self, processes: Collection[str]) -> Self:
        check_processes(processes, (task.process for task in self.tasks))
        return replace(self, tasks=[task for task in self.tasks if task.process in processes])

    def warnings(self) -> list[str]:
        return [
            printable(f"{listed(dict.fromkeys(places), 2)}: {text}")
            for text, places in self.remarks.items()
        ]

    def counts(self) -> dict[str, Any]:
        statuses = Counter(task.status for task in self.tasks)
        succeeded = [task for task in self.tasks if task.status in SUCCESSES]
        unmeasured = {name: sum(name not in task.usage for task in succeeded) for name in RESOURCES}
        return {status: statuses[status] for status in STATUSES} | {
            "repeated": self.repeats,
            "unmeasured": unmeasured,
        }

    def summary(self) -> str:
        counts = self.counts()
        processes = counted(len({task.process for task in self.tasks}), "process", "processes")
        statuses = ", ".join(f"{counts[name]:,} {name}" for name in STATUSES if counts[name])
        text = f"Read {counted(len(self.tasks), 'task')} of {processes}: {statuses}."
        if self.repeats:
            text += f" Left out {counted(self.repeats, 'repeat')} of tasks already read."
        if gaps := [f"{name} {count:,}" for name, count in counts["unmeasured"].items() if count]:
            text += f" Successful tasks without a measurement: {', '.join(gaps)}."
        return text

    def table(self) -> pd.DataFrame:
        """One row for each task. Once written, it can be read in place of the traces."""
        return pd.DataFrame(
            {"process": task.process, "task": task.name, "status": task.status}
            | {"execution": task.execution}
            | {each.column: task.usage.get(name, math.nan) for name, each in RESOURCES.items()}
            | task.inputs
            for task in self.tasks
        )


def by_process(tasks: Iterable[Task]) -> dict[str, list[Task]]:
    groups = defaultdict(list)
    for task in tasks:
        groups[task.process].append(task)
    return dict(sorted(groups.items()))


def check_processes(names: Iterable[str], known: Iterable[str]) -> None:
    choices = set(known)
    for name in names:
        if name not in choices:
            raise unknown_name("process", name, map(printable, choices))


def needed(tasks: Sequence[Task], resource: Resource) -> NDArray[np.float64]:
    """What each task needed. A task that stopped early does not show that, and gives NaN."""
    return np.array(
        [
            task.usage.get(resource.name, math.nan) if task.status in SUCCESSES else math.nan
            for task in tasks
        ]
    )


def looked_up(inputs: Inputs, lookups: Iterable[Lookup]) -> Inputs:
    for lookup in lookups:
        inputs = lookup.rows.get(inputs.get(lookup.key, ""), {}) | inputs
    return inputs
