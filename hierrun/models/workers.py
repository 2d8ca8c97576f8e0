"""Spread independent fits over processes, and tell the caller how far they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib

Result = TypeVar("Result")


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Workers:
    """`count` of None means every core. Results never depend on it."""

    count: int | None = 1
    progress: Callable[[int, int], None] = _ignore
    warn: Callable[[str], None] = _ignore

    @property
    def size(self) -> int:
        return int(joblib.effective_n_jobs(self.count or -1))

    def map(
        self, function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        self.progress(0, len(calls))
        parallel = joblib.Parallel(max(1, min(self.size, len(calls))), return_as="generator")
        results: list[Result] = []
        for result in parallel(joblib.delayed(function)(*call) for call in calls):
            results.append(result)
            self.progress(len(results), len(calls))
        return results
