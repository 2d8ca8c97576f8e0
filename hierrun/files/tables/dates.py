"""Read one date and time, in the spellings that are not plain ISO 8601."""

import re
from datetime import UTC, datetime, timedelta

from dateutil import parser

LAST_TIME_S = 7_258_118_400  # The year 2200.
NUMERIC_DATE = re.compile(r"(?<![\d:.-])(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?![\d:])")
_ANY_DATE = re.compile(r"(?<![\d:])(\d{4}|\d\d?)[-./_ ] ?(\d\d?)[-./_ ] ?(\d{4}|\d\d?)(?![\d:])")

# How each month's name begins, in English, German, French, Italian and Spanish.
_MONTHS = (
    "jan gen ene, feb fev fév, mar mär mrz, apr avr abr, may mai mag, jun giu, jul lug, "
    "aug ago aoû, sep set, oct okt ott, nov, dec dez dic déc"
)
_MONTH_CALLED = {name: n for n, each in enumerate(_MONTHS.split(","), 1) for name in each.split()}
# Only abbreviations that mean one thing the world over.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
# What dateutil refuses or misreads, as GMT+1 for an hour behind, or a dash before a clock.
_RESPELT = {
    r"([AP])\.M\b\.?": r"\1M",
    r"(UTC|GMT)(?=[-+])": "",
    r"^([^:]+)(?:[-_]|:(?=\d\d:\d\d:))(?=\d\d?:\d\d)": r"\1 ",
    r"(:\d\d ?[-+][\d:]+) [A-Z]+$": r"\1",
}
# Spreadsheets count days from 1900. These are 1970 and 2100.
SERIAL_DAYS = (25_569, 73_051)
_UNSET = (0, 2**31 - 1, 2**32 - 2, 2**32 - 1)


class _Words(parser.parserinfo):
    def month(self, name: str) -> int | None:
        return _MONTH_CALLED.get(name[:3].lower())

    def weekday(self, name: str) -> int | None:
        return super().weekday(name[:3])

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Give a year of two digits its century, which dateutil would take from today's date."""
        return year if year >= 100 or century_specified else 1970 + (year - 70) % 100


_PARSER = parser.parser(_Words())


def parse_date(text: str, order: str | None, *, serials: bool) -> tuple[float, bool]:
    """Seconds since 1970, and whether they are on the local clock rather than in UTC."""
    is_compact = re.fullmatch(r"(19|20)\d{6}(\d{6})?", text)
    if not is_compact and re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?", text):
        return _from_number(float(text.replace(",", ".")), serials)
    text = _ANY_DATE.sub(lambda date: _as_iso(date, order or "dmy"), text, count=1)
    text = text.upper()
    for spelling, plain in _RESPELT.items():
        text = re.sub(spelling, plain, text)
    # dateutil knows neither the midnight that ends a day nor a leap second.
    text, days = re.subn(r"(?<=[ T])24(?=:\d\d)", "00", text)
    text, seconds = re.subn(r"(?<=:\d\d:)60", "59", text)
    time = _parsed(text) + timedelta(days, seconds)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp(), time.tzinfo is None


def _as_iso(date: re.Match[str], order: str) -> str:
    """Put a date's numbers in order. dateutil would swap a day and a month that do not fit."""
    parts = dict(zip("ymd" if len(date[1]) == 4 else order, date.group(1, 2, 3), strict=True))
    if len(parts["y"]) not in (2, 4):
        raise ValueError
    return f"{_PARSER.info.convertyear(int(parts['y'])):04}-{parts['m']:0>2}-{parts['d']:0>2}"


def _parsed(text: str) -> datetime:
    if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?", text):  # Much quicker.
        return datetime.fromisoformat(text)
    # dateutil fills in what is missing, so only a whole date reads alike from two defaults.
    first, second = (
        _PARSER.parse(text, datetime(2000 + n, n, n), tzinfos=_offset_s) for n in (1, 3)
    )
    # It also takes a day that no month has for the year.
    if first != second or re.match(r"(3[2-9]|[4-9]\d)\D", text):
        raise ValueError
    return first


def _offset_s(name: str | None, offset_s: int | None) -> int | None:
    if offset_s is not None or name is None:
        return offset_s
    if name.lower() not in _ZONE_HOURS:
        raise ValueError
    return _ZONE_HOURS[name.lower()] * 3600


def _from_number(number: float, serials: bool) -> tuple[float, bool]:
    if number in _UNSET:
        return float("nan"), False
    if serials and SERIAL_DAYS[0] <= number <= SERIAL_DAYS[1]:
        return round((number - SERIAL_DAYS[0]) * 86_400), True
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second <= LAST_TIME_S:
            return number / per_second, False
    raise ValueError
