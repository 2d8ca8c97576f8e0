"""One date and time, in the spellings that are not plain ISO 8601."""

import re
from datetime import datetime, timedelta

from hierrun.jobs.reading.records import LAST_TIME_S

_EPOCH = datetime(1970, 1, 1)
NUMERIC_DATE = re.compile(r"(?<![\d:.-])(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?![\d:])")

_CLOCK = re.compile(
    r"(?:T|(?<![\d:+]))(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?:\s*([ap])\.?m\b\.?)?"
    r"(?:\s*(?:UTC|GMT)?([-+])(\d\d):?(\d\d)?(?!\d))?",
    re.IGNORECASE,
)
_MONTHS = {
    name: number
    for number, names in enumerate(
        [
            "jan gen ene",
            "feb fev fév",
            "mar mär mrz",
            "apr avr abr",
            "may mai mag",
            "jun giu",
            "jul lug",
            "aug ago aoû",
            "sep set",
            "oct okt ott",
            "nov",
            "dec dez dic déc",
        ],
        start=1,
    )
    for name in names.split()
}
_FILLERS = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|at|of|t")
# Only abbreviations that mean one thing the world over.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_EXCEL_EPOCH_DAYS = 25_569
# Spreadsheets count days from 1900. These are 1970 and 2100.
SERIAL_DAYS = (25_569, 73_051)
_UNSET = (0, 2**31 - 1, 2**32 - 2, 2**32 - 1)


def parse_date(text: str, order: str | None, *, serials: bool) -> tuple[float, bool]:
    """Seconds since 1970, and whether they are on the local clock rather than in UTC."""
    if re.fullmatch(r"(19|20)\d{6}(T?\d{6})?", text):
        digits = text.replace("T", "").ljust(14, "0")
        return _seconds(datetime.strptime(digits, "%Y%m%d%H%M%S")), True
    if re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?", text):
        return _from_number(float(text.replace(",", ".")), serials)
    clock = _CLOCK.search(text)
    rest = (text[: clock.start()] + " " + text[clock.end() :] if clock else text).lower()
    words = [word for word in re.findall(r"[^\W\d]+", rest) if not _FILLERS.fullmatch(word)]
    offsets = [_ZONE_HOURS[word] * 3600 for word in words if word in _ZONE_HOURS]
    if clock and clock[5]:
        offsets = [int(clock[5] + "1") * (int(clock[6]) * 3600 + int(clock[7] or 0) * 60)]
    day = _day(re.findall(r"\d+", rest), [w for w in words if w not in _ZONE_HOURS], order)
    seconds = _seconds(day + _time_of_day(clock) if clock else day)
    return (seconds - offsets[0], False) if offsets else (seconds, True)


def _from_number(number: float, serials: bool) -> tuple[float, bool]:
    if number in _UNSET:
        return float("nan"), False
    if serials and SERIAL_DAYS[0] <= number <= SERIAL_DAYS[1]:
        return round((number - _EXCEL_EPOCH_DAYS) * 86_400), True
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second <= LAST_TIME_S:
            return number / per_second, False
    raise ValueError


def _day(numbers: list[str], words: list[str], order: str | None) -> datetime:
    if words:
        if len(words) > 1 or words[0][:3] not in _MONTHS:
            raise ValueError
        day, year = numbers[::-1] if len(numbers[0] if numbers else "") == 4 else numbers
        month = str(_MONTHS[words[0][:3]])
    else:
        order = "ymd" if numbers and len(numbers[0]) == 4 else order or "dmy"
        parts = dict(zip(order, numbers, strict=True))
        year, month, day = parts["y"], parts["m"], parts["d"]
    if len(year) not in (2, 4):
        raise ValueError
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    return datetime(century + int(year), int(month), int(day))


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
    if hour > (12 if clock[4] else 24) or minute > 59 or second >= 61:
        raise ValueError
    if clock[4]:
        hour = hour % 12 + (12 if clock[4].lower() == "p" else 0)
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _seconds(time: datetime) -> float:
    return (time - _EPOCH).total_seconds()
