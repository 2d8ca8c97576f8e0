"""What `hierrun watch` takes on a log of 2 GB, as a ratio to one of 2 MB. At most 2 passes."""

import tempfile
import time
from pathlib import Path

from benchmarks.measuring import HIERRUN, run
from hierrun.progress.outlook import Job
from hierrun.progress.watch import watches_of

_SOLVING = "GAMG:  Solving for p, Initial residual = 0.05, Final residual = 7e-07\n" * 28
_TRIES = 3


def write_log(path: Path, size: int) -> int:
    """An OpenFOAM log of about this many bytes, at a second a step. Gives its steps."""
    steps = size // (len(_SOLVING) + 60)
    with path.open("w") as log:
        log.write("Exec   : pimpleFoam\n")
        for step in range(1, steps + 1):
            log.write(f"Time = {step}\n{_SOLVING}ExecutionTime = {step} s  ClockTime = {step} s\n")
    return steps


def _costs(size: int) -> tuple[float, float]:
    """The least CPU time of the command, and of its reading and estimating alone."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.pimpleFoam")
        steps, alone = write_log(log, size), []
        for _ in range(_TRIES):
            started = time.process_time()
            left = watches_of(log, Job(end_time=2 * steps))[0].look(time.time()).left
            alone.append(time.process_time() - started)
        if left is None or abs(left.median_s / steps - 1) > 0.02:
            raise SystemExit(f"{steps} s are left, but the answer is {left}.")
        command = (*HIERRUN, "watch", log, "--end-time", 2 * steps)
        return min(run(*command).cpu_s for _ in range(_TRIES)), min(alone)


def main() -> None:
    small, large = _costs(2 * 2**20), _costs(2 * 2**30)
    ratios = [of_large / of_small for of_small, of_large in zip(small, large, strict=True)]
    print(f"2 GB over 2 MB: {ratios[0]:.2f} for the command, {ratios[1]:.2f} without start-up.")
    raise SystemExit(max(ratios) > 2)


if __name__ == "__main__":
    main()
