"""Read histories into one job table."""

import gzip
import io
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.errors import InputError
from hierrun.jobs.table import conform
from hierrun.readers.options import ReadOptions
from hierrun.readers.report import Reading, Report


def read_history(paths: Sequence[Path], options: ReadOptions | None = None) -> Reading:
    options = options or ReadOptions()
    report = Report()
    frames = [_read(Path(path), options, report) for path in paths]
    jobs = conform(pd.concat(frames))
    if options.keep_bad_rows:
        jobs["error"] = pd.Series(None, jobs.index, dtype="str")
    return Reading(jobs, report)


def _read(path: Path, options: ReadOptions, report: Report) -> pd.DataFrame:
    data = path.read_bytes()
    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    if re.match(rb"\s*(;|\d+\s)", data):
        report.formats["SWF"] += 1
        return _swf(data)
    report.formats["table"] += 1
    if data.startswith(b"PAR1"):
        return pd.read_parquet(path)
    jobs = pd.read_csv(io.BytesIO(data), dtype={"job_id": "str"})
    if "runtime_s" not in jobs and not options.keep_bad_rows:
        raise InputError(f"{path} has no runtime_s column.")
    return jobs


def _swf(data: bytes) -> pd.DataFrame:
    raw = pd.read_csv(io.BytesIO(data), sep=r"\s+", comment=";", header=None, encoding="latin-1")
    raw = raw.where(raw >= 0)
    origin = re.search(rb"UnixStartTime:\s*(\d+)", data)
    submit = raw[1] + (int(origin[1]) if origin else 0)
    cpus = raw[7].where(raw[7] > 0, raw[4].where(raw[4] > 0))
    limit = raw[8].where(raw[8].between(1, 2**31 - 2))
    state = raw[10].map({1: "completed", 0: "failed", 5: "cancelled"})
    labels = {"job_id": raw[0], "user": raw[11], "group": raw[12], "application": raw[13]}
    labels["queue"] = raw[14].fillna(raw[15])
    times = {"submit_time": submit, "start_time": submit + raw[2]}
    times["end_time"] = submit + raw[2] + raw[3]
    return pd.DataFrame(
        {name: value.astype("Int64").astype("str") for name, value in labels.items()}
        | {name: pd.to_datetime(value, unit="s", utc=True) for name, value in times.items()}
        | {
            "state": state.mask(raw[10].isin([0, 5]) & (raw[3] >= limit), "timeout"),
            "runtime_s": raw[3],
            "wait_s": raw[2],
            "requested_walltime_s": limit,
            "cpus": cpus,
            "requested_memory_bytes": (raw[9] * cpus * 1024).replace(0, np.nan),
            "used_memory_bytes": (raw[6] * cpus * 1024).replace(0, np.nan),
        }
    )
