"""Try each limit from inside and from outside, under caps on memory and CPU time."""

import argparse
import multiprocessing
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.limits.trial import Trial, all_trials
from benchmarks.measuring import Cost, attempt


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits", description=__doc__)
    parser.add_argument("only", nargs="*", help="words that a limit's name or case must hold")
    only, faults = parser.parse_args().only, 0
    print(f"{'Limit':<38}{'Case':<46}{'CPU s':>6}{'GB':>6}  Outcome")
    for number, trial in enumerate(all_trials()):
        if only and not any(word in f"{trial.limit} {trial.case}" for word in only):
            continue
        cost = _tried(number, trial)
        fault = _fault(trial, cost)
        faults += bool(fault)
        outcome = fault or ("refused" if trial.refusal else "accepted")
        figures = f"{cost.cpu_s:>6.0f}{cost.peak_gb:>6.1f}"
        print(f"{trial.limit:<38}{trial.case:<46}{figures}  {outcome}", flush=True)
    raise SystemExit(1 if faults else 0)


def _tried(number: int, trial: Trial) -> Cost:
    # The input is written by a process of its own, since a child inherits its parent's peak memory.
    fresh = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1, fresh) as writer:
            command = writer.submit(_prepared, number, Path(folder)).result()
        return attempt(*command, caps=trial.caps)


def _prepared(number: int, folder: Path) -> Sequence[object]:
    return all_trials()[number].prepare(folder)


def _fault(trial: Trial, cost: Cost) -> str:
    expected_status = 2 if trial.refusal else 0
    if cost.status == expected_status and trial.refusal in " ".join(cost.errors.split()):
        return "FAULT: a traceback" if "Traceback" in cost.errors else ""
    return f"FAULT: exit status {cost.status}: {cost.errors.strip()[-300:]}"


if __name__ == "__main__":
    main()
