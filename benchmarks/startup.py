"""`hierrun --help`, against importing xgboost and pandas."""

import sys

from benchmarks.measuring import HIERRUN, run
from hierrun.cli.output import show
from hierrun.display import Table

_REPEATS = 5


def main() -> None:
    commands = {
        "import xgboost, pandas": (sys.executable, "-c", "import xgboost, pandas"),
        "hierrun --help": (*HIERRUN, "--help"),
    }
    best = {name: min(run(*c).cpu_s for _ in range(_REPEATS)) for name, c in commands.items()}
    imports_s = best["import xgboost, pandas"]
    rows = [[name, f"{cpu_s:.2f}", f"{cpu_s / imports_s:.2f}"] for name, cpu_s in best.items()]
    show(Table(["Command", "CPU s", "Ratio"], rows))


if __name__ == "__main__":
    main()
