"""The PBS hook runs against a stand-in for the `pbs` module. The Slurm loop tries the other."""

import ast
import json
import subprocess
import sys
from collections import defaultdict
from types import SimpleNamespace
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.files.export import write_table
from hierrun.history import read_history
from hierrun.schedulers.pbs.resources import request
from hierrun.server.hooks import pbs, slurm
from tests import needs
from tests.server.servers import ESTIMATE, FAULTS, faulty, replying, serving


def resources(**named):
    return defaultdict(lambda: None, named)


class Queue(SimpleNamespace):
    def __str__(self):
        return "workq"


@pytest.fixture
def queuejob(hierrun, monkeypatch):
    """Run the printed hook as PBS does, and return the job's soft walltime."""

    def run(url, *options, queue_type=1, default=None, to="", altered=None, **requested):
        job = SimpleNamespace(Resource_List=resources(**requested), queue=to, project=None)
        job.Job_Name, job.Account_Name = "a'b\"$(x)\n", None
        job.Variable_List = {"PBS_O_WORKDIR": "/home/ada"}
        limits = {"resources_default": resources(walltime=default), "resources_max": None}
        queue = Queue(queue_type=queue_type, **limits)
        server = SimpleNamespace(default_queue=queue, queue={"workq": queue}.get, **limits)
        event = SimpleNamespace(job=job, requestor="ada", accept=lambda: sys.exit("accepted"))
        event.type = "modifyjob" if altered else "queuejob"
        event.job_o = altered and SimpleNamespace(Resource_List=resources(**altered))
        pbs = SimpleNamespace(event=lambda: event, server=lambda: server, duration=int)
        pbs.QTYPE_ROUTE, pbs.LOG_WARNING, pbs.logmsg = 2, 4, lambda level, text: None
        pbs.QUEUEJOB = "queuejob"
        monkeypatch.setitem(sys.modules, "pbs", pbs)
        with pytest.raises(SystemExit, match="accepted"):
            exec(hierrun("hook", "pbs", "--server", url, *options).out, {"__name__": "builtins"})
        soft = job.Resource_List.pop("soft_walltime", None)
        others = {name: value for name, value in job.Resource_List.items() if value is not None}
        assert others == {n: v for n, v in requested.items() if n != "soft_walltime"}
        return soft

    return run


def test_the_pbs_hook_needs_only_an_old_standard_library(hierrun):
    text = hierrun("hook", "pbs").out
    nodes = list(ast.walk(ast.parse(text, feature_version=(3, 6))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [node.names[0].name for node in nodes if isinstance(node, ast.Import)]
    assert {name.partition(".")[0] for name in modules} - sys.stdlib_module_names == {"pbs"}
    assert text.isascii()
    assert all(step in text for step in ("import hook hierrun", "order=1000", ",modifyjob"))


def test_the_pbs_hook_describes_the_job(queuejob):
    select = "2:ncpus=8:mem=16gb+ncpus=4:pas_applications_enabled=Abaqus"
    with replying(ESTIMATE) as (url, asked):
        assert queuejob(url, "--timeout=10", walltime=3600, select=select) == 900
    assert asked == [
        {
            "user": "ada",
            "name": "a'b\"$(x)\n",
            "queue": "workq",
            "application": "Abaqus",
            "workdir": "/home/ada",
            "requested_walltime_s": 3600,
            "nodes": 3,
            "cpus": 20,
            "requested_memory_bytes": 32 * 2**30,
        }
    ]


@pytest.mark.parametrize(
    ("job", "answer", "soft"),
    [
        ({}, {}, 900),
        ({"to": "workq@head.lan", "default": 1000}, {}, 900),
        ({"to": "@head.lan", "default": 1000}, {}, 900),
        ({"walltime": 600}, {"soft_walltime_s": 400.5}, 401),
        ({"walltime": 600}, {"soft_walltime_s": 700}, None),
        ({}, {"soft_walltime_s": None}, 900),
        ({}, {"soft_walltime_s": -1}, None),
        ({"walltime": 600, "altered": {"soft_walltime": 900}}, {}, 600),
        ({"walltime": 1000, "altered": {"soft_walltime": 900}}, {}, None),
        ({"walltime": 600, "altered": {"walltime": 900}}, {}, None),
        ({"mem": "1gb", "altered": {"soft_walltime": 900}}, {}, None),
        ({"default": 1000}, {}, 900),
        ({"default": 600}, {}, None),
        ({"queue_type": 2}, {}, None),
        ({"walltime": 600}, {}, None),
        ({"min_walltime": 60}, {}, None),
        ({"soft_walltime": 5}, {}, 5),
        ({}, {"sample": True}, None),
        ({}, {"runtime_low_s": 0.1, "predicted_runtime_s": 0.2, "runtime_high_s": 0.3}, 60),
    ],
)
def test_the_soft_walltime_is_one_that_pbs_accepts(queuejob, job, answer, soft):
    with replying(ESTIMATE | answer) as (url, _):
        assert queuejob(url, "--timeout=10", **job) == soft


def test_the_pbs_hook_and_the_server_agree(queuejob, site_bundle, tmp_path):
    needs.module("uvicorn")
    token = tmp_path / "token"
    token.write_text("0123456789abcdef\n")
    job = {"walltime": 10**6, "software": "nastran", "ncpus": 4, "mem": "2gb"}
    with serving(site_bundle, "0123456789abcdef") as url:
        assert 60 <= queuejob(url, "--timeout=10", "--token-file", token, **job) < 10**6
        assert queuejob(url, **job) is None


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_server_changes_nothing(fault, queuejob, tmp_path, capsys):
    with faulty(fault) as url:
        assert queuejob(url, "--timeout=0.2", walltime=3600) is None
        slurm.main([f"--server={url}", "--timeout=0.2", "--job-id=1", f"--records={tmp_path}"])
    assert capsys.readouterr().out.startswith("hierrun: no estimate")
    assert not list(tmp_path.iterdir())


def test_the_slurm_helper_describes_and_records_the_job(tmp_path, capsys):
    script = tmp_path / "run.sh"
    script.write_text("#!/bin/sh\n# not nastran\nexport KEY='top secret'\nabaqus job=x\n")
    request = ["--time=1-02:00:00", "--nodes=2-4", "--ntasks-per-node=4", "--mem-per-cpu=500"]
    with replying(ESTIMATE | {"solver": "abaqus", "summary": "a\x1bb"}) as (url, asked):
        settings = [f"--server={url}", "--timeout=10", f"--records={tmp_path}"]
        slurm.main([*settings, *request, f"--script={script}", "--job-id=12"])
    assert capsys.readouterr().out == "hierrun: a b\n"
    assert asked[0]["command"] == "export abaqus"
    record = json.loads(next(tmp_path.glob("*.json")).read_text())
    assert record["prediction"]["runtime_high_s"] == 900
    expected = {"name": "run.sh", "solver": "abaqus", "cpus": 8, "requested_walltime_s": 93_600}
    assert record["job"].items() >= (expected | {"requested_memory_bytes": 4000 * 2**20}).items()


def test_the_slurm_helper_imports_nothing_heavy():
    code = "import sys, hierrun.server.hooks.slurm; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pydantic", "click"} & set(modules)


def test_a_hook_needs_a_proper_address(hierrun):
    run = hierrun("hook", "slurm", "--server", "head:8642")
    assert (run.status, run.out) == (2, "")


@pytest.mark.parametrize(
    "asked_for",
    [
        {"nodes": "2:ppn=8", "mem": "4gb"},
        {"nodes": "2:ppn=8:fast+big01:ppn=4#excl"},
        {"nodes": "3"},
        {"select": "4:ncpus=2:mem=1gb", "place": "pack:excl"},
    ],
)
def test_the_pbs_hook_counts_as_the_accounting_does(queuejob, asked_for):
    with replying(ESTIMATE) as (url, asked):
        queuejob(url, "--timeout=10", **asked_for)
    for name in ("nodes", "cpus", "requested_memory_bytes"):
        assert asked[0].get(name) == (request(asked_for).get(name) or None)


def test_a_pbs_job_reaches_the_scorecard(queuejob, hierrun, tmp_path, monkeypatch):
    monkeypatch.setenv("HIERRUN_RECORDS", str(records := tmp_path / "records"))
    records.mkdir()
    with replying(ESTIMATE | {"time_to_finish_s": 350, "solver": "abaqus"}) as (url, asked):
        queuejob(url, "--timeout=10")
        assert not list(records.iterdir())
        assert queuejob(url, "--timeout=10", "--records", tmp_path / "gone") == 900
        queuejob(url, "--timeout=10", "--records", records)
    now = pd.Timestamp.now("UTC").floor("s")
    job = {"user": "ada", "name": asked[0]["name"].strip(), "submit_time": now, "runtime_s": 200}
    others = [{"user": "bob"}, {"name": "other"}, {"submit_time": now - pd.Timedelta(minutes=5)}]
    jobs = pd.DataFrame([job | changes for changes in [{}, *others]]).assign(end_time=now)
    write_table(jobs.assign(job_id=jobs.index + 1), table := tmp_path / "jobs.parquet")
    assert json.loads(hierrun("scorecard", table, records, "--json").out)["total"]["jobs"] == 1
    joined = read_history([table, records]).jobs
    assert joined["time_to_finish_s"].dropna().to_dict() == {0: 350}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("OMP_NUM_THREADS=4 abaqus job=x interactive", "abaqus interactive"),
        ("echo\nnastran a.bdf # abaqus", "echo nastran a.bdf"),
        ('KEY="top\nsecret" PIN=$(echo 1234)\nrun', "run"),
    ],
)
def test_the_slurm_helper_sends_programs_and_no_values(script, words):
    assert slurm._programs(SimpleNamespace(wrap=script, script=None)) == words


SLURM_VALUES = st.sampled_from(["2-4", "4G", "0", "1-02:00:00", "UNLIMITED", "9" * 4096, ""])
SLURM_OPTIONS = st.sampled_from(
    ["time", "nodes", "ntasks", "cpus-per-task", "mem", "mem-per-cpu", "wrap", "script", "job-name"]
)


@given(st.dictionaries(SLURM_OPTIONS, SLURM_VALUES | st.text("0123456789-:KG#='\" \n²٣é")))
def test_any_options_of_sbatch_make_a_question(named):
    options = slurm._parser().parse_args([f"--{name}={text}" for name, text in named.items()])
    job = slurm._job(options) | {"command": slurm._programs(options)}
    assert json.loads(json.dumps(job, allow_nan=False)) == job


@given(
    st.lists(st.tuples(st.integers(1, 99), st.integers(1, 128), st.integers(1, 999)), min_size=1)
)
def test_the_chunks_of_a_pbs_job_add_up(chunks):
    select = "+".join(f"{count}:mem={gb}GB:ncpus={cpus}:host=n1" for count, cpus, gb in chunks)
    job = mock.Mock(Resource_List=resources(select=select), Variable_List=None)
    asked = pbs._job(mock.Mock(job=job), "workq")
    assert asked["cpus"] == sum(count * cpus for count, cpus, _ in chunks)
    assert asked["requested_memory_bytes"] == sum(count * gb * 2**30 for count, _, gb in chunks)


@given(
    st.lists(st.sampled_from(["2", ":", "+", "=", "ncpus=", "mem=", "gb"]) | st.text(max_size=2))
)
def test_no_request_makes_the_pbs_hook_reject_a_job(parts):
    module = mock.MagicMock()
    event = module.event()
    event.type = module.QUEUEJOB
    event.job.Resource_List = resources(select="".join(parts), walltime=3600)
    with mock.patch.object(pbs, "ask", return_value=ESTIMATE):
        pbs.on_event(module, "http://127.0.0.1", 1, None, None)
    event.accept.assert_called_once()
    assert event.job.Resource_List["soft_walltime"] or module.logmsg.called
