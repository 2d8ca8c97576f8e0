"""How `hierrun ingest` compares with `pandas.read_csv` on a generated sacct export.

Each is run in a process of its own, and timed in CPU seconds once its libraries are imported.
"""

import argparse
import contextlib
import io
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import hierrun.readers  # noqa: F401 (imported here, so that importing it is not timed)
from hierrun.cli.main import main as hierrun_main
from hierrun.cli.output import show, table

_BLOCK = 100_000


def write_export(path: Path, jobs: int, *, steps: bool) -> None:
    """Every job has its own id, name and times, which is the hardest case for the reader."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        for first in range(0, jobs, _BLOCK):
            rows = _rows(np.arange(first, min(first + _BLOCK, jobs)), random, steps)
            rows.to_csv(file, sep="|", index=False, header=first == 0)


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


def _read_csv(path: Path) -> None:
    pd.read_csv(path, sep="|")


def _ingest(path: Path) -> None:
    arguments = [str(path), "--timezone", "Europe/Rome", "--out", str(path.with_suffix(".parquet"))]
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            hierrun_main(["ingest", *arguments])
    except SystemExit as stop:
        if stop.code:
            raise


def _timed(work: Callable[[Path], None], path: Path) -> tuple[float, float]:
    started = time.process_time()
    work(path)
    seconds = time.process_time() - started
    # Unlike getrusage, this does not count what the parent process held.
    peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return seconds, int(peak_kb) / 2**20


def measure(work: Callable[[Path], None], path: Path) -> tuple[float, float]:
    """CPU seconds, and peak memory in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_timed, work, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    most = parser.parse_args().jobs
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sacct.txt")
        for steps in (False, True):
            tenth_s = None
            for jobs in (most // 10, most):
                write_export(path, jobs, steps=steps)
                pandas_s, _ = measure(_read_csv, path)
                ingest_s, peak_gb = measure(_ingest, path)
                rows.append(
                    [
                        "two steps a job" if steps else "no steps",
                        f"{jobs:,}",
                        f"{path.stat().st_size / 2**20:.0f}",
                        f"{ingest_s / pandas_s:.1f}",
                        f"{ingest_s / tenth_s:.1f}" if tenth_s else "",
                        f"{peak_gb:.2f}",
                    ]
                )
                tenth_s = ingest_s
    show(table(["Export", "Jobs", "MB", "Time / read_csv", "Time / a tenth", "Peak GB"], rows))


if __name__ == "__main__":
    main()
