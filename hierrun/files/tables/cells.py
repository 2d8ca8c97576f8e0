"""Parse a column quickly: histories repeat themselves, so each distinct value is read once."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hierrun.errors import InputError
from hierrun.files.limits import MAX_VALUE_CHARACTERS
from hierrun.files.report import quoted
from hierrun.files.source import FAULT

Bulk = Callable[[pa.Array], NDArray[np.float64]]

UNKNOWN_WORDS = {"-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat"}  # noqa: RUF001
UNKNOWN_WORDS |= {"null", "(null)", "none", "unknown", "invalid", "not_set", "-1", "-1.0", "\\n"}


def each_distinct(
    cells: pd.Series, parse: Callable[[str], float], problem: str, bulk: Bulk | None = None
) -> tuple[pd.Series, pd.Series]:
    """The numbers, and a fault for each cell at which `parse` raises ValueError.

    `bulk` reads the usual spellings all at once, and leaves NaN where `parse` is needed.
    """
    codes, distinct = cells.factorize()
    numbers = np.full(len(distinct) + 1, np.nan)
    is_bad = np.zeros(len(distinct) + 1, dtype=bool)
    if bulk and len(distinct):
        numbers[:-1] = bulk(as_arrow(pd.Index(distinct)))
    is_plain = ~np.isnan(numbers[:-1])
    for at, text in zip(np.flatnonzero(~is_plain), distinct[~is_plain].tolist(), strict=True):
        try:
            if text.lower() not in UNKNOWN_WORDS:
                numbers[at] = parse(text) if len(text) <= MAX_VALUE_CHARACTERS else math.inf
        except InputError:
            raise
        except (ValueError, OverflowError):
            is_bad[at] = True
    is_bad |= np.isinf(numbers)
    numbers[is_bad] = np.nan
    bad = cells[is_bad[codes]] if is_bad.any() else cells.iloc[:0]
    return pd.Series(numbers[codes], cells.index, copy=False), faults_of(bad, problem)


def plain_numbers(unit: float) -> Bulk:
    """For `each_distinct`: bare numbers of `unit`, but for `1.500`, which may be either of two."""
    return lambda text: _parts(text, r"(?P<n>\d{1,18}(?:\.(?:\d\d?|\d{4,30}))?)")[0] * unit


def clocks(text: pa.Array) -> NDArray[np.float64]:
    """For `each_distinct`: seconds in [days-]hours:minutes:seconds."""
    pattern = r"(?:(?P<d>\d{1,5})-)?(?P<h>\d{1,6}):(?P<m>[0-5]\d):(?P<s>[0-5]\d)"
    days, hours, minutes, seconds = _parts(text, pattern)
    return ((np.nan_to_num(days) * 24 + hours) * 60 + minutes) * 60 + seconds


def kilobytes(text: pa.Array) -> NDArray[np.float64]:
    """For `each_distinct`: bytes in `2048K`, as sacct gives most steps' memory."""
    digits = pc.utf8_slice_codeunits(text, 0, -1)
    is_usual = pc.and_(pc.ends_with(text, "K"), pc.ascii_is_decimal(digits))
    numbers = pc.if_else(is_usual, digits, None).cast(pa.float64())
    return np.asarray(numbers.to_numpy(zero_copy_only=False) * 1024)


def _parts(text: pa.Array, pattern: str) -> list[NDArray[np.float64]]:
    groups = pc.extract_regex(text, f"^{pattern}$").flatten()
    filled = (pc.if_else(pc.equal(group, ""), None, group) for group in groups)
    return [group.cast(pa.float64()).to_numpy(zero_copy_only=False) for group in filled]


def as_arrow(cells: pd.Series | pd.Index) -> pa.Array:
    text = pa.array(cells)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def renamed(cells: pd.Series, rename: Callable[[str], str | None]) -> pd.Series:
    codes, distinct = cells.factorize()
    names = pa.array([rename(str(text)) for text in distinct.tolist()], pa.large_string())
    return pd.Series(pd.array(names.take(pa.array(codes, mask=codes < 0)), "str"), cells.index)


def is_tidy(text: pa.Array | pa.ChunkedArray) -> bool:
    """Whether each value is printable ASCII with no blank at either end, told from its bytes."""
    if isinstance(text, pa.ChunkedArray):
        return all(map(is_tidy, text.chunks))
    if text.null_count == len(text):
        return True
    _, offsets, data = text.cast(pa.large_string()).buffers()
    edges = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    letters = np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]]
    filled = edges[1:] > edges[:-1]
    if np.count_nonzero(filled) != len(text) - text.null_count or letters.max() > ord("~"):
        return False
    if (lowest := letters.min()) != ord(" "):
        return bool(lowest > ord(" "))
    ends = np.concatenate([edges[:-1][filled], edges[1:][filled] - 1]) - edges[0]
    return bool(letters[ends].min() > ord(" "))


def faults_of(cells: pd.Series, problem: str) -> pd.Series:
    return renamed(cells, lambda cell: f"{cells.name} {problem}: {quoted(cell)}")


def mark(frame: pd.DataFrame, faults: pd.Series) -> None:
    """Record faults in a reader's frame. A row keeps its first."""
    if len(faults):
        frame[FAULT] = frame[FAULT].fillna(faults)


def as_text(cells: pd.Series) -> pd.Series:
    """The cells as text, whatever type Parquet gave them. An id stored as 12.0 is `12`."""
    text = cells.astype("str")
    return text.str.removesuffix(".0") if cells.dtype.kind == "f" else text
