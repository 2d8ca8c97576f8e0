"""Every front door describes a job by the same rules, and so gives the same answer."""

import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun import load, read_deck, read_history, train
from hierrun.app import reasons, served
from hierrun.bundle.files import ModelFiles
from hierrun.bundle.model import SiteModel
from hierrun.describe import JobFiles, describe_job, typed_job
from hierrun.features.facts import Facts
from hierrun.jobs.frames import typed_table
from hierrun.jobs.solvers import shipped_solvers
from tests import needs
from tests.app.visitors import AT, DECKS, USER, Visitor
from tests.server.servers import serving

SOLVERS = shipped_solvers()
PLATE = (DECKS / "plate.bdf").read_text()
REQUEST = {"name": "door_7", "queue": "short", "cores": 4, "walltime": "90m", "memory": "8GB"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with a deck, and an sbatch that accepts anything."""
    monkeypatch.chdir(tmp_path)
    Path("plate.bdf").write_text(PLATE)
    Path("sbatch").write_text("#!/bin/sh\necho Submitted batch job 41\n")
    Path("sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def write_script(command):
    request = f"-J door_7 -p short -n 4 -t 90 --mem=8G --chdir={Path.cwd()}"
    Path("job.sh").write_text(f"#!/bin/sh\n#SBATCH {request}\n{command}\n")
    return Path("job.sh")


@pytest.fixture
def predict(hierrun, site_bundle):
    def run(*arguments):
        asker = "--model", site_bundle, "--user", USER, "--time", AT.isoformat()
        return json.loads(hierrun("predict", *arguments, *asker, "--json").out)

    return run


@pytest.mark.parametrize("solver", ["nastran", "optistruct"])
def test_all_doors_give_one_answer(solver, folder, hierrun, predict, site_bundle, monkeypatch):
    needs.module("fastapi")
    import httpx

    # The server and submit ask about now, and submit about whoever is logged in.
    answer = SiteModel.answer
    monkeypatch.setattr(SiteModel, "answer", lambda *args, **kw: answer(*args, **kw | {"at": AT}))
    monkeypatch.setenv("LOGNAME", USER)
    script = write_script(f"{solver} plate.bdf")
    doors = {"script": predict(script), "script and deck": predict(script, "plate.bdf")}
    assert [each["solver"] for each in doors.values()] == [solver, solver]

    job = read_deck("plate.bdf") | REQUEST | {"solver": solver.title(), "workdir": str(folder)}
    doors["dict"] = load(site_bundle).predict(job, user=USER).iloc[0]
    row = read_history(script)
    table = row.assign(**{n: v for n, v in read_deck("plate.bdf").items() if n not in row})
    doors["table"] = load(site_bundle).predict(table, user=USER).iloc[0]
    scored = hierrun("score", script, "--model", site_bundle, "--json")
    [doors["score"]] = json.loads(scored.out)

    monkeypatch.setattr(served, "current", served.Served(ModelFiles(site_bundle), USER))
    monkeypatch.setattr(reasons, "render", lambda case: doors.update(form=case.answer.to_json()))
    Visitor("estimate").upload({"job.sh": script.read_text(), "plate.bdf": PLATE})

    with serving(site_bundle) as url:
        reply = httpx.post(f"{url}/v1/predict", json=job | {"user": USER}, trust_env=False)
        doors["server"] = reply.json()
        for flag, source in (("--server", url), ("--model", site_bundle)):
            (records := folder / flag.strip("-")).mkdir()
            hierrun("submit", script, flag, source, "--records", records)
            [record] = records.iterdir()
            doors[f"submit {flag}"] = json.loads(record.read_text())["prediction"]

    expected = {n: v for n, v in doors["script"].items() if v is not None}
    del expected["solver"], expected["summary"]
    assert len(doors) == 9
    for door, found in doors.items():
        assert {name: found[name] for name in expected} == pytest.approx(expected), door


@pytest.mark.parametrize("name", ["walltime", "requested_walltime_s"])
def test_an_empty_value_blanks_what_the_script_says(name, folder, predict):
    script = write_script("nastran plate.bdf")
    assert predict(script)["p_hit_limit"] is not None
    assert predict(script, "--set", f"{name}=")["p_hit_limit"] is None


def test_a_blanked_solver_is_not_recognised_again(folder, predict, site_model):
    script = write_script("nastran plate.bdf")
    assert predict(script)["solver"] == "nastran"
    blanked = predict(script, "--set", "solver=")
    assert (blanked["solver"], blanked["model"]) == (None, "pooled")
    facts = Facts.of_records([{"application": "nastran"}], site_model.parameters)
    expected = site_model.answer(facts, user=USER, at=AT, risk=0.1)["predicted_runtime_s"]
    found = predict("--set", "solver=", "--set", "application=nastran", "--risk", "0.1")
    assert found["predicted_runtime_s"] == pytest.approx(expected.item())
    choices = predict(script, "--set", "solver=", "--compare")["choices"]
    (as_given,) = (each for each in choices if each["change"] == "as given")
    assert as_given["predicted_runtime_s"] == pytest.approx(blanked["predicted_runtime_s"])


@pytest.mark.parametrize("setting", ["solver=MSC Nastran", "application=nastran"])
def test_the_command_line_and_the_api_recognise_a_solver(setting, predict, site_model):
    expected = predict("--solver", "nastran", "--set", "dofs=3e5")
    found = predict("--set", setting, "--set", "dofs=3e5")
    assert (found["solver"], found["model"]) == ("nastran", expected["model"])
    job = dict([setting.split("=")], dofs=3e5)
    for jobs in (job, pd.DataFrame([job])):
        seconds = site_model.predict(jobs, user=USER, time=AT)["predicted_runtime_s"].item()
        assert seconds == pytest.approx(found["predicted_runtime_s"])


def test_training_applies_the_ranges_of_a_solver_however_it_is_spelt():
    jobs = pd.DataFrame({"solver": "Nastran", "runtime_s": 60.0, "dofs": [1e4] * 12 + [1e30]})
    with pytest.warns(UserWarning, match="1 job with dofs outside its admissible range"):
        train(jobs)


TEXTS = ["MSC Nastran", " ABAQUS ", "fluent", "/opt/abaqus/optistruct x", "a.fem", "", " ", None]
FIELDS = ["solver", "application", "command", "name", "deck"]


@given(st.lists(st.fixed_dictionaries(dict.fromkeys(FIELDS, st.sampled_from(TEXTS))), min_size=1))
def test_dicts_and_tables_recognise_the_same_solver(jobs):
    in_table = typed_table(pd.DataFrame(jobs), SOLVERS)["solver"].fillna("").tolist()
    assert in_table == [typed_job(job, SOLVERS).get("solver", "") for job in jobs]


def test_a_deck_for_another_solver_is_warned_of(folder):
    found = describe_job(SOLVERS, {}, JobFiles(write_script("abaqus job=a"), Path("plate.bdf")))
    assert (found.job["solver"], found.sources) == ("abaqus", ["job.sh", "plate.bdf"])
    assert found.warnings == ["plate.bdf is for nastran, but the job runs abaqus."]


def test_a_deck_outranks_a_guess_from_the_jobs_name(folder):
    found = describe_job(SOLVERS, {"name": "as_in_abaqus"}, JobFiles(deck=Path("plate.bdf")))
    assert found.job["solver"] == "nastran"


def test_a_parameter_goes_by_its_label_too():
    solvers = shipped_solvers()
    foam = typed_job({"solver": "openfoam", "cells": "2e6"}, solvers)
    assert foam == {"solver": "openfoam", "elements": 2e6}
    assert typed_job({"solver": "fluent", "cells": "2e6"}, solvers)["cells"] == 2e6
