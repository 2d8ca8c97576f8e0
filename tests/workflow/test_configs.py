import re
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.workflow.configs import configure
from hierrun.workflow.model import WorkflowModel
from hierrun.workflow.requests import RETRIES, requests
from hierrun.workflow.resources import GB, MB
from hierrun.workflow.target import Settings
from hierrun.workflow.tasks import History, Task
from tests.workflow import made_up

NAMES = st.text(min_size=1, max_size=12)


def model_of(*processes):
    usage = {"runtime": 3600, "memory": GB}
    tasks = [Task(process, status="completed", usage=usage) for process in processes]
    return WorkflowModel.train(History(tasks), Settings())


def test_nextflow_config():
    assert configure(model_of("CAE:SOLVE"), {}).text.endswith(
        "    maxRetries = 3\n\n"
        "    withName: 'CAE:SOLVE' {\n"
        "        time = { 72.min * task.attempt }  // bound: few tasks\n"
        "        memory = { 1300.MB * task.attempt }  // bound: few tasks\n"
        "    }\n}\n"
    )


def test_snakemake_profile():
    assert configure(model_of("solve"), {}, "snakemake").text.endswith(
        'retries: 3\nset-resources:\n  "solve":\n'
        "    runtime: attempt * 72  # bound: few tasks\n"
        "    mem_mb: attempt * 1300  # bound: few tasks\n"
    )


@given(NAMES)
@example("!a.*|b")
@example("x' { exec() } '\\u0027\n${y}")
def test_a_selector_spells_its_process_and_nothing_else(name):
    (selector,) = re.findall(r"withName: '(.*)' \{\n", configure(model_of(name), {}).text)
    code = r"\\\\x\{([0-9a-f]+)\}"
    assert re.fullmatch(rf"(?:[A-Za-z0-9_:]|{code})+", selector)
    assert re.sub(code, lambda found: chr(int(found[1], 16)), selector) == name


@given(st.sets(NAMES, min_size=1, max_size=3))
@example({"a:mem_mb=print(1)#", "a:b", "a_b", "--cores"})
def test_rule_names_stay_distinct_and_hold_no_code(names):
    config = configure(model_of(*names), {}, "snakemake")
    rules = re.findall(r'^  "(\w[\w.-]*|\.[\w.-]*)":$', config.text, re.MULTILINE)
    assert len(set(rules)) == len(names)
    assert len(config.warnings) == len(names - set(rules))


def test_the_first_attempt_suits_most_tasks_and_the_last_suits_all():
    history = made_up.history()
    history.tasks[0].usage["runtime"] = 2e6
    first = requests(WorkflowModel.train(history, Settings()), {})[0].amount
    assert sum(task.usage["runtime"] > first for task in history.tasks) == 1
    assert first * (RETRIES + 1) > 2e6


def test_the_inputs_of_the_coming_run_set_the_request():
    model = WorkflowModel.train(made_up.history(), Settings())
    request = requests(model, {"elements": "100000", "solver": "direct"})[0]
    assert request.amount == pytest.approx(1.35 * 3600, rel=0.15)


def test_a_request_by_size_stays_near_the_need_when_sizes_differ_little():
    tasks = [
        Task("solve", "", "completed", {"input_bytes": str(GB + n * MB)}, {"memory": GB * (1 + n)})
        for n in range(30)
    ]
    (request,) = requests(WorkflowModel.train(History(tasks), Settings()), {}, by_size=True)
    assert 30 * GB < request.amount + request.per_input_byte * (GB + 29 * MB) < 60 * GB


@pytest.mark.parametrize(("engine", "out"), [("nextflow", "config.yaml"), ("snakemake", ".")])
def test_it_replaces_its_own_config_and_no_other(tmp_path, engine, out):
    config = configure(model_of("solve"), {}, engine)
    config.save(tmp_path / out)
    path = config.save(tmp_path / out)
    path.write_text("executor: slurm\n")
    with pytest.raises(InputError, match="would be lost"):
        config.save(tmp_path / out)
    assert path.read_text() == "executor: slurm\n"


def test_a_task_without_an_exit_status_is_retried():
    assert "[null, 2147483647]) ? 'retry'" in configure(model_of("solve"), {}).text


@pytest.fixture
def profile(hierrun, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tasks.csv").write_text("process,runtime_s\nsolve,3600\n")

    def write(files, *options):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        return hierrun(
            "workflow", "config", "tasks.csv", "--engine=snakemake", "--out=ours", *options
        )

    return write


def test_the_sites_settings_are_kept(profile, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "home")
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "cluster")
    site = "jobs: 9\nset-resources: ['solve:partition=big', 'solve:runtime=5', 'mesh:tasks=4']"
    default = "retries: 5\nset-threads: {solve: 8}\nset-resources: {solve: {extra: \"'-C a|b'\"}}"
    files = {
        "home/snakemake/cluster/config.v8+.yaml": site,
        "profiles/default/config.yaml": default,
    }
    assert "replaces its runtime of 5" in profile(files).err
    ours = Path("ours/config.yaml")
    ours.write_text(ours.read_text() + "  plot: {partition: viz}\n")
    profile({}, "--profile=none")
    assert yaml.safe_load(ours.read_text()) == {
        "retries": 5,
        "set-threads": {"solve": 8},
        "set-resources": {
            "solve": {"runtime": "attempt * 72", "partition": "big", "extra": "'-C a|b'"},
            "mesh": {"tasks": 4},
            "plot": {"partition": "viz"},
        },
    }


@pytest.mark.parametrize(
    "text", ["a: [", "- a", "__use_yte__: true", "set-resources: [a]", "set-resources: {a: 1}"]
)
def test_a_profile_that_cannot_be_read_is_not_replaced(profile, text):
    text = f"# Written by hierrun\n{text}"
    run = profile({"ours/config.yaml": text})
    assert (run.status, Path("ours/config.yaml").read_text()) == (2, text)


def test_a_table_that_could_not_be_read_is_not_replaced(profile, hierrun):
    Path("all.csv").write_text("prXcess,runtXme_s\nsolve,1\n")
    run = hierrun("workflow", "train", ".", "--table", "all.csv")
    assert (run.status, "would be lost" in run.err) == (2, True)
