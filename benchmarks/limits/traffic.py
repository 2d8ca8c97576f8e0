"""The limits in hierrun/traffic/limits.py."""

from pathlib import Path

from benchmarks.limits.trial import Prepare, Trial
from benchmarks.measuring import HIERRUN
from hierrun.traffic import limits

_WIDE = 1000


def _series(
    rows: int, *options: object, period: int = 8, nodes: int = 1, peak: float = 1e8
) -> Prepare:
    """Noisy bursts, the same on each node."""

    def prepare(folder: Path) -> list[object]:
        import numpy as np

        is_busy = np.arange(rows) % period < period / 3
        noise = np.random.default_rng(0).random(rows) * peak / 10
        with (folder / "traffic.csv").open("w") as file:
            file.write(f"t_s,{','.join(f'node{n}' for n in range(nodes))}\n")
            for tick, sent in enumerate(np.where(is_busy, peak, noise).tolist()):
                file.write(f"{tick}{f',{sent:.0f}' * nodes}\n")
        return [*HIERRUN, "traffic", "forecast", folder / "traffic.csv", *options]

    return prepare


def _recording(interval_s: float) -> Prepare:
    record = [*HIERRUN, "traffic", "record", "--source", "interface", "--interval", interval_s]
    return lambda folder: [*record, "--out", folder / "traffic.csv", "--", "sleep", 1]


_PERIOD, _WIDE_ROWS = limits.MAX_PERIOD_SAMPLES, limits.MAX_CELLS // _WIDE
_CASES: list[tuple[str, str, Prepare, str]] = [
    ("MIN_INTERVAL_S", "at the limit", _recording(limits.MIN_INTERVAL_S), ""),
    ("MIN_INTERVAL_S", "half as long", _recording(limits.MIN_INTERVAL_S / 2), "not in the range"),
    ("MAX_INTERVAL_S", "a second more", _recording(limits.MAX_INTERVAL_S + 1), "not in the range"),
    (
        "MIN_SAMPLES",
        "at the limit, and MAX_VALUE",
        _series(limits.MIN_SAMPLES, peak=limits.MAX_VALUE),
        "",
    ),
    ("MIN_SAMPLES", "one fewer", _series(limits.MIN_SAMPLES - 1), "too short"),
    (
        "MAX_SAMPLES",
        "at the limit, and MAX_PERIOD_SAMPLES",
        _series(limits.MAX_SAMPLES, period=_PERIOD),
        "",
    ),
    ("MAX_SAMPLES", "one more", _series(limits.MAX_SAMPLES + 1), "the limit"),
    ("MAX_CELLS", "at the limit", _series(_WIDE_ROWS, nodes=_WIDE - 1), ""),
    ("MAX_CELLS", "a row more", _series(_WIDE_ROWS + 1, nodes=_WIDE - 1), "cells, the limit"),
    ("MAX_VALUE", "twice as much", _series(100, peak=2 * limits.MAX_VALUE), "the limit is"),
    ("MAX_PERIOD_SAMPLES", "one more", _series(20_000, "--period", _PERIOD + 1), "must be from"),
    (
        "MAX_REPLAYED_PERIODS",
        "twice as many, and cut",
        _series(16 * limits.MAX_REPLAYED_PERIODS),
        "",
    ),
    (
        "MAX_REPLAYED_SAMPLES",
        "twice as many, and cut",
        _series(2 * limits.MAX_REPLAYED_SAMPLES, period=250),
        "",
    ),
    ("FOLLOW_PATIENCE_S", "a file that never grows", _series(100, "--follow"), ""),
]
TRIALS = [Trial(f"traffic.{limit}", case, make, words) for limit, case, make, words in _CASES]
