"""CalculiX jobs on a real Slurm: one whose limit is too short, and one with time enough."""

import json
import re
import shlex
import time

from tests import needs
from tests.slurm import slurm, wait_for  # noqa: F401

LIMIT_S = 60
SCRIPT = "#!/bin/sh\n#SBATCH --ntasks=1 --mem=200\nOMP_NUM_THREADS=1 ccx -i brick\n"
CORNERS = [(x, y, z) for z in (0, 9) for x, y in ((0, 0), (9, 0), (9, 9), (0, 9))]
MODEL = """*ELEMENT, TYPE=C3D8, ELSET=ALL
1,1,2,3,4,5,6,7,8
*MATERIAL, NAME=STEEL
*ELASTIC
210000., 0.3
*SOLID SECTION, ELSET=ALL, MATERIAL=STEEL
*BOUNDARY
1,1,3
2,1,3
3,1,3
4,1,3
*STEP, NLGEOM, INC=9999999
*STATIC, DIRECT
1., {increments}.
*CLOAD
7,3,1000.
*END STEP
"""


def submit(cluster, folder, increments, limit_s):
    folder.mkdir()
    nodes = "".join(f"{n},{x},{y},{z}\n" for n, (x, y, z) in enumerate(CORNERS, 1))
    (folder / "brick.inp").write_text("*NODE\n" + nodes + MODEL.format(increments=increments))
    options = ("--parsable", f"--time={limit_s // 60}")
    return cluster.run("sbatch", *options, input=SCRIPT, cwd=folder).stdout.strip()


def test_too_short_a_limit_is_flagged_early_and_enough_is_not(hierrun, slurm, tmp_path):  # noqa: F811
    needs.program("ccx")
    listing = tmp_path / "queue.txt"

    def look(job_id):
        listing.write_text(slurm.run("scontrol", "show", "job", job_id).stdout)
        run = hierrun("watch", listing, "--check", "--json")
        jobs = json.loads(run.out)["jobs"]
        assert run.status == (3 if jobs and jobs[0]["will_be_killed"] else 0)
        return jobs[0] if jobs else {}

    enough, answers = submit(slurm, tmp_path / "enough", 1200, 2 * LIMIT_S), []
    while not (answers and "JobState=COMPLETED" in listing.read_text()):
        answers.append(look(enough))
        assert not re.search("JobState=(FAILED|TIMEOUT)", listing.read_text())
        time.sleep(0.4)
    assert any(answer.get("remaining_s") for answer in answers)
    assert not any(answer.get("will_be_killed") for answer in answers)

    doomed = submit(slurm, tmp_path / "doomed", 500_000, LIMIT_S)
    try:
        wait_for(lambda: look(doomed).get("will_be_killed"))
        assert int(re.search(r"RunTime=00:00:(\d\d)", listing.read_text())[1]) < LIMIT_S / 3
        time.sleep(2)
        slurm.run(*shlex.split(look(doomed)["extend_command"]))
        assert look(doomed)["p_hit_limit"] < 0.5
    finally:
        slurm.run("scancel", doomed)
