"""Holding out whole studies, and evaluating straight from run folders."""

import json

import pandas as pd
import pytest

from hierrun.errors import InputError
from hierrun.evaluation.splits import make_validation
from hierrun.jobs.frames import conform


def held_out(**columns):
    folds = make_validation("studies", conform(pd.DataFrame(columns)), seed=0).folds
    assert all((train ^ test).all() for train, test in folds)
    return sorted(test.nonzero()[0].tolist() for _, test in folds)


def test_a_study_is_a_folder_with_all_the_runs_under_it():
    folders = ["door/v1", "door/v2", "roof/v1", "roof/v2/again", "seat"]
    assert held_out(workdir=[f"/proj/car/{name}" for name in folders]) == [[0, 1], [2, 3], [4]]


def test_a_named_family_comes_before_the_folder():
    assert held_out(workdir=["/a", "/b", "/b"], model_family=["x", "x", "y"]) == [[0, 1], [2]]


def test_one_study_is_refused():
    with pytest.raises(InputError, match="model_family"):
        held_out(name=["door1", "door2"])


def test_a_solver_without_a_sample_says_how_to_give_a_history(hierrun, tmp_path, monkeypatch):
    (tmp_path / "toy.toml").write_text('label = "Toy"\nfamily = "implicit"\n')
    monkeypatch.setenv("HIERRUN_SOLVERS", str(tmp_path))
    assert "--solver toy --history" in hierrun("eval", "--solver", "toy").err


def test_real_nastran_folders_are_learnt_from_their_logs(hierrun, public_data):
    history = public_data / "runs" / "nastran"
    options = ["--cv", "kfold", "--no-baselines", "--jobs", "1", "--json"]
    found = json.loads(hierrun("eval", "--solver", "nastran", "--history", history, *options).out)
    # Four classes: a guess scores 0.25.
    assert found["tree"]["macro_f1"] > 0.55
