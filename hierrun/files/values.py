"""One duration, size or time, as a person types it."""

import math
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hierrun.errors import InputError
from hierrun.files.limits import MAX_VALUE_CHARACTERS


def _spellings(units: dict[str, float]) -> dict[str, float]:
    return {word: factor for words, factor in units.items() for word in words.split()}


SECONDS_IN = _spellings(
    {
        "ms msec millis millisecond milliseconds": 0.001,
        "s sec secs second seconds sek": 1,
        "m mn min mins minute minutes minuti minuten": 60,
        "h hr hrs hour hours ore std stunden heures": 3600,
        "d day days": 86_400,
        "w wk week weeks": 604_800,
    }
)
# Powers of 1024 however they are spelt, as they are for schedulers.
BYTES_IN = _spellings(
    {
        "b byte bytes": 1,
        "k kb kib kilobytes": 2**10,
        "m mb mib megabytes": 2**20,
        "g gb gib gig gigabytes": 2**30,
        "t tb tib terabytes": 2**40,
        "p pb pib": 2**50,
    }
)

_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_BARE = re.compile(rf"\+?{_NUMBER}(?:e[-+]?\d+)?")
_CLOCK = re.compile(rf"(?:(\d+)(?:-|\s*d(?:ays?)?,?\s*))?(\d+):(\d\d?)(?::({_NUMBER}))?")
_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\.?(?:,|\s|and\b)*")
_ISO_DURATION = re.compile(r"p((?:\d+[wd])*)(?:t([\d.hms]+))?")
_SIZE = re.compile(rf"({_BARE.pattern})\s*([a-z]*)")
_UTC_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])([01]?\d):?([0-5]\d)?")


def parse_duration(text: str, unit_s: float = 1, pair_unit_s: float | None = None) -> float:
    """Seconds in `2h 30m`, `01:30:00`, `1-12:00:00`, `PT2H` or a bare number of `unit_s`.

    `1:30` is refused, unless `pair_unit_s` says whether it starts with hours or minutes.
    """
    tidy = _tidy(text)
    if _BARE.fullmatch(tidy):
        return _finite(float(tidy) * unit_s, text)
    if clock := _CLOCK.fullmatch(tidy):
        return _clock_seconds(clock, pair_unit_s)
    if iso := _ISO_DURATION.fullmatch(tidy):
        tidy = iso[1] + (iso[2] or "")
    tidy = re.sub(r"^(\d+\s*h\s*[0-5]\d)$", r"\1m", tidy)
    parts = _PART.findall(tidy)
    if not parts or _PART.sub("", tidy) or any(unit not in SECONDS_IN for _, unit in parts):
        raise ValueError(f"{text!r} is not a duration. Write it like 2h 30m or 02:30:00.")
    return sum(float(number) * SECONDS_IN[unit] for number, unit in parts)


def parse_size(text: str, unit_bytes: float = 1) -> float:
    """Bytes in `12GB`, `1.5 GiB`, `512m` or a bare number of `unit_bytes`."""
    size = _SIZE.fullmatch(_tidy(text))
    if not size or (size[2] and size[2] not in BYTES_IN):
        raise ValueError(f"{text!r} is not a size. Write it like 12GB or 512MB.")
    return _finite(float(size[1]) * BYTES_IN.get(size[2], unit_bytes), text)


def parse_time(text: str, timezone: str | None = None) -> datetime:
    """An ISO 8601 time or Unix seconds, in UTC. `timezone` is for a time that names none."""
    zone = find_zone(timezone)
    try:
        if re.fullmatch(r"\d{9,10}(\.\d+)?", text.strip()):
            return datetime.fromtimestamp(float(text), UTC)
        time = datetime.fromisoformat(text.strip())
        return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a time. Write it like 2025-03-25 14:30.") from None


def find_zone(name: str | None) -> tzinfo:
    if name is None or name.upper() in ("UTC", "Z"):
        return UTC
    if offset := _UTC_OFFSET.fullmatch(name):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-shift if offset[1] == "-" else shift)
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"Unknown time zone {name!r}. Give one like Europe/Berlin, UTC or +01:00."
        ) from None


def _tidy(text: str) -> str:
    """A decimal comma becomes a point, except in `1,500`, which could be either number."""
    if len(text) > MAX_VALUE_CHARACTERS:
        return ""
    return re.sub(r"(?<=\d),(?=\d)(?!\d{3}(?!\d))", ".", text.strip().lower())


def _finite(value: float, text: str) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is too large.")
    return value


def _clock_seconds(clock: re.Match[str], pair_unit_s: float | None) -> float:
    days, first, second, third = clock.groups()
    if int(second) >= 60 or float(third or 0) >= 60:
        raise ValueError(f"{clock[0]!r} is not a duration: minutes and seconds stop at 59.")
    unit_s = 3600 if days or third else pair_unit_s
    if unit_s is None:
        raise ValueError(f"{clock[0]!r} may be hours or minutes. Write it like 2h 30m or 02:30:00.")
    whole = int(days or 0) * 86_400 + (int(first) * 60 + int(second)) * unit_s / 60
    return whole + float(third or 0)
