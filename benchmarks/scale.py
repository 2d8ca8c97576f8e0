"""Time and memory of training on a large history, and of scoring a long queue.

The jobs are a real trace, repeated end to end. Only their cost is measured, not any accuracy.
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.measuring import HIERRUN, run
from hierrun.cli.output import show
from hierrun.display import Table

_QUEUED = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--jobs", type=int, default=3_000_000, help="the larger history")
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.step:
        step, folder = args.step
        _write(args.trace, Path(folder), args.jobs) if step == "write" else _score(Path(folder))
        return
    # Heavy steps run in processes of their own, since a child inherits its parent's peak memory.
    step_command = (sys.executable, "-m", "benchmarks.scale", args.trace, "--jobs", args.jobs)
    with tempfile.TemporaryDirectory() as folder:
        run(*step_command, "--step", "write", folder)
        training = (*HIERRUN, "train", "--jobs", 1, "--out", Path(folder, "model"))
        small, large = (run(*training, Path(folder, f"{n}.parquet")) for n in ("small", "large"))
        scoring = run(*step_command, "--step", "score", folder)
    total_s, xgboost_s = map(float, scoring.output.split())
    rows = [
        (f"Train on {args.jobs // 10:,} jobs", small.cpu_s, "", small.peak_gb),
        (
            f"Train on {args.jobs:,} jobs",
            large.cpu_s,
            f"{large.cpu_s / small.cpu_s:.1f} x a tenth",
            large.peak_gb,
        ),
        (
            f"Score {_QUEUED:,} jobs",
            total_s,
            f"{total_s / xgboost_s:.1f} x XGBoost",
            scoring.peak_gb,
        ),
    ]
    cells = [[name, f"{cpu_s:.0f}", ratio, f"{gb:.2f}"] for name, cpu_s, ratio, gb in rows]
    show(Table(["Task", "CPU s", "Ratio", "Peak GB"], cells))


def _write(trace: Path, folder: Path, count: int) -> None:
    import pandas as pd

    from hierrun import read_history
    from hierrun.files.export import write_table

    jobs, times = read_history(trace), ["submit_time", "start_time", "end_time"]
    span = jobs["submit_time"].max() - jobs["submit_time"].min()
    copies = [
        jobs.assign(**{name: jobs[name] + number * span for name in times})
        for number in range(math.ceil(count / len(jobs)))
    ]
    large = pd.concat(copies, ignore_index=True).tail(count)
    large["job_id"] = large.index.astype("str")
    write_table(large, folder / "large.parquet")
    write_table(large.tail(count // 10), folder / "small.parquet")
    asked = ["job_id", "user", "group", "queue", "application", "cpus", "requested_walltime_s"]
    queue = large.tail(_QUEUED)[[*asked, "submit_time"]].assign(state="queued")
    write_table(queue, folder / "queue.parquet")


def _score(folder: Path) -> None:
    """Print the CPU time of the whole command without its imports, and XGBoost's part of it."""
    import hierrun.answers.scoring  # noqa: F401
    from hierrun.cli.main import cli
    from hierrun.models.libxgboost import LoadedTrees

    bare, spent = LoadedTrees.predict, []

    def timed(*args: Any, **kwargs: Any) -> Any:
        started = time.process_time()
        result = bare(*args, **kwargs)
        spent.append(time.process_time() - started)
        return result

    LoadedTrees.predict = timed  # type: ignore[method-assign]
    paths = [str(folder / name) for name in ("queue.parquet", "model", "scored.parquet")]
    started = time.process_time()
    cli.main(["score", paths[0], "--model", paths[1], "--out", paths[2]], standalone_mode=False)
    print(time.process_time() - started, sum(spent))


if __name__ == "__main__":
    main()
