"""A process's inputs, which arrive as text, as numbers for a model."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierrun.errors import InputError
from hierrun.files.values import parse_size
from hierrun.workflow.limits import MAX_INPUTS, MAX_NUMBER, MAX_TEXT_VALUES
from hierrun.workflow.tasks import NODE_TYPE, Inputs

Floats = NDArray[np.float64]

# Text with more values than this names samples, and says nothing about the next one.
_MAX_LEVELS = 30
_MIN_TASKS_PER_LEVEL = 3
_MIN_KNOWN_SHARE = 0.5
# One task's `du` may print an error where the others printed a size.
_MIN_NUMERIC_SHARE = 0.95


def as_number(text: str) -> float | None:
    """A plain number, or a size such as `1.5 GB`."""
    try:
        number = float(text)
    except ValueError:
        try:
            number = parse_size(text) if text[-1:] in "B0123456789" or " " in text else math.nan
        except ValueError:
            return None
    return number if abs(number) <= MAX_NUMBER and "_" not in text else None


@dataclass(frozen=True)
class Encoding:
    numbers: list[str]
    categories: dict[str, list[str]]

    @property
    def names(self) -> list[str]:
        return [*self.numbers, *self.categories]

    @property
    def width(self) -> int:
        """The number of columns in `matrix`."""
        return len(self.numbers) + sum(map(len, self.categories.values()))

    @classmethod
    def learn(cls, tasks: Sequence[Inputs], only: Collection[str] = ()) -> Self:
        """Keep the inputs that most tasks have, that vary, and that are more than labels."""
        names = {name for inputs in tasks for name in inputs if not only or name in only}
        _check_count(len(names), MAX_INPUTS, "inputs")
        numbers, texts = {}, {}
        for name in sorted(names):
            known = pd.Series([inputs.get(name) for inputs in tasks], dtype=object).dropna()
            if len(known) < _MIN_KNOWN_SHARE * len(tasks):
                continue
            values = known.map({text: as_number(text) for text in set(known)}).dropna()
            if name != NODE_TYPE and len(values) >= _MIN_NUMERIC_SHARE * len(known):
                if values.nunique() > 1:
                    numbers[name] = values
            elif 1 < known.nunique() <= min(_MAX_LEVELS, len(known) / _MIN_TASKS_PER_LEVEL):
                texts[name] = known
        frame = pd.DataFrame(numbers, index=range(len(tasks)))
        levels = {
            name: sorted(set(text)) for name, text in texts.items() if not _renames(text, frame)
        }
        _check_count(sum(map(len, levels.values())), MAX_TEXT_VALUES, "values of text inputs")
        return cls(list(numbers), levels)

    def codes(self, tasks: Sequence[Inputs]) -> Floats:
        """A column for each input: its number, or its level's. NaN if missing or never seen."""
        columns: list[Sequence[float | None]] = [
            [as_number(inputs.get(name, "nan")) for inputs in tasks] for name in self.numbers
        ]
        for name, levels in self.categories.items():
            code = {level: position for position, level in enumerate(levels)}
            columns.append([code.get(inputs.get(name, "")) for inputs in tasks])
        return np.array(columns, dtype=float).T.reshape(len(tasks), len(columns))

    def matrix(self, codes: Floats) -> Floats:
        """Numbers first, then a 0 or 1 for each level of each category."""
        first = len(self.numbers)
        levels = [
            codes[:, [first + offset]] == np.arange(len(names))
            for offset, names in enumerate(self.categories.values())
        ]
        return np.hstack([codes[:, :first], *levels])


def filled(codes: Floats) -> Floats:
    """Each gap takes the middle one of its column's values."""
    return np.where(np.isnan(codes), np.nanquantile(codes, 0.5, axis=0, method="lower"), codes)


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"A process has {count:,} {what}, and the limit is {limit}. "
            "Name the inputs that matter with --inputs."
        )


def _renames(text: pd.Series, numbers: pd.DataFrame) -> bool:
    """Whether numbers already tell the levels apart, as a mesh's size does for its name.

    They then replace it, because they also describe a level that has not been seen.
    """
    by_level = numbers.loc[text.index].groupby(text)
    steady = by_level.first().loc[:, (by_level.nunique() <= 1).all()].dropna(how="all")
    return len(steady) > 1 and len(steady.drop_duplicates()) > 0.75 * len(steady)
