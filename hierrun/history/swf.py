"""The Standard Workload Format of the Parallel Workloads Archive: 18 numbers a line."""

import io
import re
from collections.abc import Iterator
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hierrun.errors import InputError
from hierrun.files.source import FAULT
from hierrun.files.tables.dates import LAST_TIME_S, parse_date
from hierrun.files.values import find_zone
from hierrun.jobs.reading.records import as_times
from hierrun.jobs.reading.source import Source

_FIELDS = [
    "job_id",
    "submit",
    "wait",
    "runtime",
    "allocated",
    "cpu_time",
    "used_kb",
    "cpus",
    "limit",
    "requested_kb",
    "status",
    "user",
    "group",
    "application",
    "queue",
    "partition",
]
_NUMBER = r"[-+]?(?:\d{1,18}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?"
# Some logs add a few fields of their own, but twice the number is two lines run together.
_RECORD = rf"^[ \t]*{_NUMBER}(?:[ \t]+{_NUMBER}){{17}}(?:[ \t]+\S+){{0,12}}[ \t]*(?:[;#].*)?$"
_STATES = {0: "failed", 1: "completed", 5: "cancelled", 2: "cancelled", 3: "completed", 4: "failed"}
_BLOCK_BYTES = 2**23


def fits(head: str) -> bool:
    return bool(re.search(_RECORD, head, re.M) or re.search(r"^; *UnixStartTime:", head, re.M))


def read(source: Source) -> pd.DataFrame:
    raw = pd.concat(_numbers(source.data))
    is_damaged = raw.isna().any(axis=1)
    raw = raw.where(raw >= 0)
    cpus = raw["cpus"].where(raw["cpus"] > 0, raw["allocated"].where(raw["allocated"] > 0))
    allocated = raw["allocated"].where(raw["allocated"] > 0, cpus)
    never_ran = (raw["status"] == 5) & ~(raw["runtime"] > 0) & ~(raw["allocated"] > 0)
    never_ran |= (raw["status"] == 5) & raw["runtime"].isna()
    runtime = raw["runtime"].mask(never_ran)

    # Some logs hold raw exit codes, where 0 is success.
    has_exit_codes = (raw["status"] > 5).any() and (raw["status"] == 0).mean() > 0.5
    if has_exit_codes:
        source.assume("the status holds exit codes, so 0 was read as completed.")
    state = raw["status"].map({0: "completed"} if has_exit_codes else _STATES)
    state = state.astype("str").mask(state.isna() & raw["status"].notna(), "failed")
    out_of_time = (state != "completed") & state.notna() & (runtime >= raw["limit"])

    submit = raw["submit"] + _origin(source, raw["submit"])
    start = submit + raw["wait"]
    end = start + runtime.mask(never_ran, 0)
    is_damaged |= (pd.concat([submit, start, end], axis=1) > LAST_TIME_S).any(axis=1)
    times = {"submit_time": submit, "start_time": start.mask(never_ran), "end_time": end}
    labels = {name: raw[name] for name in ("job_id", "user", "group", "application")}
    labels["queue"] = raw["queue"].fillna(raw["partition"])
    fault = pd.Series("not a line of 18 numbers", raw.index, dtype="str")
    return pd.DataFrame(
        {name: _as_label(numbers) for name, numbers in labels.items()}
        | {name: as_times(seconds.mask(is_damaged)) for name, seconds in times.items()}
        | {
            "state": state.mask(out_of_time & (raw["limit"] > 0), "timeout"),
            "runtime_s": runtime,
            "wait_s": raw["wait"].mask(never_ran),
            "requested_walltime_s": raw["limit"],
            "cpus": cpus,
            "requested_memory_bytes": raw["requested_kb"] * 1024 * cpus,
            "used_memory_bytes": raw["used_kb"] * 1024 * allocated,
            FAULT: fault.where(is_damaged),
        }
    )


def _numbers(data: bytes) -> Iterator[pd.DataFrame]:
    """The records' numbers, block by block. Those of a damaged line are all missing."""
    file, first = io.BytesIO(data), 1
    while block := file.readlines(_BLOCK_BYTES):
        lines = pc.ascii_trim_whitespace(pa.array(block, pa.large_string()))
        is_record = np.asarray(pc.match_substring_regex(lines, "^[^;#]"))
        is_sound = np.asarray(pc.match_substring_regex(lines, _RECORD))
        words = pc.list_slice(pc.ascii_split_whitespace(lines.filter(is_sound)), 0, len(_FIELDS))
        numbers = np.full((len(lines), len(_FIELDS)), np.nan)
        numbers[is_sound] = words.flatten().cast(pa.float64()).to_numpy().reshape(-1, len(_FIELDS))
        yield pd.DataFrame(numbers[is_record], np.flatnonzero(is_record) + first, _FIELDS)
        first += len(lines)


def _as_label(numbers: pd.Series) -> pd.Series:
    whole = pa.array(numbers.where(numbers < 2**62), from_pandas=True).cast(pa.int64(), safe=False)
    return pd.Series(pd.array(whole.cast(pa.string()), dtype="str"), numbers.index)


def _origin(source: Source, submit: pd.Series) -> float:
    """The Unix time that the log counts from."""
    header = dict(re.findall(r"^; *(\w+): *(\S(?:.*\S)?)", source.head(), re.M))
    if submit.min() > 5e8:  # The log holds Unix times already.
        return 0
    if re.fullmatch(r"\d{1,10}", header.get("UnixStartTime", "")):
        return float(header["UnixStartTime"])
    try:
        seconds, is_local = parse_date(header.get("StartTime", ""), None, serials=False)
        local = pd.Timestamp(seconds, unit="s").to_pydatetime()
        return local.replace(tzinfo=_zone(header, source)).timestamp() if is_local else seconds
    except (ValueError, OverflowError):
        source.assume("the header has no UnixStartTime, so times count from 1 January 1970.")
        return 0


def _zone(header: dict[str, str], source: Source) -> tzinfo:
    try:
        return find_zone(header.get("TimeZoneString", source.options.timezone))
    except InputError:
        return timezone(timedelta(seconds=int(header.get("TimeZone", "0"))))
