"""The job table as plain arrays of numbers, which is all that predictors and bundles see.

Times become seconds since 1970 and labels become hashes, so no name or path gets past here.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from hierrun.jobs.config import Parameter
from hierrun.jobs.quantities import QUANTITIES, RESOURCES
from hierrun.jobs.table import LIVE_STATES, STATES, epoch_seconds
from hierrun.models.arrays import Floats, Integers, Mask, or_else

if TYPE_CHECKING:
    import pandas as pd

REQUEST, MEMORY = "requested_walltime_s", "requested_memory_bytes"
TOKENS = "licence_tokens"
SCHEDULER_NUMBERS = (REQUEST, MEMORY, "cpus", "nodes")
SCHEDULER_LABELS = ("user", "group", "account", "queue", "application", "solver", "name", "workdir")
_TIMES = ("submit_time", "eligible_time", "start_time", "end_time")
_MEASURED = tuple(quantity.outcome for quantity in QUANTITIES.values())
_AMOUNTS = (*SCHEDULER_NUMBERS, *(each.outcome for each in RESOURCES))
_MIXER = 0x9E3779B97F4A7C15
_STATE_CODES = {state: float(code) for code, state in enumerate(STATES)}


@dataclass(frozen=True)
class Facts:
    """Columns of equal length. NaN is unknown, and so is all of a column that is absent."""

    count: int
    columns: Mapping[str, Floats]

    @classmethod
    def of(cls, jobs: pd.DataFrame, parameters: Mapping[str, Parameter]) -> Self:
        """From a job table, with the solver parameters that configs declare."""
        columns = {name: epoch_seconds(jobs[name]) for name in _TIMES}
        for name, (source, code_of) in _conversions(parameters).items():
            if source in jobs and code_of is float:
                columns[name] = jobs[source].to_numpy(dtype=float, na_value=np.nan)
            elif source in jobs:
                positions, distinct = jobs[source].factorize()
                columns[name] = np.array([*map(code_of, distinct.tolist()), np.nan])[positions]
        return cls(len(jobs), columns)._completed()

    @classmethod
    def of_records(
        cls, jobs: Sequence[Mapping[str, Any]], parameters: Mapping[str, Parameter]
    ) -> Self:
        """The same from a few rows of typed values, without the cost of a table."""
        given = {name for job in jobs for name in job}
        conversions = _conversions({n: each for n, each in parameters.items() if n in given})
        conversions |= {name: (name, datetime.timestamp) for name in _TIMES}
        columns = {
            name: np.array(
                [np.nan if j.get(source) in (None, "") else code_of(j[source]) for j in jobs]
            )
            for name, (source, code_of) in conversions.items()
            if source in given
        }
        return cls(len(jobs), columns)._completed()

    @classmethod
    def joined(cls, parts: Sequence[Facts]) -> Self:
        names = dict.fromkeys(name for part in parts for name in part.columns)
        columns = {name: np.concatenate([part[name] for part in parts]) for name in names}
        return cls(sum(map(len, parts)), columns)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, name: str) -> Floats:
        column = self.columns.get(name)
        return self._unknown if column is None else column

    def known(self, name: str) -> Mask:
        return ~np.isnan(self.columns[name]) if name in self.columns else np.zeros(self.count, bool)

    def has_any(self, names: Iterable[str]) -> Mask:
        """Which jobs have a value in any of these columns."""
        found = np.zeros(self.count, dtype=bool)
        for name in filter(self.columns.__contains__, names):
            found |= self.known(name)
        return found

    def in_state(self, *states: str) -> Mask:
        found = np.zeros(self.count, dtype=bool)
        for state in states if "state" in self.columns else ():
            found |= self.columns["state"] == _STATE_CODES[state]
        return found

    def hashed(self, key: tuple[str, ...]) -> NDArray[np.uint64]:
        """For each job, one number for its values in these columns. Unknown equals unknown."""
        if key not in self._hashes:
            values = np.fmax([self[name] for name in key], -np.inf).reshape(len(key), self.count)
            # Round numbers differ only in their high bits, of which a product would keep too few.
            self._hashes[key] = _mixers(len(key)) @ values.view(np.uint64).byteswap()
        return self._hashes[key]

    def take(self, rows: Integers | Mask | slice) -> Self:
        count = len(np.empty(self.count, dtype=bool)[rows])
        return type(self)(count, {name: values[rows] for name, values in self.columns.items()})

    def having(self, **columns: Floats) -> Self:
        return type(self)(self.count, {**self.columns, **columns})

    def without(self, names: Iterable[str]) -> Self:
        dropped = set(names)
        return type(self)(self.count, {n: v for n, v in self.columns.items() if n not in dropped})

    @cached_property
    def _hashes(self) -> dict[tuple[str, ...], NDArray[np.uint64]]:
        return {}

    @cached_property
    def _unknown(self) -> Floats:
        """Stands for every absent column, so it cannot be written to."""
        column = np.full(self.count, np.nan)
        column.flags.writeable = False
        return column

    def _completed(self) -> Self:
        """Derive the times that a history leaves out, and drop values that cannot be true."""
        columns = dict(self.columns)
        if not columns.keys().isdisjoint((*_TIMES, "runtime_s")):
            columns |= self._times()
        for name in columns.keys() & _AMOUNTS:
            columns[name] = np.where((self[name] > 0) & (self[name] < np.inf), self[name], np.nan)
        known = {name: values for name, values in columns.items() if not np.isnan(values).all()}
        return type(self)(self.count, known)

    def _times(self) -> dict[str, Floats]:
        live = self.in_state(*LIVE_STATES)
        runtime = np.where(live | ~(self["runtime_s"] >= 0), np.nan, self["runtime_s"])
        wait = np.nan_to_num(self["wait_s"]).clip(min=0)
        start = or_else(self["start_time"], self["end_time"] - runtime)
        submit = or_else(self["submit_time"], start - wait)
        has_run = ~np.isnan(runtime) | self.in_state("running")
        start = np.where(has_run, np.fmax(or_else(start, submit + wait), submit), np.nan)
        # A job's runtime is not known before it has passed, whatever a skewed clock wrote.
        end = np.where(live, np.nan, np.fmax(self["end_time"], start + runtime))
        return {
            "submit_time": submit,
            "start_time": start,
            "end_time": end,
            "runtime_s": runtime,
            "elapsed_s": np.where(self.in_state("running"), self["runtime_s"], np.nan),
        }


def label_code(label: object) -> float:
    """A one-way hash of 48 bits, which a float holds exactly. Letter case does not count."""
    text = str(label).casefold().encode(errors="replace")
    digest = hashlib.blake2b(text, digest_size=6, person=b"hierrun")
    return float(int.from_bytes(digest.digest()))


def stem(name: str) -> str:
    """What a series of names shares: `door_v#_run#`, for `Door_v12_run3` and `door_v13_run1`."""
    return re.sub(r"\d+", "#", name.casefold())


@cache
def _mixers(count: int) -> NDArray[np.uint64]:
    """Odd numbers with no pattern in their bits: one for each column of a key."""
    return np.array([pow(_MIXER, n + 1, 2**64) for n in range(count)], dtype=np.uint64)


def _conversions(
    parameters: Mapping[str, Parameter],
) -> dict[str, tuple[str, Callable[[Any], float]]]:
    """For each column: the job table's column that it comes from, and how."""
    categories = [name for name, each in parameters.items() if each.type == "category"]
    return {
        **{name: (name, float) for name in (*SCHEDULER_NUMBERS, *_MEASURED, *parameters)},
        **{name: (name, label_code) for name in (*SCHEDULER_LABELS, *categories, "job_id")},
        TOKENS: (TOKENS, float),
        "wait_reason": ("wait_reason", label_code),
        "stem": ("name", lambda name: label_code(stem(name))),
        "state": ("state", lambda state: _STATE_CODES.get(state, np.nan)),
    }
