"""Backtest each trace, and let an independent referee score it beside published methods."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.measuring import HIERRUN, run
from hierrun.cli.output import show
from hierrun.display import Table, score

Result = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("traces", type=Path, help="a folder of SWF traces")
    parser.add_argument("referee", type=Path, help="the referee's script")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the traces' names")
    parser.add_argument("--keep", type=Path, help="keep results in this folder, and resume from it")
    parser.add_argument(
        "--no-groups", action="store_true", help="skip what each feature group adds"
    )
    parser.add_argument(
        "--simple-peers",
        nargs="+",
        default=[],
        metavar="NAME",
        help="for these traces use the backtest's own peers, since the referee's take long",
    )
    args = parser.parse_args()

    traces = sorted(p for p in args.traces.glob("*.swf*") if any(n in p.name for n in args.only))
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        results = {}
        for trace in traces:
            refit = not any(name in trace.name for name in args.simple_peers)
            name = trace.name.partition(".")[0]
            results[name] = _measure(trace, args.referee, folder, refit_peers=refit)
    show(_table(results), "", _summary(results), "")
    if not args.no_groups:
        from benchmarks.feature_groups import groups_table

        show(groups_table(traces))


def _measure(trace: Path, referee: Path, folder: Path, *, refit_peers: bool) -> Result:
    predictions = folder / f"{trace.name}.csv"
    backtest = (*HIERRUN, "backtest", trace, "--jobs", 1, "--json", "--predictions", predictions)
    own = _kept(folder / f"{trace.name}.hierrun.json", *backtest)
    verdict = run(sys.executable, referee, trace, predictions, "--no-peers", "--json")
    judged = json.loads(verdict.output)["scores"]["hierrun"]
    if refit_peers:
        peers = _kept(folder / f"{trace.name}.peers.json", sys.executable, referee, trace, "--json")
        rivals, cpu_ratio = list(peers["scores"].values()), own["cpu_s"] / peers["cpu_s"]
        unused = judged["unused_hours"] / peers["scores"]["user request"]["unused_hours"]
    else:
        rivals, cpu_ratio = list(own["peers"].values()), None
        unused = own["walltime"]["unused_s"] / own["walltime"]["requests_unused_s"]
    timed = [each for each in rivals if each.get("mae_s")]
    return {
        "own": own,
        "judged": judged,
        "peer_f1": max(each["macro_f1"] for each in rivals),
        "peer_mae_s": min(each["mae_s"] for each in timed),
        "peer_median_s": min(each["median_error_s"] for each in timed),
        "unused": unused,
        "cpu_ratio": cpu_ratio,
    }


def _kept(path: Path, *command: object) -> Result:
    if not path.exists():
        cost = run(*command)
        path.write_text(
            json.dumps(json.loads(cost.output) | {"cpu_s": cost.cpu_s, "gb": cost.peak_gb})
        )
    result: Result = json.loads(path.read_text())
    return result


def _column(result: Result) -> dict[str, str]:
    own, judged, memory = result["own"], result["judged"], result["own"]["memory"] or {}
    return {
        "Jobs tested": f"{own['tested']:,}",
        "Macro-F1": f"{judged['macro_f1']:.3f}",
        "Macro-F1, best peer": f"{result['peer_f1']:.3f}",
        "Mean error (s)": f"{judged['mae_s']:,.0f}",
        "Mean error, best peer": f"{result['peer_mae_s']:,.0f}",
        "Median error (s)": f"{judged['median_error_s']:,.0f}",
        "Median error, best peer": f"{result['peer_median_s']:,.0f}",
        "90% range: coverage": f"{own['coverage']:.1%}",
        "90% range: median width (s)": f"{own['median_width_s']:,.0f}",
        "Calibration error": f"{own['calibration_error']:.3f}",
        "Walltime: jobs cut short": f"{judged['cut_short']:.1%}",
        "Walltime: unused / requests'": score(result["unused"]),
        "Memory: too low": score(memory.get("too_low"), ".1%"),
        "Memory: unused (GB)": _gigabytes(memory.get("unused_bytes")),
        "Memory: unused, requests": _gigabytes(memory.get("requests_unused_bytes")),
        "CPU time / the peers'": score(result["cpu_ratio"]),
        "Peak memory (GB)": f"{own['gb']:.1f}",
    }


def _table(results: dict[str, Result]) -> Table:
    columns = [_column(result) for result in results.values()]
    return Table(["", *results], [[name, *(each[name] for each in columns)] for name in columns[0]])


def _summary(results: dict[str, Result]) -> str:
    each = [result for result in results.values() if result["cpu_ratio"]]
    if not each:
        return ""
    gain = statistics.mean(r["judged"]["macro_f1"] - r["peer_f1"] for r in each)
    error = statistics.geometric_mean(r["judged"]["mae_s"] / r["peer_mae_s"] for r in each)
    unused = statistics.geometric_mean(r["unused"] for r in each)
    return (
        f"Beside the referee's peers: macro-F1 {gain:+.3f} over the best on average. "
        f"Geometric means: error {error:.2f} of the best peer's, "
        f"unused hours {unused:.3f} of the requests'."
    )


def _gigabytes(size_bytes: float | None) -> str:
    return score(None if size_bytes is None else size_bytes / 2**30, ",.0f")


if __name__ == "__main__":
    main()
