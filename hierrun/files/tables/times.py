"""A table's time columns. They share a date order and a zone, and settle each other's doubts."""

import contextlib
import functools
import itertools
from collections.abc import Collection, Mapping
from datetime import UTC, tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hierrun.files.report import quoted
from hierrun.files.source import Source
from hierrun.files.tables.cells import as_text, each_distinct, faults_of
from hierrun.files.tables.dates import LAST_TIME_S, NUMERIC_DATE, SERIAL_DAYS, parse_date
from hierrun.files.values import find_zone

UTC_ASSUMED = "times name no zone, and were read as UTC. If wrong, give --timezone."

_Instants = NDArray[np.datetime64]

_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_OFFSET = r"(Z|[-+][01]\d:?[0-5]\d)"
_UNIX = r"^1\d{9}$"
_NEVER = np.datetime64("NaT", "us")
_ZERO, _SECOND_DAY, _LAST = (np.datetime64(second, "s") for second in (0, 86_400, LAST_TIME_S))
_QUARTER_HOUR_US = 900_000_000
_OUT_OF_ORDER_S = 1e9  # Worse than any misfit of the span.


def read_times(
    columns: Mapping[str, pd.Series],
    last_span_s: pd.Series | None,
    source: Source,
    in_utc: Collection[str] = (),
) -> tuple[dict[str, pd.Series], list[pd.Series]]:
    """The columns in UTC, and their faults.

    They are given in the order of their events, and `last_span_s` lies between the last two.
    """
    parts = {name: _Column(cells) for name, cells in columns.items()}
    order = _date_order([part.others for part in parts.values()], source)
    faults = [part.read_others(order) for part in parts.values()]
    zone = find_zone(source.options.timezone)
    early, late = {}, {}
    for name, part in parts.items():
        early[name] = late[name] = part.times
        if name in in_utc or not (part.is_local & ~np.isnat(part.times)).any():
            continue
        if source.options.timezone is None:
            source.assume(UTC_ASSUMED)
        if zone is not UTC:
            early[name], late[name] = _in_utc(part.times, part.is_local, zone)
    _settle_repeated_hour(early, late, last_span_s)
    times = {name: pd.Series(early[name], columns[name].index) for name in parts}
    return {name: column.dt.tz_localize("UTC") for name, column in times.items()}, faults


class _Column:
    """ISO 8601 and Unix seconds are read in bulk, and the rest one distinct value at a time."""

    def __init__(self, cells: pd.Series) -> None:
        self.times: _Instants = np.full(len(cells), _NEVER)
        self.is_local = np.ones(len(cells), dtype=bool)
        if cells.dtype.kind == "M":
            self.is_local[:] = cells.dt.tz is None
            naive = cells if cells.dt.tz is None else cells.dt.tz_convert(None)
            self.times[:] = naive.to_numpy("datetime64[us]")
        else:
            cells = as_text(cells)
            self._read_in_bulk(pa.chunked_array(pa.array(cells)))
        is_early = (self.times < _ZERO) | ((self.times < _SECOND_DAY) & self.is_local)
        self.times[is_early | (self.times > _LAST)] = _NEVER
        self._is_other = np.isnat(self.times) & cells.notna().to_numpy()
        self.others = as_text(cells[self._is_other])

    def _read_in_bulk(self, text: pa.ChunkedArray) -> None:
        is_usual = pc.equal(pc.binary_length(text), len("2025-03-25T14:30:00")).fill_null(False)
        with contextlib.suppress(pa.ArrowInvalid):
            usual = text if pc.all(is_usual).as_py() else pc.if_else(is_usual, text, None)
            self.times[:] = usual.cast(pa.timestamp("us")).to_numpy()
        rows = np.flatnonzero(np.isnat(self.times))
        if len(rows):
            self._read_patterns(text.take(rows).combine_chunks(), rows)

    def _read_patterns(self, text: pa.Array, rows: NDArray[np.intp]) -> None:
        for pattern, is_local, parse in (
            (f"{_ISO}$", True, functools.partial(_from_iso, zone=None)),
            (f"{_ISO}{_OFFSET}$", False, functools.partial(_from_iso, zone="UTC")),
            (_UNIX, False, _from_unix),
        ):
            fits = np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))
            if fits.any():
                self.times[rows[fits]] = parse(text.filter(fits))
                self.is_local[rows[fits]] = is_local
                text, rows = text.filter(~fits), rows[~fits]

    def read_others(self, order: str | None) -> pd.Series:
        numbers = pd.to_numeric(self.others.str.replace(",", "."), errors="coerce").dropna()
        # Seconds from the start of a log pass through the same range, but do not stay in it.
        serials = bool(numbers[numbers > 0].between(*SERIAL_DAYS).all())
        parse = functools.cache(functools.partial(parse_date, order=order, serials=serials))
        seconds, faults = each_distinct(self.others, lambda text: parse(text)[0], "is not a time")
        is_local, _ = each_distinct(self.others, lambda text: parse(text)[1], "")
        absurd = (seconds < -86_400) | (seconds > LAST_TIME_S)
        # Programs that do not know a time often print the zero of their clock.
        known = seconds.where((seconds >= 86_400) & ~absurd).to_numpy()
        self.times[self._is_other] = (known * 1e6).round().astype("datetime64[us]")
        self.is_local[self._is_other] = is_local == 1
        both: list[pd.Series] = [faults, faults_of(self.others[absurd], "is not a time")]
        return pd.Series(pd.concat(both))


def _from_iso(text: pa.Array, zone: str | None) -> _Instants:
    try:
        return np.asarray(text.cast(pa.timestamp("us", zone)))
    except pa.ArrowInvalid:  # Such as 30 February.
        times = pd.to_datetime(text.to_pandas(), format="ISO8601", errors="coerce", utc=True)
        return np.asarray(times.to_numpy("datetime64[us]"))


def _from_unix(text: pa.Array) -> _Instants:
    return np.asarray(text.cast(pa.int64())).astype("datetime64[s]")


def _in_utc(times: _Instants, is_local: NDArray[np.bool_], zone: tzinfo) -> list[_Instants]:
    """The earlier and the later reading, which differ in the hour that clocks repeat."""
    # Clocks change on a quarter of an hour, so each quarter is looked up only once.
    ticks = times.view(np.int64)
    codes, quarters = pd.factorize(ticks.clip(ticks[~np.isnat(times)].min()) // _QUARTER_HOUR_US)
    local = pd.DatetimeIndex((quarters * _QUARTER_HOUR_US).astype("datetime64[us]"))
    shifts = [
        local.tz_localize(zone, np.full(len(local), is_summer), pd.Timedelta(hours=1))
        .tz_convert(None)
        .to_numpy("datetime64[us]")
        for is_summer in (True, False)
    ]
    readings = (np.minimum(*shifts) - local.to_numpy(), np.maximum(*shifts) - local.to_numpy())
    return [times + shift[codes] * is_local for shift in readings]


def _date_order(columns: list[pd.Series], source: Source) -> str | None:
    """Whether 03/04/2025 is in March or April, as the option or a date like 25/03/2025 says."""
    if source.options.date_order:
        return source.options.date_order
    shown: dict[str, tuple[pd.Series, str]] = {}
    for cells in columns:
        for text in cells.unique().tolist():
            if (date := NUMERIC_DATE.search(text)) and int(date[1]) != int(date[3]):
                first, second = int(date[1]), int(date[3])
                if min(first, second) in range(1, 13) and max(first, second) <= 31:
                    unclear = "dotted" if date[2] == "." else "either"
                    order = "dmy" if first > 12 else "mdy" if second > 12 else unclear
                    shown.setdefault(order, (cells, text))
    orders = shown.keys() & {"dmy", "mdy"}
    if len(orders) == 1:
        return orders.pop()
    if shown.keys() == {"dotted"}:
        source.assume("dates with dots were read day first. If wrong, give --date-order mdy.")
    elif shown:
        cells, text = shown.get("either") or shown["mdy"]
        doubt = "others put the day first" if orders else "it may put the day or the month first"
        raise source.refusal(
            f"{source.place} {cells.index[cells == text][0]}: {cells.name} has {quoted(text)}, and "
            f"{doubt}. Give --date-order dmy or --date-order mdy."
        )
    return None


def _settle_repeated_hour(
    early: dict[str, _Instants], late: dict[str, _Instants], last_span_s: pd.Series | None
) -> None:
    """When clocks go back, pick in `early` the readings that keep a row's order and span."""
    doubtful = np.flatnonzero(np.any([late[name] > early[name] for name in early], axis=0))
    if not len(doubtful):
        return
    choices = [
        np.array([side[name][doubtful] for name, side in zip(early, sides, strict=True)])
        for sides in itertools.product((early, late), repeat=len(early))
    ]
    costs = []
    for choice in choices:
        seconds = (choice - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        cost = np.zeros(len(doubtful))
        for earlier, later in itertools.combinations(seconds, 2):
            cost += _OUT_OF_ORDER_S * (later < earlier)
        if last_span_s is not None:
            misfit = seconds[-1] - seconds[-2] - last_span_s.to_numpy()[doubtful]
            cost += np.nan_to_num(np.abs(misfit))
        costs.append(cost)
    best = np.array(choices)[np.argmin(costs, axis=0), :, np.arange(len(doubtful))]
    for name, times in zip(early, best.T, strict=True):
        early[name][doubtful] = times
