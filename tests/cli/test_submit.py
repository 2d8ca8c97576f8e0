import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hierrun.submission import limits
from tests import needs
from tests.server.servers import ESTIMATE, FAULTS, faulty, replying, serving
from tests.submission.schedulers import add_program, called, install, record


@pytest.fixture
def submit(hierrun, tmp_path, monkeypatch):
    install(tmp_path, monkeypatch)

    def run(*arguments, directive="#SBATCH -n 2"):
        Path("job.sh").write_text(f"#!/bin/sh\n{directive}\nabaqus job=model\n")
        Path("called").unlink(missing_ok=True)
        return hierrun("submit", "job.sh", *arguments)

    return run


@pytest.fixture
def model(site_bundle, monkeypatch):
    monkeypatch.setenv("HIERRUN_MODEL", str(site_bundle))


def test_it_estimates_submits_and_records(submit, model):
    umask = os.umask(0o077)
    run = submit("-p", "long", "--time=30", "--", "a", "--model")
    os.umask(umask)
    assert (run.status, run.out) == (0, "Submitted batch job 41\n")
    assert "Most likely" in run.err
    assert called() == ["sbatch", "-p", "long", "--time=30", "job.sh", "a", "--model"]
    expected = {"solver": "abaqus", "mesh_nodes": 2, "queue": "long", "requested_walltime_s": 1800}
    assert record()["job"].items() >= expected.items()
    assert record()["prediction"]["predicted_runtime_s"] > 0
    assert next(Path("records").iterdir()).stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize(
    ("directive", "reply", "job_id", "command"),
    [
        ("#SBATCH -n 2", "41;west", "41", "sbatch --time 75 -h job.sh"),
        ("#PBS -N x", "41[].head.lan", "41[].head.lan", "qsub -l walltime=01:15:00 -h job.sh"),
        ("#BSUB -We 5", "Job <41> is submitted to queue <q>.", "41", "bsub -W 75 -h"),
        (
            "#$ -N x",
            'Your job 41 ("x") has been submitted',
            "41",
            "qsub -l h_rt=01:15:00 -h job.sh",
        ),
    ],
)
def test_each_scheduler(submit, monkeypatch, site_model, directive, reply, job_id, command):
    answer = site_model.predict({"solver": "abaqus"}).iloc[0].to_json()
    monkeypatch.setenv("REPLY", reply)
    advice = {"recommended_walltime_s": 4441, "summary": ""}
    with replying(json.loads(answer) | advice) as (url, _):
        run = submit("--server", url, "-h", "--fill-walltime", directive=directive)
    assert (run.out, called(), record()["job_id"]) == (f"{reply}\n", command.split(), job_id)
    if "bsub" in command:
        assert Path("stdin").read_text() == Path("job.sh").read_text()


@pytest.mark.parametrize(
    ("directive", "arguments"),
    [
        ("#SBATCH -t 5", []),
        ("#SBATCH --time=UNLIMITED", []),
        ("#SBATCH -n 1", ["-t0"]),
        ("#SBATCH -n 1\n#PBS -l walltime=1:00:00", []),
        ("#PBS -N x", ["-lwalltime=10"]),
        ("#PBS -l min_walltime=10", []),
        ("#BSUB -W 5 -We 1", []),
    ],
)
def test_a_users_limit_is_never_touched(submit, model, directive, arguments):
    assert "This rests on" in submit("--fill-walltime", *arguments, directive=directive).err
    assert [word for word in called()[1:] if word != "job.sh"] == arguments


def test_a_walltime_is_filled_only_on_request(submit, model, monkeypatch):
    submit()
    assert called() == ["sbatch", "job.sh"]
    submit("--fill-walltime")
    assert called()[1] == "--time"
    monkeypatch.setenv("SBATCH_TIMELIMIT", "10")
    submit("--fill-walltime")
    assert called() == ["sbatch", "job.sh"]


def test_awkward_text_stays_text(submit, model):
    name = "a\"b' $(touch hacked)\n`x`;\udce9"
    assert submit("-J", name).status == 0
    assert called() == ["sbatch", "-J", name, "job.sh"]
    assert record()["job"]["name"] == name.replace("\udce9", "?")
    assert not Path("hacked").exists()


def test_a_word_after_the_script_is_the_scripts(submit, hierrun):
    submit("model.inp", "-x")
    assert called() == ["sbatch", "job.sh", "model.inp", "-x"]
    assert submit("model.inp", directive="#PBS -N x").status == 2
    for typed in (["-p", "long", "job.sh"], ["--hold", "job.sh"], []):
        assert "Name the script before" in hierrun("submit", *typed).err


def test_arguments_tell_the_deck(submit, hierrun):
    Path("job.sh").write_text("#!/bin/sh\nabaqus job=$1\n")
    hierrun("submit", "job.sh", "model")
    assert record()["job"]["mesh_nodes"] == 2


@pytest.mark.parametrize(
    ("typed", "command"),
    [
        (["-n2", "--wrap", "abaqus job=model"], ["sbatch", "-n2", "--wrap", "abaqus job=model"]),
        (["--wrap=abaqus job=.//model"], ["sbatch", "--wrap=abaqus job=.//model"]),
        (
            ["-N", "x", "--", "abaqus", "job=model"],
            ["qsub", "-N", "x", "--", "abaqus", "job=model"],
        ),
        (["--scheduler=lsf", "--", "abaqus", "job=model"], ["bsub", "abaqus", "job=model"]),
        (
            ["--scheduler=slurm", "--", "abaqus", "job=model"],
            ["sbatch", "--wrap", "abaqus job=model"],
        ),
    ],
)
def test_a_command_in_place_of_a_script(submit, hierrun, monkeypatch, typed, command):
    monkeypatch.setenv("REPLY", "Job <41> is submitted" if "bsub" in command else "41")
    assert (hierrun("submit", *typed).status, called()) == (0, command)
    assert record()["job"]["mesh_nodes"] == 2


@pytest.mark.parametrize(
    ("directive", "typed", "command"),
    [
        ("#SBATCH -n 2", [], ["sbatch"]),
        ("#SBATCH -n 2", ["-", "--", "a"], ["sbatch", "/dev/stdin", "a"]),
        ("#PBS -l ncpus=2", ["-q", "long"], ["qsub", "-q", "long"]),
        ("#BSUB -n 2", ["-"], ["bsub"]),
    ],
)
def test_a_script_on_standard_input(submit, hierrun, monkeypatch, directive, typed, command):
    script = f"#!/bin/sh\n{directive}\nabaqus job=model\n# {'x' * 2**17}".encode() + b"\xe9\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(script)))
    monkeypatch.setenv("READS_STDIN", "yes")
    monkeypatch.setenv("REPLY", "Job <41> is submitted" if "bsub" in command else "41")
    assert (hierrun("submit", *typed).status, called()) == (0, command)
    assert Path("stdin").read_bytes() == script
    assert record()["job"].items() >= {"mesh_nodes": 2, "cpus": 2}.items()


@pytest.mark.parametrize(
    ("directive", "site", "added"),
    [
        ("#BSUB -W 60", "RUNLIMIT\n 5.0 min", ["-We", "11"]),
        ("#BSUB -n 1", "JOB_RUNLIMIT_RATIO = 0\nRUNLIMIT\n 60.0 min", ["-We", "11"]),
        ("#BSUB -n 1", "RUNLIMIT\n 5.0 min", []),
        ("#BSUB -W 60", "JOB_RUNLIMIT_RATIO = 5", []),
        ("#BSUB -W 10", "", []),
        ("#BSUB -We 30", "", []),
    ],
)
def test_lsf_gets_an_estimate_that_can_do_no_harm(submit, site_model, directive, site, added):
    for name in ("bparams", "bqueues"):
        add_program(name, f"#!/bin/sh\necho '{site}'\n")
    answer = json.loads(site_model.predict({"solver": "abaqus"}).iloc[0].to_json())
    with replying(answer | {"soft_walltime_s": 601, "summary": ""}) as (url, _):
        submit("--server", url, directive=directive)
    assert called() == ["bsub", *added]


def test_a_refusal_is_passed_on_and_not_recorded(submit, monkeypatch):
    monkeypatch.setenv("STATUS", "7")
    monkeypatch.setenv("REPLY", "no")
    run = submit()
    assert (run.status, run.out) == (7, "no\n")
    assert not list(Path("records").iterdir())


def test_without_a_model_the_deck_is_still_recorded(submit):
    run = submit("--fill-walltime")
    assert "No estimate" in run.err
    assert (run.status, called()) == (0, ["sbatch", "job.sh"])
    assert (record()["job"]["elements"], record()["prediction"]) == (1, None)


@pytest.mark.parametrize(
    "arguments",
    [["--model", "model.inp"], ["--deck", "gone.inp"], ["--records", "gone"], ["--server", "?"]],
)
def test_a_fault_of_hierruns_is_only_a_warning(submit, arguments):
    run = submit(*arguments)
    assert (run.status, called()) == (0, ["sbatch", "job.sh"])
    assert arguments[1] in run.err


@pytest.mark.parametrize("fault", [*FAULTS, "incomplete"])
def test_a_faulty_server_changes_nothing(submit, fault, monkeypatch):
    monkeypatch.setattr(limits, "SERVER_TIMEOUT_S", 0.2)
    partial = replying(ESTIMATE | {"recommended_walltime_s": 60})
    with partial if fault == "incomplete" else faulty(fault) as server:
        url = server[0] if fault == "incomplete" else server
        run = submit("--server", url, "--fill-walltime")
    assert (run.status, called()) == (0, ["sbatch", "job.sh"])
    assert "No estimate" in run.err


def test_the_queue_is_read_if_it_can_be(submit, model):
    assert "queue was not read" in (run := submit("--queue", "queue.csv")).err
    assert "Most likely" in run.err
    Path("queue.csv").write_text(f"job_id,state,cpus,submit_time\n1,queued,8,{time.time():.0f}\n")
    assert submit("--queue", "queue.csv").err.startswith("Most likely")


def test_the_server_and_the_bundle_say_the_same(submit, site_bundle):
    needs.module("uvicorn")
    with serving(site_bundle) as url:
        remote = submit("--server", url)
    with faulty("down") as url:
        local = submit("--server", url, "--model", site_bundle)
    assert "Most likely" in remote.err
    assert local.err.endswith(remote.err)


def test_without_a_scheduler_it_says_so(submit, monkeypatch):
    monkeypatch.setenv("PATH", "records")
    run = submit()
    assert run.status == 2
    assert "no sbatch or qsub or bsub" in run.err


@pytest.mark.parametrize("arguments", [["-p", "long", "other.sh"], ["--time=5", "other.sh"]])
def test_a_stray_word_is_not_run_in_place_of_the_script(submit, arguments):
    run = submit(*arguments)
    assert (run.status, Path("called").exists()) == (2, False)
    assert "'other.sh' belongs to no option" in run.err


def test_options_of_several_words_pass(submit):
    assert submit("-n", "1", ":", "-n", "2").status == 0
    assert submit("-pe", "smp", "8", directive="#$ -N x").status == 0


def test_grid_engines_qsub_is_told_from_that_of_pbs(submit, monkeypatch):
    Path("bin", "sbatch").unlink()
    Path("bin", "bsub").unlink()
    monkeypatch.setenv("SGE_ROOT", "/opt/sge")
    monkeypatch.setenv("REPLY", '2 options were changed\nYour job-array 41.1-9:1 ("x") has been')
    submit(directive="")
    assert record()["job_id"] == "41"


def test_a_name_that_no_file_can_have_is_bad_input(hierrun):
    assert hierrun("submit", "x" * 300).status == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_a_scheduler_that_waits(submit, number):
    Path("bin", "sbatch").write_text("#!/bin/sh\necho $$\nexec /bin/sleep 60\n")
    Path("job.sh").unlink()
    Path("job.sh").symlink_to("/dev/null")  # Nothing is read, so nothing heavy is imported.
    command = [sys.executable, "-m", "hierrun", "submit", "job.sh", "--wait"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Tests that a shell runs in the background start with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        sbatch = int(process.stdout.readline())
        process.send_signal(number)
        assert process.wait() == 128 + number
        with pytest.raises(ProcessLookupError):
            os.kill(sbatch, signal.SIGKILL)
        assert b"Traceback" not in process.stderr.read()
    assert record()["job_id"] == str(sbatch)
