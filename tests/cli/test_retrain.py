import json
import shutil

import pandas as pd
import pytest

from hierrun.bundle.model import SiteModel
from hierrun.files.export import write_table
from tests.histories import START, site_history


def later(jobs, count, factor=1):
    """More jobs of the same site, which run `factor` times as long."""
    more = site_history(count, seed=1, solvers=("nastran", "abaqus"))
    more["job_id"] = "9000" + more["job_id"]
    more[["submit_time", "start_time"]] += jobs["end_time"].max() - START
    more["runtime_s"] *= factor
    more["end_time"] = more["start_time"] + pd.to_timedelta(more["runtime_s"], unit="s")
    return more


@pytest.fixture
def live(site_bundle, tmp_path):
    return shutil.copy(site_bundle, tmp_path / "live.hierrun")


@pytest.fixture
def retrain(hierrun, live, tmp_path):
    def run(jobs):
        # Without users and requests there is one view to fit, not four.
        table = tmp_path / "jobs.parquet"
        write_table(jobs.drop(columns=["user", "requested_walltime_s"]), table)
        run = hierrun("retrain", table, "--model", live, "--jobs", 1, "--json")
        assert run.status == 0
        return json.loads(run.out)

    return run


def test_a_better_model_goes_live(retrain, live, site_bundle, site_jobs):
    jobs = later(site_jobs, 70, factor=0.02)
    verdict = retrain(jobs)
    assert verdict["replaced"]
    assert verdict["new_loss"] < verdict["live_loss"]
    assert sum(SiteModel.load(live).contents.about.jobs_by_solver.values()) == 70
    assert live.with_name("live.hierrun.previous").read_bytes() == site_bundle.read_bytes()


def test_a_worse_one_does_not(retrain, live, site_bundle, site_jobs):
    jobs = later(site_jobs, 70)
    jobs.loc[:34, ["dofs", "mesh_nodes"]] = jobs.loc[34::-1, ["dofs", "mesh_nodes"]].to_numpy()
    verdict = retrain(jobs)
    assert (verdict["replaced"], verdict["tested"]) == (False, 35)
    assert verdict["new_loss"] > verdict["live_loss"]
    assert live.read_bytes() == site_bundle.read_bytes()


def test_jobs_that_the_live_model_learnt_from_prove_nothing(retrain, site_jobs):
    verdict = retrain(site_jobs)
    assert (verdict["replaced"], verdict["tested"]) == (False, 0)


def test_the_first_model_needs_no_comparison(retrain, live, site_jobs):
    live.unlink()
    assert retrain(site_jobs.head(12))["replaced"]
    assert live.exists()


def test_a_damaged_history_leaves_the_model_alone(hierrun, live, site_bundle, tmp_path):
    (tmp_path / "export").write_bytes(b"")
    assert hierrun("retrain", tmp_path / "export", "--model", live).status == 2
    assert live.read_bytes() == site_bundle.read_bytes()
