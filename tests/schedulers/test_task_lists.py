"""An array's script that picks each task's deck from a list."""

import pytest

from hierrun.schedulers.scripts import read_script
from tests.history.helpers import SOLVERS


def read(folder, pick, **options):
    (folder / "list").write_text("door.inp\r\nroof.inp\r\nhood.inp\r\n")
    (folder / "table").write_text("1 door.inp\n2 roof.inp\n")
    (folder / "job.sh").write_text(
        f"#!/bin/bash\n#SBATCH --array=1-3\nN=$SLURM_ARRAY_TASK_ID\n{pick}\nabaqus job=a input=$M\n"
    )
    return read_script(folder / "job.sh", SOLVERS, submit_folder=folder, **options).fields


@pytest.mark.parametrize(
    "pick",
    [
        'M=$(sed -n "${N}p" list)',
        "M=`sed -n ${N}p < $SLURM_SUBMIT_DIR/list`",
        'M=$(sed "${N}q;d" list)',
        'M=$(awk "NR==$N" list)',
        "M=$(awk -v line=$N 'NR == line {print $2}' table)",
        "M=$(head -n $N list | tail -1)",
        "M=$(tail -n +$N list | head -n 1)",
        "M=$(cat table | sed -n ${N}p | cut -d' ' -f2)",
        "ALL=($(cat list)); M=${ALL[$((N - 1))]}",
    ],
)
def test_a_task_gets_its_own_line(tmp_path, pick):
    assert read(tmp_path, pick, task=2)["deck"] == str(tmp_path / "roof.inp")
    assert "deck" not in read(tmp_path, pick)


@pytest.mark.parametrize(
    "pick",
    ["sed -n 9p list", "sed -n 2p missing", "sed -n 2p list | tr r w", "sed s/r/w/ list", "cat"],
)
def test_what_cannot_be_followed_names_no_deck(tmp_path, pick):
    assert "deck" not in read(tmp_path, f"M=$({pick})", task=2)


def test_no_list_outside_an_upload_is_opened(tmp_path):
    (upload := tmp_path / "upload").mkdir()
    (tmp_path / "private").write_text("secret.inp\n")
    job = read(upload, "M=$(sed -n 1p ../private)", task=1, confined_to=upload)
    assert "secret" not in str(job)
