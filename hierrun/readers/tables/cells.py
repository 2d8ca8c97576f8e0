"""Parse a column of text quickly: histories repeat themselves, so each distinct value is read once."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.readers.limits import MAX_VALUE_CHARACTERS
from hierrun.readers.report import quoted
from hierrun.readers.source import FAULT

UNKNOWN_WORDS = {"-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat"}  # noqa: RUF001
UNKNOWN_WORDS |= {"null", "(null)", "none", "unknown", "invalid", "not_set", "-1", "-1.0", "\\n"}


def each_distinct(
    cells: pd.Series, parse: Callable[[str], float], problem: str, unit: float | None = None
) -> tuple[pd.Series, pd.Series]:
    """The numbers, and a fault for each cell at which `parse` raises ValueError.

    With `unit`, plain numbers skip `parse` and are multiplied by it in bulk.
    """
    codes, distinct = cells.factorize()
    numbers = np.full(len(distinct) + 1, np.nan)
    is_bad = np.zeros(len(distinct) + 1, dtype=bool)
    is_plain = np.zeros(len(distinct), dtype=bool)
    if unit is not None and len(distinct):
        is_plain = np.asarray(distinct.str.fullmatch(r"[0-9]{1,18}(\.([0-9]{1,2}|[0-9]{4,30}))?"))
        plain = distinct[is_plain].astype("double[pyarrow]").to_numpy(dtype=float)
        numbers[:-1][is_plain] = plain * unit
    for at, text in zip(np.flatnonzero(~is_plain), distinct[~is_plain].tolist(), strict=True):
        try:
            if text.lower() not in UNKNOWN_WORDS:
                numbers[at] = parse(text) if len(text) <= MAX_VALUE_CHARACTERS * 10 else math.inf
        except InputError:
            raise
        except (ValueError, OverflowError):
            is_bad[at] = True
    is_bad |= np.isinf(numbers)
    numbers[is_bad] = np.nan
    return pd.Series(numbers[codes], cells.index), faults_of(cells[is_bad[codes]], problem)


def renamed(cells: pd.Series, rename: Callable[[str], str | None]) -> pd.Series:
    codes, distinct = cells.factorize()
    names = pd.array([rename(text) for text in distinct.tolist()], dtype="str")
    return pd.Series(names.take(codes, allow_fill=True), cells.index)


def faults_of(cells: pd.Series, problem: str) -> pd.Series:
    faults = [f"{cells.name} {problem}: {quoted(cell)}" for cell in cells.tolist()]
    return pd.Series(faults, cells.index, dtype="str")


def mark(frame: pd.DataFrame, faults: pd.Series) -> None:
    """Record faults in a reader's frame. A row keeps its first."""
    if len(faults):
        frame[FAULT] = frame[FAULT].fillna(faults)


def as_text(cells: pd.Series) -> pd.Series:
    """Parquet has types of its own. An id that was stored as 12.0 is `12`."""
    text = cells.astype("str")
    return text.str.removesuffix(".0") if cells.dtype.kind == "f" else text
