"""How much recording slows LAMMPS: `python -m benchmarks.traffic_overhead`.

It needs `mpicc`, `mpirun` and `lmp` from one Open MPI 5 on PATH, and two free cores.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click

from hierrun.cli.output import show
from hierrun.display import Table, size
from hierrun.traffic.reading import read_table

_MELT = """
units lj
lattice fcc 0.8442
region box block 0 12 0 12 0 12
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.5 4711
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 20 delay 0 check no
fix motion all nve
run {steps}
"""
_JOB = ["mpirun", "-n", "2", "--use-hwthread-cpus", "lmp", "-in", "melt.in", "-log", "none"]
_RECORD = [sys.executable, "-m", "hierrun", "traffic", "record", "--ranks-per-node", "1"]


@dataclass(frozen=True)
class _Timing:
    loop_s: float  # LAMMPS's own figure for its time steps.
    whole_s: float

    @property
    def outside_loop_s(self) -> float:
        return self.whole_s - self.loop_s


def _timed(command: list[str], folder: Path) -> _Timing:
    started = time.perf_counter()
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    whole_s = time.perf_counter() - started
    loop = re.search(r"Loop time of (\S+) on 2 procs", run.stdout)
    if run.returncode or not loop:
        raise SystemExit(f"LAMMPS did not run on two ranks. Is it an MPI build?\n{run.stderr}")
    return _Timing(float(loop[1]), whole_s)


def _recorded(folder: Path) -> tuple[_Timing, float]:
    path = folder / "traffic.csv"
    path.unlink(missing_ok=True)
    timing = _timed([*_RECORD, "--out", str(path), "--", *_JOB], folder)
    table = read_table(path)
    sent_bytes = [float(values.sum()) for values in table.columns.values()]
    if table.source != "mpi_t" or len(sent_bytes) != 2 or not all(sent_bytes):
        raise SystemExit("The recording is empty, or did not come from MPI_T.")
    return timing, sum(sent_bytes)


@click.command()
@click.option("--pairs", default=4, show_default=True)
@click.option("--steps", default=7500, show_default=True)
def main(pairs: int, steps: int) -> None:
    if missing := [name for name in ("mpicc", "mpirun", "lmp") if not shutil.which(name)]:
        raise SystemExit(f"Not on PATH: {', '.join(missing)}.")
    if len(os.sched_getaffinity(0)) < 2:
        raise SystemExit("This needs two cores: ranks that share one spin against each other.")
    rows, loop_ratios, whole_ratios, fixed_costs_s = [], [], [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "melt.in").write_text(_MELT.format(steps=steps))
        for pair in range(pairs):
            # The order alternates, so that a drift in the machine's speed favours neither.
            if pair % 2:
                (recorded, sent_bytes), plain = _recorded(folder), _timed(_JOB, folder)
            else:
                plain, (recorded, sent_bytes) = _timed(_JOB, folder), _recorded(folder)
            loop_ratios.append(recorded.loop_s / plain.loop_s)
            whole_ratios.append(recorded.whole_s / plain.whole_s)
            fixed_costs_s.append(recorded.outside_loop_s - plain.outside_loop_s)
            ratios = [f"{loop_ratios[-1]:.3f}", f"{whole_ratios[-1]:.3f}"]
            times = [f"{plain.loop_s:.2f}", f"{recorded.loop_s:.2f}"]
            rows.append([str(pair + 1), *times, *ratios, size(sent_bytes)])
    medians = [f"{statistics.median(ratios):.3f}" for ratios in (loop_ratios, whole_ratios)]
    headings = ["Pair", "Plain loop, s", "Recorded, s", "Loop ratio", "Whole ratio", "Sent (MPI_T)"]
    show(
        Table(headings, [*rows, ["median", "", "", *medians, ""]]),
        f"Recording adds {statistics.median(fixed_costs_s):.2f} s outside the loop, once a job.",
    )


if __name__ == "__main__":
    main()
