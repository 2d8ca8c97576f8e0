"""An array of CalculiX jobs on a real Slurm, whose pool of tokens lets two run at once."""

import json

import pandas as pd

from tests import needs
from tests.slurm import slurm, wait_for  # noqa: F401

SCRIPT = """#!/bin/sh
#SBATCH --job-name=beams --array=1-4 --ntasks=1 --time=5 --licenses=abaqus:8
ccx -i beam$SLURM_ARRAY_TASK_ID
"""


def cantilever(bricks):
    corners = ((0, 0), (1, 0), (1, 1), (0, 1))
    nodes = [
        f"{4 * z + k}, {x}, {y}, {z}"
        for z in range(bricks + 1)
        for k, (x, y) in enumerate(corners, 1)
    ]
    elements = [", ".join(map(str, [z + 1, *range(4 * z + 1, 4 * z + 9)])) for z in range(bricks)]
    lines = [
        *("*NODE", *nodes, "*ELEMENT, TYPE=C3D8, ELSET=ALL", *elements),
        *("*MATERIAL, NAME=STEEL", "*ELASTIC", "210000., 0.3"),
        *("*SOLID SECTION, ELSET=ALL, MATERIAL=STEEL", "*BOUNDARY"),
        *(f"{node}, 1, 3" for node in range(1, 5)),
        *("*STEP", "*STATIC", "*CLOAD", f"{len(nodes)}, 1, 1.", "*END STEP"),
    ]
    return "\n".join(lines) + "\n"


def test_an_array_is_planned_run_and_ingested(slurm, hierrun, site_bundle, tmp_path, monkeypatch):  # noqa: F811
    needs.program("ccx")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.sh").write_text(SCRIPT)
    for task in range(1, 5):
        (tmp_path / f"beam{task}.inp").write_text(cantilever(50 * task))
    asked = ("plan", "job.sh", "--model", site_bundle, "--tokens", 20, "--json")
    plan = json.loads(hierrun(*asked).out)
    assert (plan["jobs"], plan["at_once"], plan["left_out"]) == (4, 2, [])

    array = slurm.run("sbatch", "--parsable", "job.sh").stdout.strip()
    wait_for(lambda: not slurm.run("squeue", "--noheader", "--jobs", array).stdout)
    (tmp_path / "ran.txt").write_text(slurm.run("scontrol", "show", "job", array).stdout)
    assert hierrun("ingest", "ran.txt", "--out", "ran.csv").status == 0
    ran = pd.read_csv("ran.csv")
    assert (
        ran[["solver", "state", "licence_tokens"]].to_numpy().tolist()
        == [["abaqus", "completed", 8]] * 4
    )
    assert all("Job finished" in out.read_text() for out in tmp_path.glob("slurm-*.out"))
    together = [((ran["start_time"] <= t) & (t < ran["end_time"])).sum() for t in ran["start_time"]]
    assert max(together) <= plan["at_once"]
