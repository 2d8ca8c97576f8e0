"""Stand-ins for the schedulers' commands, which print what their manuals say."""

import json
import os
from pathlib import Path

DECK = "*NODE\n1,0,0,0\n2,1,0,0\n*ELEMENT,TYPE=T3D2\n1,1,2\n*STEP\n*STATIC\n*END STEP\n"
# It appends, so that a second call shows.
PROGRAM = """#!/bin/sh
printf '%s\\0' "${0##*/}" "$@" >>called
case $0$READS_STDIN in *bsub | *yes) /bin/cat >stdin ;; esac
echo "$REPLY"
exit ${STATUS:-0}
"""


def install(folder, monkeypatch):
    monkeypatch.chdir(folder)
    for name in ("bin", "records"):
        Path(name).mkdir()
    for name in ("sbatch", "qsub", "bsub"):
        add_program(name, PROGRAM)
    Path("model.inp").write_text(DECK)
    Path("job.sh").write_text("#!/bin/sh\n#SBATCH -n 2\nabaqus job=model\n")
    monkeypatch.setenv("PATH", str(folder / "bin"))
    monkeypatch.setenv("HIERRUN_RECORDS", "records")
    monkeypatch.setenv("REPLY", "Submitted batch job 41")


def add_program(name, text):
    Path("bin", name).write_text(text)
    Path("bin", name).chmod(0o755)


def called():
    return os.fsdecode(Path("called").read_bytes()).split("\0")[:-1]


def record():
    (path,) = Path("records").iterdir()
    return json.loads(path.read_text())
