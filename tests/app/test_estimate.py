import json
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
import xgboost
from streamlit.testing.v1 import AppTest

from hierrun import load
from hierrun.app import reasons
from hierrun.bundle import store
from hierrun.files.export import write_table
from tests.app.visitors import AT, DECKS, USER, queue_listing, zipped
from tests.histories import site_history

PLATE = (DECKS / "plate.bdf").read_text()
SCRIPT = """#!/bin/bash
#SBATCH -J bracket_2_run9 -p short -n 4 -t 90 --mem=8G --chdir=/home/analyst_2/secret_project
nastran plate.bdf
"""


@pytest.fixture
def answers(monkeypatch):
    """Every answer that the page showed, in full."""
    shown = []
    monkeypatch.setattr(reasons, "render", lambda case: shown.append(case.answer))
    return shown


@pytest.fixture
def predict(hierrun, site_bundle):
    def run(*args):
        asker = "--model", site_bundle, "--user", USER, "--time", AT.isoformat()
        return json.loads(hierrun("predict", *args, *asker, "--json").out)

    return run


def assert_same(visitor, answer, predicted):
    assert predicted.pop("summary") in visitor.card
    del predicted["solver"]
    assert answer.to_json() == predicted


def test_the_form_agrees_with_predict_on_fresh_history(visit, answers, predict, tmp_path):
    fresh = tmp_path / "fresh.parquet"
    write_table(site_history(420, seed=1, solvers=("nastran",)).tail(40), fresh)
    settings = ["cpus=4", "dofs=250000", "walltime=9000", "analysis=static", "queue=long"]
    given = ["--solver", "nastran", *(f"--set={each}" for each in settings)]

    visitor = visit(history=[fresh]).choose("solver", "Nastran").choose("analysis", "static")
    visitor.type(mesh_nodes="", dofs="250,000", cpus="4", requested_walltime_s="2h 30m")
    visitor.choose("queue", "long")
    assert_same(visitor, answers[-1], predict(*given, "--history", fresh))
    assert predict(*given)["predicted_runtime_s"] != answers[-1].predicted_runtime_s


def test_a_script_and_its_deck_fill_the_form_as_predict_reads_them(
    visit, answers, predict, tmp_path
):
    files = {"job.sh": SCRIPT, "plate.bdf": PLATE}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    visitor = visit().upload(files)
    assert visitor.said("success") == "Filled in from job.sh and plate.bdf."
    shown = [visitor.field(name) for name in ("dofs", "cpus", "requested_walltime_s")]
    assert shown == ["2,550", "4", "1 h 30 min"]
    assert_same(visitor, answers[-1], predict(tmp_path / "job.sh", tmp_path / "plate.bdf"))


def test_an_uploaded_script_is_edited_and_other_lines_say_what_the_cores_are_for(visit):
    visitor = visit().type(cpus="4")
    visitor.page.radio(key="parallel").set_value("Threads")
    visitor.page.radio(key="scheduler").set_value("Grid Engine")
    assert visitor.run().page.code[0].value.startswith("# For 4 threads in one process\n#$ ")
    [difference] = visitor.upload({"job.sh": SCRIPT, "plate.bdf": PLATE}).page.code
    assert "+#SBATCH -J bracket_2_run9 -p short -n 4 -t " in difference.value


def test_the_finish_time_follows_the_listing_as_it_changes(visit, answers, predict, tmp_path):
    (queue := tmp_path / "queue.csv").write_text(queue_listing(waiting=1))
    visitor = visit(queue=queue).upload({"plate.bdf": PLATE}).type(cpus="8")
    asked = DECKS / "plate.bdf", "--set", "cpus=8", "--queue", queue
    assert_same(visitor, answers[-1], predict(*asked))
    assert "results by" in visitor.card
    assert "listing" not in visitor.card

    queue.write_text("")
    assert "Kept the old queue" in visitor.run().said("warning")
    assert answers[-1] == answers[-2]
    queue.write_text(queue_listing(waiting=30, age=timedelta(days=2)))
    assert "listing is stale" in visitor.run().card
    assert_same(visitor, answers[-1], predict(*asked))


def test_changing_a_field_reloads_and_refits_nothing(visit, monkeypatch):
    visitor = visit().upload({"plate.bdf": PLATE})
    before = visitor.card
    for owner, name in ((store, "read"), (xgboost, "train"), (xgboost.Booster, "update")):
        monkeypatch.delattr(owner, name)
    monkeypatch.delattr("hierrun.app.form.read_job")
    monkeypatch.delattr("hierrun.answers.explain.Profile.of")
    assert visitor.type(dofs="9e5", mesh_nodes="150000").card != before


def test_a_wrong_value_is_flagged_at_its_field_and_stops_the_answer(visit):
    visitor = visit().type(cpus="0")
    [column] = [c for c in visitor.page.columns if len(c.text_input) == 1 and c.error]
    assert column.text_input[0].label == "Cores"
    assert visitor.said("error") == "Must be from 1 to 100,000,000."
    assert "Most likely" not in visitor.card
    assert "Most likely" in visitor.type(cpus="2").card


def test_typed_text_is_never_markup(visit):
    visitor = visit().type(requested_walltime_s="<img src=x>")
    assert "<img" not in visitor.page.get("html")[0].proto.body
    assert r"\<img src\=x\>" in visitor.page.error[0].value


def test_unfamiliar_jobs_are_answered_and_labelled(visit):
    visitor = visit()
    assert "unlike any past job" in visitor.type(dofs="5e8").card
    assert "This user is new" in visitor.type(user="stranger").card
    assert "No past job ran this solver" in visitor.choose("solver", "Adams").card
    assert "Most likely" in visitor.card


@pytest.mark.parametrize(
    ("files", "sentence"),
    [
        ({"**a**.png": b"\x89PNG\0\0"}, "**a**.png is a binary file"),
        ({"a.zip": zipped({"a.bdf": PLATE})[:200]}, "a.zip: the compressed file is damaged"),
        ({"a.sh": "#!/bin/sh\n#SBATCH -t soon\n"}, "a.sh: line 2"),
    ],
)
def test_a_wrong_upload_gets_a_sentence(visit, files, sentence):
    assert visit().upload(files).said("error").startswith(sentence)


def test_every_tab_has_something_to_show(visit):
    visitor = visit().type(dofs="400000", mesh_nodes="")
    assert "Degrees of freedom" in visitor.page.get("plotly_chart")[1].proto.spec
    similar = visitor.open_tab("Similar jobs").page.dataframe[0].value
    assert {"Took", "Degrees of freedom", "Cores"} <= set(similar)
    assert "past jobs" in visitor.open_tab("Cores").page.get("plotly_chart")[1].proto.spec
    assert "Over " in visitor.open_tab("Step by step").page.get("plotly_chart")[1].proto.spec
    choices = visitor.open_tab("Finish sooner").page.dataframe[0].value
    assert "as given" in choices["change"].values
    assert list(choices)[:3] == ["change", "results by", "hits limit"]
    visitor.page.radio("scheduler").set_value("LSF")
    assert (
        visitor.run().page.code[0].value.startswith("# For 4 MPI ranks of one core each\n#BSUB -W")
    )


def test_the_sample_is_marked_and_advises_only_within_its_range(visit):
    visitor = visit(bundle=None)
    for solver in ("Abaqus", "Adams", "OptiStruct", "Radioss", "Nastran"):
        assert "[demonstration]. Ask for" in visitor.choose("solver", solver).card
    assert "Ask for" not in visitor.type(dofs="5e6").card
    assert not visitor.page.code


def test_a_replaced_bundle_is_picked_up_unless_it_is_damaged(visit, site_bundle, tmp_path):
    bundle = Path(shutil.copy(site_bundle, tmp_path))
    visitor = visit(bundle=bundle)
    bundle.write_bytes(b"half")
    assert "is damaged" in visitor.run().said("warning")
    assert "Most likely" in visitor.card
    load().save(bundle)
    assert "trained on the sample" in visitor.run().said("warning")
    shutil.copy(site_bundle, bundle)
    assert not visitor.run().page.warning


def test_the_checkouts_script_refuses_a_damaged_bundle_with_the_reason(monkeypatch, tmp_path):
    (tmp_path / "model").write_text("not a bundle")
    monkeypatch.setenv("HIERRUN_MODEL", str(tmp_path / "model"))
    monkeypatch.setattr("hierrun.app.served.current", None)
    script = Path(__file__).parents[2] / "apps" / "streamlit_app.py"
    page = AppTest.from_file(str(script), default_timeout=300).run()
    assert not page.exception
    assert "is damaged" in page.error[0].value
