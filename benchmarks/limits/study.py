"""The limit on a study's size."""

from functools import partial
from pathlib import Path

from benchmarks.limits.trial import Trial
from benchmarks.measuring import HIERRUN
from benchmarks.study import write_study
from hierrun.study.limits import MAX_VARIANTS


def _plan(count: int, folder: Path) -> list[object]:
    return [*HIERRUN, "plan", write_study(folder / "study.csv", count), "--tokens", 200]


TRIALS = [
    Trial("study.MAX_VARIANTS", "as many", partial(_plan, MAX_VARIANTS)),
    Trial("study.MAX_VARIANTS", "one more", partial(_plan, MAX_VARIANTS + 1), "at most"),
]
