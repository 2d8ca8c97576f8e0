"""Numbers as people write them: `1.234,5`, `1,234.5`, `1 234`, `12 GB`, `2h 30m`."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence, Set

import numpy as np
import pandas as pd

from hierrun.files.report import quoted
from hierrun.files.source import Source
from hierrun.files.tables.cells import as_text, each_distinct, faults_of, plain_numbers
from hierrun.files.tables.headings import squeezed
from hierrun.files.values import BYTES_IN, SECONDS_IN, parse_duration, parse_size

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
_TOTAL = re.compile(r"(?i)(grand |sub[- ]?)?(total[ei]?s?|summe|sum|gesamt|average|mean|media)\W*")
_CLOCK_PAIR = r"\d+:\d\d?"


class Numbers:
    """Reads the numeric columns of one table, which share a decimal mark."""

    def __init__(
        self,
        columns: Sequence[pd.Series],
        delimiter: str | None,
        source: Source,
        stored_numbers: Set[str] | None = None,
    ) -> None:
        self._stored = stored_numbers or set()
        self._columns = [self._typed_in(cells) for cells in columns if cells.dtype == "str"]
        # A workbook's text cells are as people wrote them, like those pasted from it with tabs.
        self._delimiter = delimiter if stored_numbers is None else "\t"
        self._source = source

    def counts(self, cells: pd.Series, nouns: Sequence[str], *, whole: bool) -> _Parsed:
        """Read plain numbers. `nouns` may follow the number, as in `8 cores`."""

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
        def mark_given(seen: str) -> str:
            return self._decimal_mark(self._typed_in(cells), seen, whole)

        def parse_plain(text: str) -> float:
            return parse(text if text in self._stored else in_plain_digits(text, mark_given))

        return each_distinct(cells, parse_plain, problem, plain_numbers(unit) if unit else None)

    def _typed_in(self, cells: pd.Series) -> pd.Series:
        return cells[~cells.isin(self._stored)] if self._stored else cells

    def _decimal_mark(self, cells: pd.Series, seen: str, whole: bool) -> str:
        """Which mark is the decimal one, given a number like 1,500 that has the mark `seen`."""
        if given := self._source.options.decimal:
            return "," if given == "comma" else "."
        if mark := decimal_mark(seen, self._delimiter, ([cells], self._columns), whole=whole):
            return mark
        unclear = cells[cells.str.contains(_EITHER.replace("[.,]", re.escape(seen)))]
        # Nobody has 1.234 elements.
        if whole and (not unclear.str.endswith("000").all() or seen + str(self._delimiter) == ",,"):
            return "." if seen == "," else ","
        place = f"{self._source.place} {unclear.index[0]}: " if len(unclear) else ""
        raise self._source.refusal(
            f"{place}{cells.name} has {quoted(next(iter(unclear), seen))}, where {seen!r} may mark "
            "decimals or thousands. Give --decimal point or --decimal comma."
        )


def in_plain_digits(text: str, mark_given: Callable[[str], str]) -> str:
    """The text with decimal points, and no marks between thousands.

    For a number like `1,500`, `mark_given` is shown its mark and says which is the decimal one.
    """

    def plain(digits: re.Match[str]) -> str:
        number = digits[0]
        if re.fullmatch(_EITHER, number) and digits.string[digits.start() - 1] != ":":
            seen = number[-4]
            return number.replace(seen, "." if mark_given(seen) == seen else "")
        if re.fullmatch(r"[1-9]\d{0,2}((,\d{3})+\.\d+|(,\d{3}){2,})", number):
            return number.replace(",", "")
        if re.fullmatch(r"[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})", number):
            number = number.replace(".", "")
        return number.replace(",", ".")

    return _DIGITS.sub(plain, _GROUP_GAP.sub("", unicodedata.normalize("NFKC", text)))


def decimal_mark(
    seen: str, delimiter: str | None, samples: Iterable[Sequence[pd.Series]], *, whole: bool = False
) -> str | None:
    """The decimal mark of a table that has `seen` in a number like `1,500`, if anything tells.

    The first sample of columns whose numbers show only one mark decides, or else the delimiter.
    """
    if seen == "." and delimiter is None:
        return "."
    for columns in samples:
        comma, point = (
            any(column.str.contains(shape.replace("(", "(?:")).any() for column in columns)
            for shape in (_SHOWS_COMMA, _SHOWS_POINT)
        )
        if comma != point:
            return "," if comma else "."
    return "." if seen == "." and delimiter != ";" and not whole else None


def is_total(label: str, *, of_group: bool = False) -> bool:
    """Whether a row's label calls it a total or a mean. That of a group may name it first."""
    return _TOTAL.fullmatch(re.sub(r"^.+ (?=\w)", "", label) if of_group else label) is not None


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
