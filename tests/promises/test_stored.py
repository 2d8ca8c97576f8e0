"""What users stored keeps opening. The files in `tests/stored` are never rewritten."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import hierrun
from hierrun.jobs.solvers import load_solvers

STORED = Path(__file__).parents[1] / "stored"


def test_a_version_1_bundle_gives_the_answers_that_it_gave():
    model = hierrun.load(STORED / "bundle-v1.hierrun")
    for case in json.loads((STORED / "bundle-v1-answers.json").read_text()):
        answer = model.predict(case["job"]).iloc[0]
        assert answer[list(case["answer"])].to_dict() == pytest.approx(case["answer"], rel=0.02)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_version_1_job_table_is_read_whole(suffix):
    jobs = hierrun.read_history(STORED / f"jobs-v1{suffix}")
    stored = pd.read_parquet(STORED / "jobs-v1.parquet")
    pd.testing.assert_frame_equal(jobs[stored.columns], stored, check_dtype=False)
    assert jobs.at[0, "name"] == "=door|slam"


def test_a_version_1_config_loads(tmp_path):
    shutil.copy(STORED / "solver-v1.toml", tmp_path / "fluent.toml")
    fluent = load_solvers(tmp_path)["fluent"]
    assert fluent.parameters["cells"].bounds == (1, 5e9)
    assert fluent.parameters["turbulence"].choices == ("k-epsilon", "les")
    assert (fluent.runtime.min_s, fluent.recognise.deck_suffixes) == (5, (".cas",))
