"""Compare the counts in decks with those in their logs: `python -m benchmarks.counts RUNS`."""

import argparse
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hierrun.cli.output import show, table
from hierrun.errors import InputError
from hierrun.solvers import read_deck
from hierrun.solvers.deck import Parameters
from hierrun.solvers.run_folder import find_log_sets

_COUNTS = ("mesh_nodes", "elements")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.counts", description=__doc__)
    parser.add_argument("runs", type=Path, help="a folder of past runs")
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    for solver, deck, read, logged in decks_and_logs(parser.parse_args().runs):
        pairs = {n: (read[n], logged[n]) for n in _COUNTS if read.get(n) and logged.get(n)}
        if not pairs:
            continue
        differing = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
        tally[solver].update(runs=1, equal=not differing)
        for name, (ours, theirs) in differing.items():
            show(f"{deck}: {name} {ours} in the deck, {theirs} in the log")
    rows = [[solver, str(n["runs"]), str(int(n["equal"]))] for solver, n in tally.items()]
    show(table(["Solver", "Runs with both", "Equal"], rows))


def decks_and_logs(root: Path) -> Iterator[tuple[str, Path, Parameters, Parameters]]:
    for folder, _, names in sorted(os.walk(root)):
        files = [Path(folder, name) for name in names]
        for logs in find_log_sets(files):
            if (outcome := logs.outcome()) and (deck := logs.deck_among(files, outcome.deck_name)):
                with suppress(InputError):
                    yield logs.solver, deck, read_deck(deck).parameters, outcome.parameters


if __name__ == "__main__":
    main()
