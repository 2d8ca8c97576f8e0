"""What each group of features adds: train without it, on the first 70%, and test on the rest."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hierrun import read_history
from hierrun.cli.output import show
from hierrun.display import Table
from hierrun.evaluation.backtest import held_out_scores
from hierrun.features.facts import MEMORY, REQUEST, Facts
from hierrun.predictor.runtime.training import Settings

_GROUPS = {
    "Everything": (),
    "Without jobs in flight": ("start_time",),
    "Without any recent jobs": ("submit_time", "start_time"),
    "Without the request": (REQUEST,),
    "Without user and group": ("user", "group", "account"),
    "Without cores, memory, queue and application": (
        "cpus",
        "nodes",
        MEMORY,
        "queue",
        "application",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.feature_groups", description=__doc__
    )
    parser.add_argument("traces", type=Path, nargs="+")
    show(groups_table(parser.parse_args().traces))


def groups_table(traces: Sequence[Path]) -> Table:
    columns = [_column(read_history(trace)) for trace in traces]
    headings = ["Macro-F1 / mean error (s)", *(trace.name.partition(".")[0] for trace in traces)]
    return Table(headings, [[name, *cells] for name, *cells in zip(_GROUPS, *columns, strict=True)])


def _column(jobs: pd.DataFrame) -> list[str]:
    facts, cells = Facts.of(jobs, {}).without(["used_memory_bytes"]), []
    for ignored in _GROUPS.values():
        tested = held_out_scores(jobs, facts, Settings(ignored=ignored))
        own = tested.scores.methods["hierrun"] if tested else None
        cells.append(f"{own['macro_f1']:.3f} / {own['mae_s']:,.0f}" if own else "-")
    return cells


if __name__ == "__main__":
    main()
