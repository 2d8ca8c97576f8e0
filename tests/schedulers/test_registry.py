"""A new scheduler is one new folder."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hierrun import schedulers
from hierrun.schedulers.request_lines import Request, request_lines
from hierrun.schedulers.scripts import read_script
from tests.history.helpers import SOLVERS, read, values


@pytest.fixture
def toy(tmp_path, monkeypatch):
    folder = tmp_path / "added" / "toy"
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("toy.py"), folder / "__init__.py")
    monkeypatch.setattr(schedulers, "__path__", [*schedulers.__path__, str(folder.parent)])
    monkeypatch.chdir(tmp_path)
    schedulers.registered.cache_clear()
    yield
    schedulers.registered.cache_clear()
    sys.modules.pop("hierrun.schedulers.toy", None)


def test_its_history_is_read(toy):
    history = read("DONE 7 ana 90\nDONE 8 bo 3600\n")
    assert values(history, "user") == ["ana", "bo"]
    assert values(history, "runtime_s") == [90, 3600]


def test_its_request_lines_are_read_back_from_a_script(toy, tmp_path):
    path = tmp_path / "job.sh"
    lines = request_lines(Request(walltime_s=5400), "Toy")
    path.write_text(f"#!/bin/sh\n{lines}\n#TOY -lane fast\nnastran $TOY_FOLDER/wing.bdf\n")
    script = read_script(path, SOLVERS)
    expected = {"requested_walltime_s": 5400, "queue": "fast", "deck": str(tmp_path / "wing.bdf")}
    assert script.scheduler == "toy"
    assert script.fields.items() >= expected.items()


def test_a_job_is_submitted_through_it(toy, tmp_path, hierrun, site_bundle, monkeypatch):
    for program in ("toysub", "sbatch"):
        Path(program).write_text(f'#!/bin/sh\necho {program} "$@" >called\necho ticket 41\n')
        Path(program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    Path("job.sh").write_text("#!/bin/sh\n#TOY -lane fast\nsleep 1\n")
    done = hierrun("submit", "job.sh", "--fill-walltime", "--model", site_bundle, "--records", ".")
    assert done.status == 0
    assert re.fullmatch(r"toysub -minutes \d+ job.sh\n", Path("called").read_text())
    record = json.loads(next(tmp_path.glob("*.submission.json")).read_text())
    assert (record["job_id"], record["job"]["queue"]) == ("41", "fast")


def test_the_order_in_which_formats_and_scripts_are_claimed():
    layouts = ("json", "records", "columns")
    assert [form.name for layout in layouts for form in schedulers.formats(layout)] == [
        "qstat JSON",
        "PBS accounting",
        "qstat",
        "LSF accounting",
        "Grid Engine accounting",
        "Slurm job records",
        "fixed-width table",
        "squeue",
    ]
    names = [each.name for each in schedulers.by_precedence()]
    assert names == ["slurm", "pbs", "lsf", "gridengine"]


def test_finding_the_schedulers_imports_nothing_heavy():
    code = "import sys, hierrun.cli.submit; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "hierrun.schedulers.lsf" in modules
    assert not modules & {"pandas", "numpy", "pyarrow"}


def test_the_command_that_extends_a_job():
    known = schedulers.registered()
    assert {name: each.extend_command("7[2]", 93_601) for name, each in known.items()} == {
        "slurm": "scontrol update JobId='7[2]' TimeLimit=26:01:00",
        "pbs": "qalter -l walltime=26:01:00 '7[2]'",
        "lsf": "bmod -W 26:01 '7[2]'",
        "gridengine": "",
    }
