"""From the three smallest core counts of each series of measured runs, foretell the others."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from hierrun.models.scaling import Scaling

GIVEN = 3


def foretold(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each further run of `runs`, which has `series`, `cpus` and `elapsed_s`."""
    rows = []
    for _, series in runs.groupby("series"):
        is_given = series["cpus"].rank(method="dense") <= GIVEN
        cores, seconds = series.loc[is_given, ["cpus", "elapsed_s"]].to_numpy(dtype=float).T
        scaling, power = Scaling.fit(cores, seconds), np.polyfit(np.log(cores), np.log(seconds), 1)
        if scaling is None:
            continue
        base, on_base = cores.max(), seconds[cores.argmax()]
        for count, took in series.loc[~is_given, ["cpus", "elapsed_s"]].to_numpy():
            expected = on_base * scaling.factor(count, base)
            below, above = np.exp(scaling.doubt(count, base))
            rows.append(
                {
                    "took": took,
                    "hierrun": expected,
                    "low": expected / below,
                    "high": expected * above,
                    "perfect scaling": on_base * base / count,
                    "power law": np.exp(np.polyval(power, np.log(count))),
                }
            )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    found = foretold(pd.read_csv(parser.parse_args().runs))
    for method in ("hierrun", "perfect scaling", "power law"):
        errors = (found[method] / found["took"] - 1).abs()
        print(f"{method}: median error {errors.median():.0%}, mean {errors.mean():.0%}")
    held = found["took"].between(found["low"], found["high"]).sum()
    width = (found["high"] / found["low"]).median()
    print(f"The range holds {held} of {len(found)} runs, and spans a factor of {width:.1f}.")


if __name__ == "__main__":
    main()
