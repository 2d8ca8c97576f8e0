"""Numbers as people write them: `1.234,5`, `1,234.5`, `1 234`, `12 GB`, `2h 30m`."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from hierrun.files.tables.cells import as_text, each_distinct, faults_of, plain_numbers
from hierrun.files.values import BYTES_IN, SECONDS_IN, parse_duration, parse_size
from hierrun.jobs.reading.names import squeezed
from hierrun.jobs.reading.report import quoted
from hierrun.jobs.reading.source import Source

_Parsed = tuple[pd.Series, pd.Series]

_DIGITS = re.compile(r"\d[\d.,]*\d")
_GROUP_GAP = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_EITHER = r"[1-9]\d{0,2}[.,]\d{3}"
# A number that only a decimal comma can explain. With the marks swapped, only a decimal point.
_SHOWS_COMMA = r"\d,(\d\d?|\d{4,})([^\d.,]|$)|(^0|\d{4}),\d|\d\.\d{3}[.,]\d"
_SHOWS_POINT = r"\d\.(\d\d?|\d{4,})([^\d.,]|$)|(^0|\d{4})\.\d|\d,\d{3}[.,]\d"
_COUNT = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?([kKM%]?)(?:\b ?([A-Za-z]+))?")
_MULTIPLES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "%": 0.01}
_NO_LIMIT = ("unlimited", "infinite", "infinity", "inf", "partitionlimit", "nolimit")
_FLAGS = dict.fromkeys(
    ["1", "true", "t", "yes", "y", "on", "x", "si", "ja", "oui", "wahr", "vero", "vrai"], 1.0
)
_FLAGS |= dict.fromkeys(
    ["0", "false", "f", "no", "n", "off", "nein", "non", "falsch", "falso", "faux"], 0.0
)
_NEEDS_UNIT = "[0-9.,' \xa0\u202f]*[1-9][0-9.,' \xa0\u202f]*([eE][-+]?[0-9]+)?"
_CLOCK_PAIR = r"\d+:\d\d?"


class Numbers:
    """Reads the numeric columns of one table, which share a decimal mark."""

    def __init__(self, columns: Sequence[pd.Series], delimiter: str | None, source: Source) -> None:
        self._columns = [cells for cells in columns if cells.dtype == "str"]
        self._delimiter = delimiter
        self._source = source

    def counts(self, cells: pd.Series, nouns: Sequence[str], *, whole: bool) -> _Parsed:
        """`nouns` may follow the number, as in `8 cores`."""

        def parse(text: str) -> float:
            for noun in nouns:
                text = re.sub(rf"\s*{re.escape(noun)}?$", "", text, flags=re.IGNORECASE)
            found = _COUNT.fullmatch(text)
            if not found or found[3] or (whole and found[1].startswith("-")):
                raise ValueError
            return float(found[1]) * _MULTIPLES[found[2]]

        return self._read(cells, parse, "is not a number", 1, whole=whole)

    def durations(self, cells: pd.Series, unit: str | None, *, is_limit: bool = False) -> _Parsed:
        if cells.dtype.kind == "m":
            cells, unit = cells.dt.total_seconds(), "s"
        unit_s = SECONDS_IN[unit] if unit else None
        pair_unit_s = max(unit_s, 60) if unit_s and unit_s <= 3600 else None

        def parse(text: str) -> float:
            if is_limit and squeezed(text) in _NO_LIMIT:
                return math.nan
            return parse_duration(text, unit_s or math.nan, pair_unit_s)

        numbers, faults = self._quantity(cells, parse, "a duration", unit_s)
        # 1.1 h is 3960 s, not 3960.0000000000005.
        return numbers if unit_s == 1 else numbers.round(6), faults

    def sizes(self, cells: pd.Series, unit: str | None) -> _Parsed:
        unit_bytes = BYTES_IN[unit] if unit else None

        def parse(text: str) -> float:
            return parse_size(text, unit_bytes or math.nan)

        numbers, faults = self._quantity(cells, parse, "a size", unit_bytes)
        return numbers.round(), faults

    def _quantity(
        self, cells: pd.Series, parse: Callable[[str], float], kind: str, unit: float | None
    ) -> _Parsed:
        def zero_or_parsed(text: str) -> float:
            return 0 if re.fullmatch(r"0[0.:]*", text) else parse(text)

        problem = f"is not {kind}" if unit else f"is not {kind} with its unit"
        return self._read(cells, zero_or_parsed, problem, unit)

    def _read(
        self,
        cells: pd.Series,
        parse: Callable[[str], float],
        problem: str,
        unit: float | None,
        *,
        whole: bool = False,
    ) -> _Parsed:
        if cells.dtype.kind in "iuf" and unit:
            numbers = cells.astype(float)
            if not (np.isinf(numbers) | (numbers < 0)).any():
                return numbers * unit, faults_of(cells[:0], problem)
        cells = as_text(cells)

        @functools.cache
        def decimal_mark(seen: str) -> str:
            return self._decimal_mark(cells, seen, whole)

        def plain(digits: re.Match[str]) -> str:
            text = digits[0]
            if re.fullmatch(_EITHER, text) and digits.string[digits.start() - 1] != ":":
                is_decimal = decimal_mark(text[-4]) == text[-4]
                return text.replace(text[-4], "." if is_decimal else "")
            if re.fullmatch(r"[1-9]\d{0,2}((,\d{3})+\.\d+|(,\d{3}){2,})", text):
                return text.replace(",", "")
            if re.fullmatch(r"[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})", text):
                text = text.replace(".", "")
            return text.replace(",", ".")

        def parse_plain(text: str) -> float:
            text = _GROUP_GAP.sub("", unicodedata.normalize("NFKC", text))
            return parse(_DIGITS.sub(plain, text))

        return each_distinct(cells, parse_plain, problem, plain_numbers(unit) if unit else None)

    def _decimal_mark(self, cells: pd.Series, seen: str, whole: bool) -> str:
        """Which mark is the decimal one, given a number like 1,500 that has the mark `seen`."""
        if given := self._source.options.decimal:
            return "," if given == "comma" else "."
        if seen == "." and self._delimiter is None:
            return "."
        for columns in ([cells], self._columns):
            comma, point = (
                any(column.str.contains(shape.replace("(", "(?:")).any() for column in columns)
                for shape in (_SHOWS_COMMA, _SHOWS_POINT)
            )
            if comma != point:
                return "," if comma else "."
        unclear = cells[cells.str.contains(_EITHER.replace("[.,]", re.escape(seen)))]
        # Nobody has 1.234 elements.
        if whole and (not unclear.str.endswith("000").all() or seen + str(self._delimiter) == ",,"):
            return "." if seen == "," else ","
        if seen == "." and self._delimiter != ";" and not whole:
            return "."
        place = f"{self._source.place} {unclear.index[0]}: " if len(unclear) else ""
        raise self._source.refusal(
            f"{place}{cells.name} has {quoted(next(iter(unclear), seen))}, where {seen!r} may mark "
            "decimals or thousands. Give --decimal point or --decimal comma."
        )


def flags(cells: pd.Series) -> _Parsed:
    def parse(text: str) -> float:
        word = re.sub(r"^([01])[.,]0+$", r"\1", text)
        if word.startswith("-") or squeezed(word) not in _FLAGS:
            raise ValueError
        return _FLAGS[squeezed(word)]

    return each_distinct(as_text(cells), parse, "is not yes or no")


def lacks_unit(cells: pd.Series) -> object | None:
    """A value like `90` or `1:30`, if most of the column is so. A few are only damaged cells."""
    if cells.dtype.kind == "m":
        return None
    text = as_text(cells.dropna())
    bare = text[text.str.fullmatch(f"{_NEEDS_UNIT}|{_CLOCK_PAIR}")]
    worded = text.str.contains(r"\d\s*[A-DF-Za-df-z]|:\d+:").sum()
    return bare.iloc[0] if len(bare) >= max(worded, 1) else None
