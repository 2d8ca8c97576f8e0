"""Backtest queue waits on each trace, and let a referee score them beside published methods."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import HIERRUN, run
from hierrun.cli.output import show
from hierrun.display import Table
from hierrun.history import ReadOptions, read_history
from hierrun.jobs.selection import in_submission_order
from hierrun.jobs.table import epoch_seconds

Result = dict[str, Any]

_HEADINGS = [
    "trace",
    "tested",
    "macro-F1",
    "best peer",
    "MTAE (s)",
    "best peer",
    "wait in range",
    "total in range",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.waits", description=__doc__)
    parser.add_argument("traces", type=Path, help="a folder of SWF traces")
    parser.add_argument("referee", type=Path, help="the wait referee's script")
    parser.add_argument("--stampede2", type=Path, help="a folder of TACC Stampede2's CSV files")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the traces' names")
    parser.add_argument("--keep", type=Path, help="keep results in this folder, and resume from it")
    args = parser.parse_args()

    traces = sorted(p for p in args.traces.glob("*.swf*") if any(n in p.name for n in args.only))
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        if args.stampede2:
            traces.append(as_swf(args.stampede2, folder / "tacc-stampede2.swf"))
        results = {p.name.partition(".")[0]: _measure(p, args.referee, folder) for p in traces}
    show(Table(_HEADINGS, [[name, *_cells(result)] for name, result in results.items()]), "")
    show(_summary(list(results.values())))


def as_swf(source: Path, out: Path) -> Path:
    """Stampede2 hands out whole nodes, so nodes stand for processors."""
    jobs = in_submission_order(read_history([source], ReadOptions(timezone="US/Central")).jobs)
    fields = pd.DataFrame(-1.0, range(len(jobs)), range(18))
    known = {
        0: np.arange(1, len(jobs) + 1),
        1: epoch_seconds(jobs["submit_time"]),
        2: jobs["wait_s"],
        3: jobs["runtime_s"],
        4: jobs["nodes"],
        7: jobs["nodes"],
        8: jobs["requested_walltime_s"],
        10: jobs["state"] == "completed",
        11: pd.factorize(jobs["user"])[0],
        12: pd.factorize(jobs["account"])[0],
    }
    for column, values in known.items():
        fields[column] = np.asarray(values, dtype=float)
    fields.fillna(-1).astype(int).to_csv(out, sep=" ", header=False, index=False)
    return out


def _measure(trace: Path, referee: Path, folder: Path) -> Result:
    predictions = folder / f"{trace.name}.waits.csv"
    backtest = (*HIERRUN, "backtest", trace, "--target", "wait", "--jobs", 1, "--json")
    own = _kept(folder / f"{trace.name}.waits.json", *backtest, "--predictions", predictions)
    judge = (sys.executable, referee, trace)
    peers = _kept(folder / f"{trace.name}.wait-peers.json", *judge, "--json")["scores"].values()
    verdict = json.loads(run(*judge, predictions, "--no-peers", "--json").output)
    best = {
        "peer_f1": max(each["macro_f1"] for each in peers),
        "peer_mtae_s": min(each["mtae_s"] for each in peers),
    }
    return {**own, **verdict["scores"]["hierrun"], **best}


def _kept(path: Path, *command: object) -> Result:
    if not path.exists():
        path.write_text(run(*command).output)
    result: Result = json.loads(path.read_text())
    return result


def _cells(result: Result) -> list[str]:
    return [
        f"{result['tested']:,}",
        *(f"{result[name]:.3f}" for name in ("macro_f1", "peer_f1")),
        *(f"{result[name]:,.0f}" for name in ("mtae_s", "peer_mtae_s")),
        *(f"{result[name]:.1%}" for name in ("coverage", "total_coverage")),
    ]


def _summary(results: list[Result]) -> str:
    gain = statistics.mean(each["macro_f1"] - each["peer_f1"] for each in results)
    error = statistics.geometric_mean(each["mtae_s"] / each["peer_mtae_s"] for each in results)
    return (
        f"Mean macro-F1 over the best peer: {gain:+.3f}. "
        f"MTAE: {error:.2f} of the best peer's, in geometric mean."
    )


if __name__ == "__main__":
    main()
