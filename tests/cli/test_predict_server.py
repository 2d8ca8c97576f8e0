"""`hierrun predict --server`, and what one prediction may load."""

import json
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from hierrun import samples
from hierrun.answers.answer import Answer
from hierrun.answers.clock import Clock
from hierrun.cli.asking import answer_text
from hierrun.submission import limits
from tests import needs
from tests.promises.pinning import PINNED
from tests.server.servers import ESTIMATE, FAULTS, faulty, replying, serving

SCRIPT = "#!/bin/bash\n#SBATCH --time=2:00:00\n#SBATCH --ntasks=4\n{}nastran plate.bdf\n"
TOKEN = "0123456789abcdef"
FOR_TABLES_AND_TRAINING = {"pandas", "scipy", "sklearn", "xgboost", "joblib", "rich"}


@pytest.fixture(scope="module")
def url(site_bundle):
    needs.module("fastapi")
    with serving(site_bundle) as url:
        yield url


@pytest.fixture(autouse=True)
def _job_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(samples.HISTORY.with_name("decks") / "plate.bdf", tmp_path)
    (tmp_path / "job.sh").write_text(SCRIPT.format(""))
    (tmp_path / "array.sh").write_text(SCRIPT.format("#SBATCH --array=1-4\n"))


@pytest.mark.parametrize(
    "job",
    [
        "",
        "job.sh",
        "array.sh --risk 0.2",
        "plate.bdf --set cpus=8",
        "job.sh --set dofs=4e5 --set walltime=1min",
        "--solver abaqus --set dofs=9e4 --set plasticity=yes",
        "--solver nastrn --set cells=5",
        "--set state=running --set runtime_s=40",
        "--set state=completed",
    ],
)
def test_the_server_and_the_bundle_say_the_same(hierrun, url, site_bundle, site_jobs, job):
    asked = ("predict", *job.split(), "--user", site_jobs["user"][0])
    asked += ("--set", "submit_time=2030-01-03T10:00+01:00")
    local, served = hierrun(*asked, "--model", site_bundle), hierrun(*asked, "--server", url)
    assert (served.status, local.status, served.err) == (0, 0, local.err)
    assert served.out == local.out
    local, served = (
        json.loads(hierrun(*asked, "--json", *source).out)
        for source in (("--model", site_bundle), ("--server", url))
    )
    assert list(served.items()) == list(local.items())


def test_the_expected_time_is_told_once_though_a_server_sends_other_classes(site_model):
    facts = site_model.facts_of([{"solver": "nastran", "dofs": 1e5}])
    answer = Answer.of(site_model.answer(facts, user=None, at=None, risk=0.05))
    clock = Clock(datetime.now(UTC))
    first, last = (1, 0, 0, 0), (0, 0, 0, 1)
    for held, finish in ((first, last), (last, first)):
        local = answer.model_copy(update={"p_class": held, "p_finish_class": finish})
        served = Answer.from_json(local.to_json() | {"summary": local.headline()})
        texts = {answer_text(each, clock, is_styled=False) for each in (local, served)}
        assert len(texts) == 1


def test_the_script_is_written_as_with_the_bundle(hierrun, url, site_bundle, tmp_path):
    asked = ("predict", "job.sh", "--set", "submit_time=2030-01-03T10:00")
    hierrun(*asked, "--server", url, "--write-script", "served.sh")
    hierrun(*asked, "--model", site_bundle, "--write-script", "local.sh")
    served, local = ((tmp_path / name).read_text() for name in ("served.sh", "local.sh"))
    assert served == local != SCRIPT.format("")


@pytest.mark.parametrize(
    "flags",
    [
        "--model job.sh",
        "--history job.sh",
        "--queue job.sh",
        "--time 2025-01-01",
        "--compare",
        "--set solver=",
    ],
)
def test_what_a_server_cannot_be_told_is_refused(hierrun, flags):
    with replying(ESTIMATE) as (url, asked):
        run = hierrun("predict", "--server", url, *flags.split())
    assert (run.status, run.out, asked) == (2, "", [])
    assert run.err.startswith(f"Error: {flags.split()[0]}")
    assert "cannot go with --server" in run.err


def test_the_environments_server_is_asked_only_without_a_model(hierrun, site_bundle, monkeypatch):
    with replying(ESTIMATE) as (url, asked):
        monkeypatch.setenv("HIERRUN_SERVER", url)
        hierrun("predict")
        assert len(asked) == 1
        monkeypatch.setenv("HIERRUN_MODEL", str(site_bundle))
        assert (hierrun("predict").status, len(asked)) == (0, 1)
        hierrun("predict", "--server", url)
        assert len(asked) == 2


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_server_is_one_error(hierrun, fault, monkeypatch):
    monkeypatch.setattr(limits, "SERVER_TIMEOUT_S", 0.2)
    with faulty(fault) as url:
        run = hierrun("predict", "--server", url)
    assert (run.status, run.out) == (1, "")
    assert re.fullmatch(rf"Error: No answer from {url}: .+ or give --model\.\n", run.err)


def test_the_token_is_asked_for_and_sent(hierrun, site_bundle, tmp_path):
    needs.module("fastapi")
    (tmp_path / "token").write_text(TOKEN)
    with serving(site_bundle, TOKEN) as url:
        assert hierrun("predict", "--server", url, "--token-file", "token").status == 0
        for flags in ([], ["--token-file", "job.sh"], ["--token-file", "gone"]):
            run = hierrun("predict", "--server", url, *flags)
            assert (run.status, "token" in run.err, run.err.count("\n")) == (2, True, 1)


def test_a_job_without_an_estimate_gets_the_servers_reason(hierrun):
    with replying({"error": "Its cores are out of range.", "summary": None}) as (url, _):
        run = hierrun("predict", "--server", url)
    assert (run.status, run.err) == (2, "Error: Its cores are out of range.\n")


def test_a_parameter_that_the_bundle_lacks_is_dropped_unless_it_was_typed(hierrun, tmp_path):
    needs.module("fastapi")
    (tmp_path / "modes.bdf").write_text(
        "SOL 103\nCEND\nMETHOD=1\nBEGIN BULK\nEIGRL,1,0.,500.\nGRID,1,,0.,0.,0.\nENDDATA\n"
    )
    assert '"max_frequency": 500' in hierrun("deck", "modes.bdf", "--json").out
    asked = ("predict", "modes.bdf", "--set", "submit_time=2030-01-03T10:00")
    old = PINNED / "cae-v1.hierrun"
    with serving(old) as url:
        served = hierrun(*asked, "--server", url)
        typed = hierrun(*asked, "--set", "max_frequency=5", "--server", url)
    local = hierrun(*asked, "--model", old)
    assert (served.status, served.out) == (0, local.out)
    assert typed.status == 2
    assert "Unknown field 'max_frequency'" in typed.err


def loaded_by(*arguments):
    """The modules that a command loads in a process of its own."""
    probe = (
        "import sys; from hierrun.cli.main import cli; "
        "cli(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", probe, *arguments], text=True)
    return set(printed.splitlines()[-1].split())


def test_a_bundle_answers_without_the_libraries_for_tables_and_training():
    loaded = loaded_by("predict", "job.sh", "--model", PINNED / "accounting-v2.hierrun")
    assert "hierrun.predictor.wait.outlook" in loaded
    assert loaded & FOR_TABLES_AND_TRAINING == set()


def test_asking_the_server_loads_no_model(url):
    unneeded = {*FOR_TABLES_AND_TRAINING, "pyarrow", "hierrun.bundle.model"}
    loaded = loaded_by("predict", "job.sh", "--server", url)
    assert loaded & unneeded == set()
    readers = {name for name in loaded if name.endswith((".parameters", ".log"))}
    assert readers == {"hierrun.solvers.nastran.parameters"}
    unneeded |= {"numpy", "hierrun.schedulers", "hierrun.solvers"}
    assert loaded_by("predict", "--set", "cpus=4", "--server", url) & unneeded == set()
