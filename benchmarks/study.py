"""The cost of planning a study, as a multiple of the cost of scoring its variants."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import HIERRUN, attempt

VARIANTS = 10_000


def write_study(path: Path, count: int) -> Path:
    """Variants on different cores, whose different tokens are the dearest case to play through."""
    random = np.random.default_rng(0)
    sizes, cores = random.integers(80_000, 125_000, count), random.choice([2, 4], count)
    pd.DataFrame({"solver": "abaqus", "dofs": sizes, "cpus": cores}).to_csv(path, index=False)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a bundle that knows Abaqus jobs")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as folder:
        study = write_study(Path(folder, "study.csv"), VARIANTS)
        score = attempt(*HIERRUN, "score", study, "--model", model)
        plan = attempt(*HIERRUN, "plan", study, "--model", model, "--tokens", 200)
    if score.status or plan.status:
        raise SystemExit(score.errors + plan.errors)
    ratio = plan.cpu_s / score.cpu_s
    print(f"Planning {VARIANTS:,} variants takes {ratio:.2f} times the CPU time of scoring them.")
    raise SystemExit(ratio > 2)


if __name__ == "__main__":
    main()
