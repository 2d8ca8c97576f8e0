"""The limits of what `watch` reads."""

from pathlib import Path

from benchmarks.limits.trial import Trial
from benchmarks.measuring import HIERRUN
from benchmarks.watch import write_log
from hierrun.progress import limits


def _long_log(folder: Path) -> list[object]:
    steps = write_log(folder / "log.pimpleFoam", 1000 * limits.LOG_TAIL_BYTES)
    return [*HIERRUN, "watch", folder, "--end-time", 2 * steps]


def _many_logs(folder: Path) -> list[object]:
    for number in range(4 * limits.MAX_LOGS_OF_FOLDER):
        write_log(folder / f"log.{number}", 2 * limits.LOG_TAIL_BYTES)
    return [*HIERRUN, "watch", folder]


TRIALS = [
    Trial(
        "progress.LOG_TAIL_BYTES",
        "1,000 times as long; LOG_HEAD_BYTES and LOG_SAMPLES_BYTES too",
        _long_log,
    ),
    Trial("progress.MAX_LOGS_OF_FOLDER", "4 times as many", _many_logs),
]
