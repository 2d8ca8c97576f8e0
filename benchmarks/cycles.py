"""The cycles estimated from each explicit deck in a tree of runs, beside those that it logged."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from hierrun.cli.output import show, table
from hierrun.solvers import read_deck
from hierrun.solvers.run_folder import find_log_sets


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cycles", description=__doc__)
    parser.add_argument("runs", type=Path, help="a tree of explicit decks, each beside its logs")
    runs = list(estimated_and_logged(parser.parse_args().runs))
    ratios = [estimated and estimated / logged for _, estimated, logged in runs]
    rows = [
        [name, f"{estimated or 0:,.0f}", f"{logged:,.0f}", f"{ratio:.2f}"]
        if ratio
        else [name, "unknown", f"{logged:,.0f}", ""]
        for (name, estimated, logged), ratio in zip(runs, ratios, strict=True)
    ]
    close = sum(1 / 3 <= ratio <= 3 for ratio in ratios if ratio)
    show(table(["Run", "Estimated", "Logged", "Ratio"], rows))
    show("", f"Within a factor of 3: {close} of {len(runs)}")


def estimated_and_logged(root: Path) -> Iterator[tuple[str, float | None, float]]:
    for folder, _, names in sorted(os.walk(root)):
        files = [Path(folder, name) for name in names]
        for logs in find_log_sets(files):
            outcome = logs.outcome()
            logged = outcome.cycles if outcome else None
            if outcome and logged and (deck := logs.deck_among(files, outcome.deck_name)):
                estimated = read_deck(deck).parameters["estimated_cycles"]
                yield Path(folder).name, float(estimated) if estimated else None, logged


if __name__ == "__main__":
    main()
