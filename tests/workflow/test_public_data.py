"""The data of Shealy, Feltus and Smith (2021), and traces from real pipelines."""

import pytest

from benchmarks.workflow import on_new_platform, rerun_mapes
from hierrun.workflow.evaluation import evaluate
from hierrun.workflow.reading import read_tasks
from hierrun.workflow.target import FEW_TASKS, Settings, targets_of


@pytest.fixture
def tesseract(public_data):
    return public_data / "workflows" / "tesseract"


def test_the_papers_sixteen_targets(tesseract):
    rerun = rerun_mapes(tesseract)
    trials = evaluate(read_tasks([tesseract]), Settings()).trials
    scores = {(trial.process, trial.resource.name): trial.scores() for trial in trials}
    assert scores.keys() == rerun.keys()
    assert len(scores) == 16
    assert max(each["trees"].under_provisioned for each in scores.values()) <= 0.05
    assert sum(each["trees"].mape < 0.2 for each in scores.values()) >= 6
    assert sum(each["trees"].mape < min(rerun[key]) for key, each in scores.items()) >= 10
    assert sum(each["trees"].waste < each["largest"].waste for each in scores.values()) >= 14


def test_a_platform_that_was_not_trained_on(tesseract):
    trial = on_new_platform(tesseract, "nautilus")[0]
    assert (trial.process, trial.resource.name, len(trial.actual)) == (
        "similarity_chunk",
        "runtime",
        80,
    )
    assert {"n_rows", "gpu_flops"} <= set(trial.inputs)
    assert trial.scores()["trees"].mape < 0.5


def test_a_human_readable_trace_with_failures(public_data):
    history = read_tasks([public_data / "workflows/nextflow-formats/chipseq.human.txt"])
    assert (history.counts()["completed"], history.counts()["failed"]) == (258, 17)


def test_single_runs_are_too_little_for_a_model(public_data):
    history = read_tasks([public_data / "workflows/wfinstances/nfcore-tasks.csv"])
    assert len(history.tasks) == 1856
    assert set(history.tasks[0].inputs) == {"workflow", "n_input_files", "input_bytes"}
    bases = [target.basis(Settings()) for target in targets_of(history.tasks)]
    assert bases.count(FEW_TASKS) > 0.95 * len(bases)
