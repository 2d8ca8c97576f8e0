import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hierrun.jobs.solvers import shipped_solvers
from hierrun.schedulers.request_lines import Request, request_lines, titles
from hierrun.schedulers.scripts import read_script

SOLVERS = shipped_solvers()


def lines_of(request):
    return {name: request_lines(request, name).splitlines() for name in titles()}


def test_the_lines_for_mpi_ranks():
    purpose = "# For 16 MPI ranks of one core each"
    assert lines_of(Request(walltime_s=7441, memory_bytes=32 * 2**30, cpus=16, nodes=2)) == {
        "PBS": [
            purpose,
            "#PBS -l walltime=02:05:00",
            "#PBS -l select=2:ncpus=8:mpiprocs=8:mem=16gb",
        ],
        "Slurm": [
            purpose,
            "#SBATCH --time=02:05:00",
            "#SBATCH --nodes=2 --ntasks=16",
            "#SBATCH --mem-per-cpu=2G",
        ],
        "LSF": [
            purpose,
            "#BSUB -W 02:05",
            '#BSUB -n 16 -R "span[ptile=8]"',
            '#BSUB -R "rusage[mem=16GB/host]"',
        ],
        "Grid Engine": [
            purpose,
            "#$ -l h_rt=02:05:00",
            "#$ -pe mpi 16  # qconf -spl lists your site's names",
            "#$ -l h_vmem=2G",
        ],
    }


def test_the_lines_for_threads():
    purpose = "# For 16 threads in one process"
    assert lines_of(Request(cpus=16, threads=True)) == {
        "PBS": [purpose, "#PBS -l select=1:ncpus=16:mpiprocs=1:ompthreads=16"],
        "Slurm": [purpose, "#SBATCH --nodes=1 --ntasks-per-node=1 --cpus-per-task=16"],
        "LSF": [purpose, '#BSUB -n 16 -R "span[hosts=1]"'],
        "Grid Engine": [purpose, "#$ -pe smp 16  # qconf -spl lists your site's names"],
    }


def test_the_fullest_node_gets_enough_memory():
    lines = lines_of(Request(memory_bytes=10 * 2**30, cpus=5, nodes=2))
    assert lines["LSF"][-1] == '#BSUB -R "rusage[mem=6GB/host]"'


@pytest.mark.parametrize("scheduler", titles())
@example(walltime_s=60, memory_bytes=2**30, cpus=None, nodes=2, threads=False)
@example(walltime_s=60, memory_bytes=2**30, cpus=5, nodes=4, threads=False)
@given(
    walltime_s=st.floats(0.01, 1e7),
    memory_bytes=st.none() | st.floats(1, 1e14),
    cpus=st.none() | st.integers(1, 4096),
    nodes=st.integers(1, 64),
    threads=st.booleans(),
)
def test_a_request_is_never_rounded_down(
    tmp_path_factory, scheduler, walltime_s, memory_bytes, cpus, nodes, threads
):
    script = tmp_path_factory.getbasetemp() / "request.sh"
    lines = request_lines(Request(walltime_s, memory_bytes, cpus, nodes, threads), scheduler)
    script.write_text(f"#!/bin/sh\n{lines}\n")
    asked = read_script(script, SOLVERS).fields
    assert walltime_s <= asked["requested_walltime_s"] < walltime_s + 60
    assert asked.get("requested_memory_bytes", 0) >= (memory_bytes or 0)
    assert asked.get("cpus", 0) >= (cpus or 0)
