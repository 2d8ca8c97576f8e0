"""Dates and times of day, as solvers write them in the locale of the machine that ran the job."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

_CLOCK = re.compile(r"(?<![\d.:])(\d\d?)[:.时時시] ?(\d\d)[:.分분] ?(\d\d)(?:\.\d+)?(?![\d:])")
_MORNING = re.compile(r"(?<![a-z])a\.? ?m(?![a-z])|上午|午前|오전|π\.?μ", re.I)
_AFTERNOON = re.compile(r"(?<![a-z])p\.? ?m(?![a-z])|下午|午後|오후|μ\.?μ", re.I)
_ZONE = re.compile(r" (?:[A-Z]{3,5}|[-+]\d{2,4})(?= *$| +\d{4} *$)")
_SUMMER_TIME = re.compile(r" (?:[A-Z]+DT|[CEMW]EST|MESZ|BST)")
# How each month's name begins in the languages of Europe. A dot stands for an accented letter.
_MONTHS = (
    "jan ene gen sty oca",
    "feb f.v lut",
    "m.r mrz mrt",
    "apr avr abr kwi",
    "may mai mag mei maj",
    "jun juin giu cze",
    "jul juil lug lip",
    "aug ago ao. sie",
    "sep set wrz",
    "oct okt ott out",
    "nov lis",
    "d.c dez des gru",
)
_MONTH_PATTERNS = [re.compile(names.replace(" ", "|"), re.I) for names in _MONTHS]


def timestamp(text: str) -> datetime | None:
    """A date and time of day. One that could be read two ways, as 01/05/2024 can, is unknown."""
    readings = _readings(text)
    if "mdy" in readings and _is_twelve_hour(text):  # As in the United States.
        return readings["mdy"]
    return next(iter(readings.values())) if len(set(readings.values())) == 1 else None


def start_and_span(
    stamps: Sequence[str], near: datetime | None = None
) -> tuple[datetime | None, float | None]:
    """When a log's time stamps begin, and the seconds that they cover.

    They all have one order of day and month, in which they run forwards. Where several orders
    fit, the one that starts within a day of `near` is taken.
    """
    if not stamps:
        return None, None
    readings = [_readings(stamp) for stamp in stamps]
    orders = set(readings[0]).intersection(*readings)
    fits = {(readings[0][order], readings[-1][order]) for order in orders}
    change = _clock_change(stamps[0], stamps[-1])
    fits = {(first, last - change) for first, last in fits if first <= last - change}
    fits = {fit for fit in fits if near and abs(fit[0] - near) < timedelta(days=1)} or fits
    if fits:
        first, last = min(fits, key=lambda fit: fit[1] - fit[0])
        return first if len(fits) == 1 else timestamp(stamps[0]), (last - first).total_seconds()
    # Within one day, the date's language does not matter.
    (day, begun), (last_day, ended) = _day_and_clock(stamps[0]), _day_and_clock(stamps[-1])
    if begun is None or ended is None or day != last_day or ended < begun:
        return None, None
    return None, (ended - begun).total_seconds()


def is_stamp(line: str) -> bool:
    """Whether a line looks like a date and a time of day alone, in whatever language."""
    day, clock = _day_and_clock(line)
    return clock is not None and len(re.findall(r"\d+", day)) in (2, 3) and not set(day) & set(":=")


def _clock_change(first: str, last: str) -> timedelta:
    """How far the clocks went forward between two stamps, if both name their zones."""
    before, after = (_ZONE.search(stamp) for stamp in (first, last))
    if not (before and after):
        return timedelta(0)
    was_summer, is_summer = (bool(_SUMMER_TIME.fullmatch(zone[0])) for zone in (before, after))
    return timedelta(hours=is_summer - was_summer)


def _is_twelve_hour(text: str) -> bool:
    return bool(_MORNING.search(text) or _AFTERNOON.search(text))


def _day_and_clock(text: str) -> tuple[str, timedelta | None]:
    """Split a stamp into the words of its date, and the time since midnight."""
    if not (clocks := list(_CLOCK.finditer(text))):
        return text, None
    clock = clocks[-1]  # 01.05.24 looks like one too.
    hour, minute, second = map(int, clock.groups())
    if _is_twelve_hour(text):
        hour = hour % 12 + (12 if _AFTERNOON.search(text) else 0)
    day = text[: clock.start()] + _ZONE.sub("", text[clock.end() :])
    day = " ".join(_AFTERNOON.sub("", _MORNING.sub("", day)).split()).rstrip(" .")
    is_valid = hour < 24 and minute < 60 and second < 62
    return day, timedelta(hours=hour, minutes=minute, seconds=second) if is_valid else None


def _readings(text: str) -> dict[str, datetime]:
    """What a stamp would mean, by each order of year, month and day that it could have."""
    day, clock = _day_and_clock(text[:200])
    numbers = re.findall(r"[0-9]+", day)
    # A weekday comes first, and `mar` is Tuesday too.
    words = re.findall(r"[^\W\d]+", day)
    months = [n for word in words for n, name in enumerate(_MONTH_PATTERNS, 1) if name.match(word)]
    has_year = any(len(number) == 4 for number in numbers) or re.search(r"\d-\w{3}-\d\d$", day)
    if len(numbers) == 2 and months and has_year:
        numbers, orders = [str(months[-1]), *sorted(numbers, key=len)], ["mdy"]
    elif len(numbers) == 3 and len(numbers[0]) == 4:
        orders = ["ymd"]
    elif len(numbers) == 3:
        orders = ["dmy", "mdy"] if "/" in day else ["dmy"]
    else:
        return {}
    readings = {}
    for order in orders if clock is not None else ():
        parts = dict(zip(order, map(int, numbers), strict=True))
        year = parts["y"] + (2000 if parts["y"] < 100 else 0)
        if 1970 < year < 2200:
            with suppress(ValueError, OverflowError):
                readings[order] = datetime(year, parts["m"], parts["d"]) + (clock or timedelta(0))
    return readings
