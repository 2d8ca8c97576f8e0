"""A table's times, durations and sizes. A unit comes from an option, a heading or the times."""

import shlex
from collections.abc import Mapping

import pandas as pd

from hierrun.files.report import quoted
from hierrun.files.tables.cells import mark
from hierrun.files.tables.numbers import Numbers, lacks_unit
from hierrun.files.tables.times import read_times
from hierrun.files.values import BYTES_IN, SECONDS_IN
from hierrun.jobs.reading.headings import DURATIONS, SIZES
from hierrun.jobs.reading.source import Source
from hierrun.jobs.table import TIMES

_SPANS = {"runtime_s": ("start_time", "end_time"), "wait_s": ("submit_time", "start_time")}
_LIMIT = "requested_walltime_s"
_SAMPLE_ROWS = 1000


def find_units(
    columns: Mapping[str, pd.Series],
    headed: Mapping[str, str | None],
    numbers: Numbers,
    source: Source,
) -> dict[str, str | None]:
    """The unit of each duration and size that can be read. None where each value has its own."""
    units, doubts = {}, {}
    for name in (name for name in (*DURATIONS, *SIZES) if name in columns):
        unit = _given_unit(name, columns[name], headed[name], source)
        if unit or (example := lacks_unit(columns[name])) is None:
            units[name] = unit
        elif unit := _unit_from_times(name, columns, numbers, source):
            source.assume(f"{columns[name].name!r} is in {unit}, as the times beside it show.")
            units[name] = unit
        elif name == _LIMIT and (unit := _unit_from_runtimes(columns, units, numbers)):
            source.assume(f"{columns[name].name!r} is in {unit}, as the runtimes beside it show.")
            units[name] = unit
        else:
            doubts[name] = example
    if "runtime_s" in doubts and not source.options.keep_bad_rows:
        raise source.refusal(_request_for_units(doubts, columns))
    if doubts:
        source.assume(f"{_request_for_units(doubts, columns)} Until then, it is not used.")
    return units | {name: "utc" for name in TIMES if headed.get(name) == "utc"}


def read_quantities(
    jobs: pd.DataFrame,
    columns: Mapping[str, pd.Series],
    units: Mapping[str, str | None],
    numbers: Numbers,
    source: Source,
) -> None:
    """Add the times and the columns that have `units`, and their faults, to `jobs`."""
    for name in (name for name in units if name not in TIMES):
        if name in SIZES:
            jobs[name], faults = numbers.sizes(columns[name], units[name])
        else:
            is_limit = name == _LIMIT
            jobs[name], faults = numbers.durations(columns[name], units[name], is_limit=is_limit)
        mark(jobs, faults)
    runtime_s = jobs.get("runtime_s") if set(_SPANS["runtime_s"]) <= columns.keys() else None
    times, all_faults = read_times(_times_among(columns), runtime_s, source, in_utc=units.keys())
    for name, column in times.items():
        jobs[name] = column
    for faults in all_faults:
        mark(jobs, faults)
    for name, (first, last) in _SPANS.items():
        unit_s = SECONDS_IN.get(units.get(name) or "s", 1)
        if unit_s > 1 and first in times and last in times:
            jobs[name] = _sharpened(jobs[name], unit_s, times[last] - times[first])


def _times_among(columns: Mapping[str, pd.Series]) -> dict[str, pd.Series]:
    return {name: columns[name] for name in TIMES if name in columns}


def _given_unit(name: str, cells: pd.Series, headed: str | None, source: Source) -> str | None:
    known = BYTES_IN if name in SIZES else SECONDS_IN
    # hierrun's own headings end in their unit, which an option for another file must not undo.
    given = None if cells.name == name else source.options.unit_of(name, str(cells.name))
    if given and given not in known:
        kind = "B, KB, MB, GB or TB" if name in SIZES else "ms, s, min, h or d"
        raise source.refusal(f"--unit gives {cells.name} in {given}. Use {kind}.")
    return given or (headed if headed in known else None)


def _unit_from_times(
    name: str, columns: Mapping[str, pd.Series], numbers: Numbers, source: Source
) -> str | None:
    if name not in _SPANS or not set(_SPANS[name]) <= columns.keys():
        return None
    (first, last), cells = _SPANS[name], columns[name]
    times, _ = read_times(_times_among(columns), None, source)
    spans = (times[last] - times[first]).dt.total_seconds()
    spans = spans[(spans > 0) & cells.notna()].head(_SAMPLE_ROWS)
    for unit in ("s", "min", "h", "d", "ms"):
        ratios = numbers.durations(cells[spans.index], unit)[0] / spans
        if ratios.between(0.8, 1.25).mean() > 0.5:
            return unit
    return None


def _unit_from_runtimes(
    columns: Mapping[str, pd.Series], units: Mapping[str, str | None], numbers: Numbers
) -> str | None:
    """The unit of the limits: the least in which jobs keep to them, if more bears it out."""
    if "runtime_s" not in units:
        return None
    runtimes = numbers.durations(columns["runtime_s"], units["runtime_s"])[0]
    for unit in ("s", "min", "h"):
        limits = numbers.durations(columns[_LIMIT], unit, is_limit=True)[0]
        shares = (runtimes / limits.where(limits > 0)).dropna()
        if (shares < 1.25).mean() >= 0.9:
            # Some jobs are stopped at their limits, and people ask for whole minutes.
            is_reached = shares.between(0.99, 1.05).sum() >= 3
            is_round = unit == "s" and (limits.dropna() % 60 == 0).all() and limits.max() >= 1800
            return unit if is_reached or is_round else None
    return None


def _request_for_units(doubts: Mapping[str, object], columns: Mapping[str, pd.Series]) -> str:
    shown = ", ".join(f"{columns[name].name} ({quoted(value)})" for name, value in doubts.items())
    options = " ".join(f"--unit {shlex.quote(f'{columns[name].name}=UNIT')}" for name in doubts)
    choices = ["s, min, h or d"] if doubts.keys() - set(SIZES) else []
    choices += ["B, KB, MB or GB"] if doubts.keys() & set(SIZES) else []
    if any(":" in str(value) for value in doubts.values()):
        choices.append("for a value like 1:30, that of its first part")
    return f"the unit of {shown} is not stated. Give {options} ({'; '.join(choices)})."


def _sharpened(seconds: pd.Series, unit_s: float, spans: pd.Series) -> pd.Series:
    """The durations to the second, from the times, where they were rounded to a larger unit."""
    exact = spans.dt.total_seconds()
    if (seconds.dropna() % unit_s == 0).all() and (exact % 60 > 0).any():
        return seconds.mask(((exact - seconds).abs() < unit_s) & (exact >= 0), exact)
    return seconds
