"""The form depends on the files present and the values typed, and on nothing that went before."""

import random

import pytest

from hierrun.app.views import estimate
from hierrun.errors import InputError
from tests.app.visitors import DECKS

FILES = {
    "plate.bdf": (DECKS / "plate.bdf").read_text(),
    "beam.inp": (DECKS / "beam.inp").read_text(),
    "main.bdf": "SOL 101\nCEND\nBEGIN BULK\nINCLUDE 'mesh/grids.bdf'\nENDDATA\n",
    "grids.bdf": "GRID,1,,0.,0.,0.\nGRID,2,,1.,0.,0.\n",
    "job.sh": "#!/bin/bash\n#SBATCH -N 2 -n 64 -t 90\nnastran plate.bdf\n",
    "wrapper.sh": "#!/bin/bash\n#SBATCH -n 4 -t 90\n./go\n",
    "README": "Ask Ann.\n",
}


def files(*names):
    return {name: FILES[name] for name in names}


@pytest.fixture
def form(visit, monkeypatch):
    """Open the form alone, which is far quicker than with its answer."""

    def render():
        estimate.st.session_state["filled"] = estimate.job_form(estimate.visit.model())

    monkeypatch.setattr(estimate, "render", render)
    return visit


def job_of(visitor):
    return visitor.page.session_state["filled"].job


def all_that_shows(visitor):
    widgets = (*visitor.page.text_input, *visitor.page.selectbox)
    messages = [visitor.said(kind) for kind in ("success", "info", "warning", "error")]
    return {each.label: each.value for each in widgets}, messages, job_of(visitor)


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_events_gives_the_same_form(form, seed):
    chance, wanderer = random.Random(seed), form()
    present, typed, solver = set(), {}, None
    for step in range(14):
        event = chance.choice(["file", "file", "type", "type", "solver", "leave"])
        if event == "file":
            name = chance.choice([*FILES, *sorted(present) * 3])
            wanderer.remove(name) if name in present else wanderer.upload(files(name))
            present ^= {name}
        elif event == "type":
            name = chance.choice(["cpus", "dofs", "mesh_nodes", "nodes"])
            typed[name] = chance.choice([str(101 + step), "wrong"])
            wanderer.type(**{name: typed[name]})
        elif event == "solver":
            solver = "Abaqus" if wanderer.field("solver") == "Nastran" else "Nastran"
            wanderer.choose("solver", solver)
        else:
            wanderer.go("workflow").go("estimate")
        if step % 7 == 6:
            direct = form().type(**typed)
            if solver:
                direct.choose("solver", "Radioss").choose("solver", solver)
            if present:
                direct.upload(files(*sorted(present)))
            assert all_that_shows(wanderer) == all_that_shows(direct)


@pytest.mark.parametrize("name", ["main.bdf", "job.sh", "wrapper.sh"])
def test_an_upload_erases_nothing_typed(form, name):
    assert job_of(form().type(dofs="777").upload(files(name)))["dofs"] == 777


def test_a_change_of_solver_erases_nothing_typed(form):
    visitor = form().type(dofs="777").choose("solver", "Adams").choose("solver", "Abaqus")
    assert job_of(visitor)["dofs"] == 777


def test_a_wrapper_script_leaves_the_solver(form):
    visitor = form().choose("solver", "Radioss").upload(files("wrapper.sh"))
    assert (job_of(visitor)["solver"], job_of(visitor)["cpus"]) == ("radioss", 4)


def test_a_deck_sets_aside_only_a_solver_that_cannot_run_it(form):
    visitor = form().choose("solver", "Radioss").upload(files("plate.bdf"))
    assert visitor.field("solver") == "Nastran"
    assert "Remove it to ask about radioss" in visitor.said("warning")
    assert job_of(visitor.choose("solver", "OptiStruct"))["solver"] == "optistruct"


def test_typed_values_that_hide_the_files_are_pointed_out(form):
    visitor = form().type(cpus="8", dofs="777").upload(files("plate.bdf"))
    assert "Degrees of freedom 2,550" in visitor.said("info")
    visitor.click("Use the files' values")
    assert (visitor.field("cpus"), visitor.field("dofs")) == ("8", "2,550")
    assert visitor.click("Start again").field("cpus") != "8"
    assert not visitor.page.success


def test_a_second_deck_stops_the_answer_until_one_is_removed(visit):
    visitor = visit().upload(files("plate.bdf")).upload(files("beam.inp"))
    assert "several main decks" in visitor.card
    assert visitor.remove("plate.bdf").said("success") == "Filled in from beam.inp."
    assert visitor.field("solver") == "Abaqus"


def test_an_include_joins_its_deck_after_another_deck_and_another_page(form):
    visitor = form().upload(files("plate.bdf")).remove("plate.bdf").upload(files("main.bdf"))
    visitor.go("workflow").go("estimate").upload(files("grids.bdf"))
    assert visitor.said("success") == "Filled in from main.bdf."
    assert job_of(visitor)["mesh_nodes"] == 2


def test_a_removed_files_values_go_with_it(form):
    visitor = form()
    before = all_that_shows(visitor)
    visitor.upload(files("job.sh", "plate.bdf")).remove("job.sh").remove("plate.bdf")
    assert all_that_shows(visitor) == before


def test_a_typed_size_displaces_the_typical_one(form):
    visitor = form()
    [typical] = job_of(visitor).keys() & {"dofs", "mesh_nodes", "elements"}
    other = "mesh_nodes" if typical == "dofs" else "dofs"
    assert typical not in job_of(visitor.type(**{other: "12000"}))


def test_a_scripts_nodes_go_with_its_cores(form):
    visitor = form().upload(files("job.sh"))
    assert job_of(visitor)["nodes"] == 2
    assert "nodes" not in job_of(visitor.type(cpus="4"))


def test_a_scripts_tokens_count_until_its_cores_change(form):
    visitor = form().upload({"job.sh": "#!/bin/sh\n#SBATCH -n 8 -L abaqus:12\nabaqus job=a\n"})
    assert job_of(visitor)["licence_tokens"] == 12
    assert "licence_tokens" not in job_of(visitor.type(cpus="4"))


def test_lines_for_a_script_that_cannot_be_edited_are_its_schedulers(visit, monkeypatch):
    def refuse(*_):
        raise InputError("It cannot be edited.")

    monkeypatch.setattr(estimate, "advised_script", refuse)
    assert "#SBATCH" in visit().upload(files("wrapper.sh", "plate.bdf")).page.code[0].value
