import importlib
import json
import sys

import numpy as np
import pytest

from hierrun.baselines.encodings.comparison import History, Plan, compare_encodings, score_seconds
from hierrun.baselines.encodings.encoders import PLAIN_ENCODINGS, SBERT_VARIANTS
from hierrun.baselines.encodings.regressors import REGRESSORS, regress
from hierrun.cli.encodings import command
from hierrun.evaluation.backtest import held_out_scores
from hierrun.jobs.solvers import load_solvers
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.training import Settings
from tests import needs
from tests.histories import site_history

QUICK = ("--regressor", "xgboost", "--jobs", 1, "--select", "none")


@pytest.fixture(scope="module")
def jobs():
    """Only a word in the name tells the runtime, and no two names are the same."""
    jobs = site_history(120)
    long = np.random.default_rng(1).random(len(jobs)) < 0.5
    return jobs[["job_id", "user", "submit_time"]].assign(
        name=[f"{n:03} {'crash' if is_long else 'modal'}" for n, is_long in enumerate(long)],
        runtime_s=np.where(long, 1000.0, 10.0),
    )


@pytest.fixture
def saved(tmp_path):
    def save(jobs):
        jobs.to_csv(tmp_path / "jobs.csv", index=False)
        return tmp_path / "jobs.csv"

    return save


@pytest.fixture
def without_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)


@pytest.fixture
def offline(monkeypatch, tmp_path):
    needs.module("sentence_transformers")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path / "empty"))
    # Before version 1, the hub's client settles whether it is offline when it opens a session.
    reset = getattr(importlib.import_module("huggingface_hub.utils"), "reset_sessions", lambda: 0)
    reset()
    yield
    reset()


def factors(trial):
    methods = [m for m in trial["methods"] if m["regressor"] == "xgboost"]
    return {method["encoding"]: method["error_factor"] for method in methods}


def test_only_encodings_that_read_the_name_predict_new_names(hierrun, jobs, saved):
    needs.module("sentence_transformers")
    result = json.loads(hierrun("encodings", saved(jobs), *QUICK, "--json").out)
    assert (result["kfold"]["tested"], result["time"]["tested"]) == (120, 36)
    assert len(result["kfold"]["selected"]) == 5
    for trial in result["kfold"], result["time"]:
        found = factors(trial)
        assert max(found.pop("ngrams"), found.pop("all-MiniLM-L6-v2")) < 1.5
        assert list(found) == ["no-text", "no-names", "label", "one-hot"]
        assert min(found.values()) > 3
        assert trial["best"]["encoding"] not in found


def test_outcomes_are_never_fields(hierrun, saved):
    path = saved(site_history(60).assign(exit_note=[f"note {n}" for n in range(60)]))
    run = hierrun("encodings", path, *QUICK, "--encoding", "label", "--cv", "time", "--json")
    result = json.loads(run.out)
    assert result["text_fields"] == ["name", "workdir", "user", "queue"]
    numbers = ["requested_walltime_s", "requested_memory_bytes", "cpus", "submit_time"]
    assert result["number_fields"] == numbers


def test_selection_sees_only_training_jobs(hierrun, jobs, saved):
    late = np.arange(len(jobs)) >= 84
    long = jobs["runtime_s"] > 100
    jobs = jobs.assign(cpus=np.where(late & long, 64, 1), nodes=np.where(long, 1, 2))
    flags = ("--paper", "--select", "label", "--encoding", "one-hot", "--cv", "time", "--json")
    (selected,) = json.loads(hierrun("encodings", saved(jobs), *QUICK, *flags).out)["time"][
        "selected"
    ]
    assert "nodes" in selected
    assert "cpus" not in selected


def test_the_predictors_rows_are_the_scores_that_training_reports():
    solvers = load_solvers(None)
    history = History.of(site_history(150), solvers, 150, print)
    trial = compare_encodings(history, Plan({}, [], None, ["time"]), Workers())["time"]
    for row, ignored in ("hashes", ()), ("no-names", ("name", "stem", "workdir")):
        settings = Settings.for_solvers(solvers, ignored=ignored)
        scores = held_out_scores(history.jobs, history.facts, settings).scores
        assert trial.scores[row, "hierrun"]["mae_s"] == pytest.approx(
            scores.methods["hierrun"]["mae_s"]
        )


def test_the_error_factor_is_not_swamped_by_an_outlier():
    truth = np.array([10.0] * 99 + [1e6])
    scores = score_seconds(truth, np.array([20.0] * 50 + [5.0] * 49 + [5e5]))
    assert scores["error_factor"] == pytest.approx(2)
    assert scores["mae_s"] > 5000


@pytest.mark.parametrize("name", REGRESSORS)
def test_every_regressor_learns_seconds_from_unscaled_numbers(name):
    x, train = np.linspace(1e9, 2e9, 80), np.arange(80) % 4 != 1
    predicted = regress(name, x[:, None], x / 1e4, train, ~train, seed=0)
    assert score_seconds(x[~train] / 1e4, predicted)["r2"] > 0.9


def test_help_names_every_choice():
    flags = {parameter.name: parameter for parameter in command.params}
    assert list(flags["regressors"].type.choices) == list(REGRESSORS)
    assert all(name in flags["encodings"].help for name in (*PLAIN_ENCODINGS, *SBERT_VARIANTS))


@pytest.mark.parametrize(
    ("lack", "remedy"), [("without_extra", "pip install '.[text]'"), ("offline", "Could not fetch")]
)
def test_a_missing_model_is_a_note_unless_asked_for(hierrun, jobs, saved, request, lack, remedy):
    request.getfixturevalue(lack)
    run = hierrun("encodings", saved(jobs), *QUICK, "--cv", "time", "--latest", 100)
    assert run.status == 0
    assert "Sentence-BERT is left out" in run.err
    assert remedy in run.err
    assert "latest 100 of 120" in run.err
    assert "Best regressor: xgboost on ngrams" in run.out
    assert "MiniLM" not in run.out
    asked = hierrun("encodings", saved(jobs), "--encoding", "all-minilm-l6-v2")
    assert (asked.status, asked.out) == (2, "")
    assert remedy in asked.err


def test_a_history_without_times_is_not_said_to_be_in_time_order(hierrun, jobs, saved):
    run = hierrun("encodings", saved(jobs.drop(columns="submit_time")), *QUICK, "--encoding=label")
    assert "by family" in run.out
    assert "in time" not in run.out


def test_with_no_correlated_field_the_mean_is_predicted(hierrun, jobs, saved):
    flags = ("--encoding", "label", "--select", "ngrams", "--cv", "kfold")
    run = hierrun("encodings", saved(jobs.assign(runtime_s=60.0)), *QUICK, *flags)
    assert "kept no field" in run.out
    assert "off by 1.00x" in run.out


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda jobs: jobs, ["--encoding", "ngram"], "Did you mean 'ngrams'?"),
        (lambda jobs: jobs, ["--select", "no/such/folder"], "Unknown encoding"),
        (lambda jobs: jobs[:29], [], "Too few finished jobs"),
        (lambda jobs: jobs.drop(columns=["name", "user"]), [], "no text to encode"),
        (lambda jobs: jobs.assign(runtime_s=1.5e5), ["--encoding=label"], "use --cv kfold"),
    ],
)
def test_bad_input_gets_one_clear_message(hierrun, jobs, saved, change, flags, message):
    run = hierrun("encodings", saved(change(jobs)), *QUICK, *flags)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
