import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.schedulers.request_lines import Request, request_lines
from hierrun.schedulers.rewrite import rewrite_script
from hierrun.schedulers.scripts import read_script
from tests.history.helpers import GB, SOLVERS
from tests.slurm import slurm, wait_for  # noqa: F401

# Each script before and after it is given 2 h 5 min and 40 GB.
EDITS = [
    (
        "#SBATCH -n 1 --cpus-per-task=16 -t5  # not -t 9\n#SBATCH --mem '8G' -J 'a -t 1'",
        "#SBATCH -n 1 --cpus-per-task=16 -t02:05:00  # not -t 9\n#SBATCH --mem '40G' -J 'a -t 1'",
    ),
    (
        "#SBATCH -n 8 -c 2 --mem-per-cpu=1G --time=1-0\n#SBATCH --time 9 --time-min=5:00:00",
        "#SBATCH -n 8 -c 2 --mem-per-cpu=2560M --time=02:05:00\n"
        "#SBATCH --time 02:05:00 --time-min=02:05:00",
    ),
    (
        "#SBATCH -N 3 -n 10 --ntasks-per-node=4 --mem=1G -t 125",
        "#SBATCH -N 3 -n 10 --ntasks-per-node=4 --mem=16G -t 125",
    ),
    ("#SBATCH -N 2 -n 5 --mem 1G -t 125", "#SBATCH -N 2 -n 5 --mem-per-cpu=8G -t 125"),
    ("#SBATCH -n 5 --mem=1G -t 125", "#SBATCH -n 5 --mem=40G -t 125"),
    ("#SBATCH -G 2 --mem-per-gpu=1G -t 0", "#SBATCH -G 2 --mem-per-gpu=20G -t 02:05:00"),
    (
        "#SBATCH -n 4\n##SBATCH -t 1\ndate\n#SBATCH -t 5",
        "#SBATCH -n 4\n#SBATCH --time=02:05:00\n#SBATCH --mem-per-cpu=10G\n"
        "##SBATCH -t 1\ndate\n#SBATCH -t 5",
    ),
    (
        "#SBATCH -c 4 -t 125\n#SBATCH hetjob\n#SBATCH --mem=1G",
        "#SBATCH -c 4 -t 125\n#SBATCH --mem=40G\n#SBATCH hetjob\n#SBATCH --mem=1G",
    ),
    (
        '#PBS -l select=2:ncpus=8:mpiprocs=8:model="a b":mem=4gb:ngpus=1\n#PBS -lwalltime=90',
        '#PBS -l select=2:ncpus=8:mpiprocs=8:model="a b":mem=20gb:ngpus=1\n'
        "#PBS -lwalltime=02:05:00",
    ),
    (
        "#PBS -l select=ncpus=4+2:ncpus=8:mem=1gb,place=scatter",
        "#PBS -l select=ncpus=4:mem=8gb+2:ncpus=8:mem=16gb,place=scatter\n"
        "#PBS -l walltime=02:05:00",
    ),
    (
        "#PBS -l select=1:ncpus=1:mem=3gb+1:ncpus=3:mem=1gb:walltime=1:00",
        "#PBS -l select=1:ncpus=1:mem=30gb+1:ncpus=3:mem=30gb:walltime=02:05:00",
    ),
    (
        "#PBS -l nodes=2:ppn=4:gpus=1,pmem=1gb,vmem=9gb,pvmem=6gb,walltime=1:00:00",
        "#PBS -l nodes=2:ppn=4:gpus=1,pmem=5gb,vmem=40gb,pvmem=6gb,walltime=02:05:00",
    ),
    (
        "#PBS -l nodes=1:ppn=4,min_walltime=3:00:00,max_walltime=9:00:00",
        "#PBS -l nodes=1:ppn=4,min_walltime=02:05:00,max_walltime=02:05:00\n#PBS -l mem=40gb",
    ),
    (
        '#BSUB -n 10 -W 30 -We 5\n#BSUB -R "span[ptile=4] rusage[mem=4000:lic=2]"',
        '#BSUB -n 10 -W 02:05 -We 5\n#BSUB -R "span[ptile=4] rusage[mem=16GB/host:lic=2]"',
    ),
    (
        '#BSUB -n 8 -R "rusage[mem=1GB/task]" -W 1:00/hostA',
        '#BSUB -n 8 -R "rusage[mem=5GB/task]" -W 02:05/hostA',
    ),
    (
        '#BSUB -M 900 -R "select[mem>900] rusage[mem=900]"',
        '#BSUB -M 40GB -R "select[mem>40GB] rusage[mem=40GB]"\n#BSUB -W 02:05',
    ),
    ("#BSUB -n 4 -W 125", '#BSUB -n 4 -W 125\n#BSUB -R "rusage[mem=10GB/task]"'),
    (
        "#$ -pe smp 4\ndate\n#$ -l h_rt=3600,s_rt=0:55:00,h_vmem=1g,gpu=1",
        "#$ -pe smp 4\ndate\n#$ -l h_rt=02:05:00,s_rt=02:00:00,h_vmem=10G,gpu=1",
    ),
    ("#$ -soft -l gpu=1", "#$ -soft -l gpu=1\n#$ -hard -l h_rt=02:05:00\n#$ -hard -l h_vmem=40G"),
]


def whole(directives):
    return f"#!/bin/bash\n# Tür\n{directives}\nabaqus job=/p/a\n"


def fields(data):
    return read_script(Path("job.sh"), SOLVERS, content=data).fields


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_only_time_and_memory_change(before, after):
    assert rewrite_script(whole(before).encode(), "a", 7441, 40 * GB).data.decode() == whole(after)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_a_script_stays_as_it_was_saved(encoding, line_end):
    before, after = (whole(text).replace("\n", line_end).encode(encoding) for text in EDITS[9])
    assert rewrite_script(before, "a", 7441, 40 * GB).data == after


@given(st.sampled_from(EDITS), st.none() | st.floats(1, 1e7), st.none() | st.floats(1, 1e13))
def test_a_rewritten_script_reads_as_advised(edit, walltime_s, memory_bytes):
    data = whole(edit[0]).encode()
    before, after = fields(data), fields(rewrite_script(data, "a", walltime_s, memory_bytes).data)
    if walltime_s:
        before.pop("requested_walltime_s", None)
        assert walltime_s <= after.pop("requested_walltime_s") < walltime_s + 60
    if memory_bytes:
        before.pop("requested_memory_bytes", None)
        assert memory_bytes <= after.pop("requested_memory_bytes") <= 2 * memory_bytes + 2**25
    assert after == before


def test_the_difference_is_shown():
    rewrite = rewrite_script(b"#PBS -l walltime=60\r\nabaqus job=a memory=9gb", "a.pbs", 120, GB)
    changed = [line for line in rewrite.diff.splitlines() if line[1] == "#"]
    assert changed == ["-#PBS -l walltime=60", "+#PBS -l walltime=00:02:00", "+#PBS -l mem=1gb"]
    assert "memory=9gb" in rewrite.notes[0]
    assert rewrite_script(rewrite.data, "a.pbs", 120, GB).diff == ""


def test_all_of_a_nodes_memory_is_kept():
    rewrite = rewrite_script(b"#SBATCH --mem=0", "a", 60, GB)
    assert rewrite.data == b"#SBATCH --mem=0\n#SBATCH --time=00:01:00"
    assert "--mem=0" in rewrite.notes[0]


def test_a_script_without_directives_is_refused():
    with pytest.raises(InputError, match=r"a\.sh: it has no directives"):
        rewrite_script(b"#!/bin/sh\ndate\n", "a.sh", 60, None)


@pytest.mark.parametrize(
    ("directives", "tasks", "cores_each"),
    [
        ("#SBATCH --ntasks=1 --cpus-per-task=4 --time=5 --mem=100M", 1, 4),
        ("#SBATCH -n 4 -t 5 --time-min=4\n#SBATCH --mem-per-cpu 10", 4, 1),
        ("#SBATCH -N 1 --ntasks-per-node=2 -c 2", 2, 2),
        (request_lines(Request(cpus=4, threads=True), "Slurm"), 1, 4),
        (request_lines(Request(cpus=4), "Slurm"), 4, 1),
    ],
    ids=["threads", "ranks", "hybrid", "lines for threads", "lines for ranks"],
)
def test_slurm_gives_the_same_tasks_and_cores(slurm, tmp_path, directives, tasks, cores_each):  # noqa: F811
    def granted(name, data):
        (tmp_path / name).write_bytes(data)
        slurm.run(slurm.sbatch, "-o", f"{name}.out", name, cwd=tmp_path)
        wait_for((tmp_path / f"{name}.done").exists)
        said = (tmp_path / f"{name}.out").read_text()
        return said.count("a task"), dict(re.findall(r"(\w+)=([^\s,]+)", said.replace(",", " ")))

    work = "scontrol show job $SLURM_JOB_ID\nsrun echo a task\ntouch $SLURM_JOB_NAME.done"
    script = f"#!/bin/sh\n{directives}\n{work}\n".encode()
    started_before, before = granted("before", script)
    started, after = granted("after", rewrite_script(script, "a", 150, 2 * GB).data)
    assert started == started_before == tasks
    assert after["NumCPUs"] == before["NumCPUs"] == str(tasks * cores_each)
    assert after["Task"] == before["Task"] == str(cores_each)
    assert (after["TimeLimit"], after["mem"]) == ("00:03:00", "2G")


def test_a_script_with_a_nul_is_refused():
    with pytest.raises(InputError, match="NUL"):
        rewrite_script(whole("#PBS -l select=1:ncpus=3\0").encode(), "a", 60, GB)
