"""`hierrun train`, against the same command in a checkout of another commit."""

import argparse
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.measuring import run
from hierrun.cli.output import show
from hierrun.display import Table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("other", type=Path, help="a checkout of the commit to compare with")
    args = parser.parse_args()

    if not (args.other / "hierrun").is_dir():
        parser.error(f"{args.other} is no checkout of hierrun")
    history, costs = args.history.resolve(), {}
    with tempfile.TemporaryDirectory() as scratch:
        train = ("train", history, "--out", Path(scratch, "site.hierrun"), "--jobs", 1)
        for name, checkout in {"other": args.other, "this": Path(__file__).parents[1]}.items():
            # `python -m` takes the package from the working folder before an installed one.
            with chdir(checkout):
                costs[name] = run(sys.executable, "-m", "hierrun", *train)
    rows = [
        [name, f"{c.cpu_s:.1f}", f"{c.cpu_s / costs['other'].cpu_s:.2f}", f"{c.peak_gb:.2f}"]
        for name, c in costs.items()
    ]
    show(Table(["Checkout", "CPU s", "Ratio", "Peak GB"], rows))


if __name__ == "__main__":
    main()
