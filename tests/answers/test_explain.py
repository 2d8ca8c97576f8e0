from dataclasses import replace

import numpy as np
import pytest

from hierrun.answers import explain
from tests.app.visitors import AT, USER

JOB = {"solver": "nastran", "dofs": 6e5, "mesh_nodes": 1e5, "cpus": 4.0, "user": USER}


@pytest.fixture(scope="module")
def nastran(site_model):
    return site_model.solvers["nastran"]


@pytest.fixture(scope="module")
def profile(site_model, nastran):
    return explain.Profile.of(site_model, nastran)


def test_the_form_starts_with_a_typical_job(profile, site_jobs):
    past = site_jobs[site_jobs["solver"] == "nastran"]
    job, size = profile.starting_job(), profile.drivers[0]
    assert job.keys() == {"analysis", "cpus", size}
    assert job[size] == pytest.approx(past[size].median(), rel=0.15)
    assert job["analysis"] in set(past["analysis"].mode())


def test_inputs_that_stand_in_for_each_other_are_weighed_together(site_model, profile):
    weightiest = explain.influences(site_model, JOB, profile, AT)[0]
    assert set(weightiest.inputs) == {"dofs", "mesh_nodes"}
    assert weightiest.longer > 2


def test_similar_jobs_are_near_and_had_ended(site_model, nastran, site_jobs):
    midway = site_jobs["submit_time"][300].to_pydatetime()
    similar = explain.similar_jobs(site_model, JOB, nastran, midway)
    assert len(similar) == 8
    assert similar["dofs"].between(1e5, 1e6).all()
    assert (similar["end_time"] < midway).all()
    assert set(similar["user"]) <= {USER, "another"}
    assert set(similar["analysis"]) <= {"static", "modal"}


def test_the_time_at_the_jobs_own_cores_is_its_answer(site_model, profile):
    scaling = explain.core_scaling(site_model, JOB, profile, AT).set_index("cpus")
    assert scaling.index.tolist() == [1, 2, 4, 8]
    answer = site_model.predict(JOB, time=AT)["time_to_finish_s"][0]
    assert scaling["time_to_finish_s"][4] == pytest.approx(answer)


@pytest.mark.parametrize("job", [JOB | {"dofs": 1e9, "mesh_nodes": 2e8}, {"user": USER}])
def test_cores_are_not_compared_without_comparable_jobs(site_model, profile, job):
    assert explain.core_scaling(site_model, job, profile, AT).empty


def test_nodes_follow_the_sites_cores_for_each_node(site_model):
    assert explain.usual_nodes(site_model, 64) == 1
    history = site_model.history
    placed = replace(site_model, history=history.having(nodes=np.ceil(history["cpus"] / 4)))
    assert [explain.usual_nodes(placed, cpus) for cpus in (1, 3, 8, 65)] == [1, 1, 2, 17]
