import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hierrun.jobs.solvers import shipped_solvers
from hierrun.schedulers.request_lines import Request, request_lines, titles
from hierrun.schedulers.scripts import read_script

SOLVERS = shipped_solvers()


def test_the_lines_of_each_scheduler():
    request = Request(walltime_s=7441, memory_bytes=24 * 2**30, cpus=16, nodes=2)
    assert {name: request_lines(request, name).splitlines() for name in titles()} == {
        "PBS": ["#PBS -l walltime=02:05:00", "#PBS -l select=2:ncpus=8:mem=12gb"],
        "Slurm": ["#SBATCH --time=02:05:00", "#SBATCH --nodes=2 --ntasks=16", "#SBATCH --mem=12G"],
        "LSF": [
            "#BSUB -W 2:05",
            '#BSUB -n 16 -R "span[ptile=8]"',
            '#BSUB -R "rusage[mem=12GB/host]"',
        ],
    }


@pytest.mark.parametrize("scheduler", titles())
@example(walltime_s=60, memory_bytes=2**30, cpus=None, nodes=2)
@example(walltime_s=60, memory_bytes=2**30, cpus=5, nodes=4)
@given(
    walltime_s=st.floats(0.01, 1e7),
    memory_bytes=st.none() | st.floats(1, 1e14),
    cpus=st.none() | st.integers(1, 4096),
    nodes=st.integers(1, 64),
)
def test_a_request_is_never_rounded_down(
    tmp_path_factory, scheduler, walltime_s, memory_bytes, cpus, nodes
):
    script = tmp_path_factory.getbasetemp() / "request.sh"
    lines = request_lines(Request(walltime_s, memory_bytes, cpus, nodes), scheduler)
    script.write_text(f"#!/bin/sh\n{lines}\n")
    asked = read_script(script, SOLVERS).fields
    assert walltime_s <= asked["requested_walltime_s"] < walltime_s + 60
    assert asked.get("requested_memory_bytes", 0) >= (memory_bytes or 0)
    assert asked.get("cpus", 0) >= (cpus or 0)
