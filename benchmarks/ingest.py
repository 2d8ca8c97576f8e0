"""How reading a generated sacct export compares with `pandas.read_csv` on the same file.

Everything runs in a process of its own and is timed in CPU seconds, the best of a few runs.
"Reading" compares the two calls alone. "Command" compares `hierrun ingest`, from start-up to the
Parquet file that it writes, with a Python process that only calls `read_csv`.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import HIERRUN, run
from hierrun.cli.output import show, table
from hierrun.files.export import table_bytes

_BLOCK = 100_000
_ZONE = "Europe/Rome"
_TIMED = "import sys, time; {}; t = time.process_time(); x = {}; print(time.process_time() - t)"
_READ_CSV = _TIMED.format("import pandas", "pandas.read_csv(sys.argv[1], sep='|')")
_READ_HISTORY = _TIMED.format(
    "from hierrun.history import *", f"read_history(sys.argv[1:], ReadOptions({_ZONE!r}))"
)


def _write_export(path: Path, jobs: int, *, steps: bool) -> None:
    """Every job has its own id, name and times, which is the hardest case for the reader."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for first in range(0, jobs, _BLOCK):
            rows = _rows(np.arange(first, min(first + _BLOCK, jobs)), random, steps)
            text = table_bytes(rows, ".tsv").replace(b"\t", b"|")
            file.write(text.partition(b"\n")[2] if first else text)


def _rows(number: np.ndarray, random: np.random.Generator, steps: bool) -> pd.DataFrame:
    def pick(*choices: str) -> pd.Series:
        return pd.Series(random.choice(choices, len(number)))

    def text(values: np.ndarray) -> pd.Series:
        return pd.Series(values).astype("str")

    submit = np.datetime64("2024-01-01T00:00:00") + number * 30
    start = submit + random.exponential(900, len(number)).astype(int)
    runtime = random.lognormal(7, 2, len(number)).clip(1, 400_000).astype(int)
    clock = text(np.datetime_as_string(runtime.astype("datetime64[s]"))).str[11:]
    user = "user" + text(random.integers(500, size=len(number)))
    jobs = pd.DataFrame(
        {
            "JobID": text(number + 1),
            "User": user,
            "Account": pick("body", "chassis", "crash", "nvh"),
            "Partition": pick("cae", "long", "short"),
            "State": pick(*["COMPLETED"] * 7, "FAILED", "TIMEOUT", "CANCELLED by 1001"),
            "Submit": np.datetime_as_string(submit),
            "Eligible": np.datetime_as_string(submit),
            "Start": np.datetime_as_string(start),
            "End": np.datetime_as_string(start + runtime),
            "Elapsed": clock.where(runtime < 86_400, text(runtime // 86_400) + "-" + clock),
            "Timelimit": pick("04:00:00", "1-00:00:00", "5-00:00:00", "UNLIMITED"),
            "NNodes": pick("1", "2", "4"),
            "NCPUS": pick("8", "16", "64"),
            "ReqMem": pick("4Gc", "64Gn", "120000M"),
            "MaxRSS": "",
            "JobName": pick("door_", "roof_", "seat_", "nastran_biw_", "abq_hood_") + text(number),
        }
    )
    if not steps:
        return jobs
    blank = dict.fromkeys(("User", "Partition", "Timelimit", "ReqMem"), "")
    memory = text(random.integers(2**25, size=len(number))) + "K"
    batch = jobs.assign(**blank, JobID=jobs["JobID"] + ".batch", JobName="batch", MaxRSS=memory)
    extern = jobs.assign(**blank, JobID=jobs["JobID"] + ".extern", JobName="extern", MaxRSS="0")
    return pd.concat([jobs, batch, extern]).sort_index(kind="stable")


def _measure(path: Path, repeats: int) -> tuple[float, float, float, float]:
    """Seconds to read, the two ratios, and the command's peak memory in GB."""
    ingest = ["ingest", path, "--timezone", _ZONE, "--out", path.with_suffix(".parquet")]
    rounds = [
        (
            run(sys.executable, "-c", _READ_CSV, path),
            run(sys.executable, "-c", _READ_HISTORY, path),
            run(*HIERRUN, *ingest),
        )
        for _ in range(repeats)
    ]
    pandas, reading, command = zip(*rounds, strict=True)
    reading_s = min(float(cost.output) for cost in reading)
    return (
        reading_s,
        reading_s / min(float(cost.output) for cost in pandas),
        min(cost.cpu_s for cost in command) / min(cost.cpu_s for cost in pandas),
        max(cost.peak_gb for cost in command),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sacct.txt")
        for steps in (False, True):
            tenth_s = None
            for jobs in (given.jobs // 10, given.jobs):
                _write_export(path, jobs, steps=steps)
                seconds, reading, command, peak_gb = _measure(path, given.repeats)
                growth = f"{seconds / tenth_s:.1f}" if tenth_s else ""
                figures = [f"{reading:.1f}", f"{command:.1f}", growth, f"{peak_gb:.2f}"]
                rows.append(["two steps a job" if steps else "no steps", f"{jobs:,}", *figures])
                tenth_s = seconds
    show(table(["Export", "Jobs", "Reading", "Command", "Against a tenth", "Peak GB"], rows))


if __name__ == "__main__":
    main()
