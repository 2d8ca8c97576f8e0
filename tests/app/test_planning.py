import json

import pytest

from hierrun.files.export import write_table
from tests.app.visitors import AT, DECKS, USER, zipped
from tests.histories import site_history

PLATE = (DECKS / "plate.bdf").read_text()
VARIANTS = {f"v{number}.bdf": PLATE for number in (1, 2, 3)}
ARRAY = "#!/bin/bash\n#SBATCH --array=1-3%2 -n 4 -t 90\nnastran {}v$SLURM_ARRAY_TASK_ID.bdf\n"


def variants_of(visitor):
    return visitor.page.session_state["variants"][1].variants


def test_a_zip_of_decks_is_planned_as_the_command_plans_it(visit, hierrun, site_bundle, tmp_path):
    for name, text in VARIANTS.items():
        (tmp_path / name).write_text(text)
    asker = "--model", site_bundle, "--user", USER, "--time", AT.isoformat()
    expected = json.loads(hierrun("plan", tmp_path, "--at-once", 2, *asker, "--json").out)
    visitor = visit("study").upload({"study.zip": zipped(VARIANTS)})
    assert "--" not in visitor.said("markdown") + visitor.said("warning")
    visitor.page.number_input("study at_once").set_value(2)
    assert visitor.run().said("subheader") == expected["summary"]


def test_an_array_finds_its_decks_in_the_upload(visit):
    visitor = visit("study").upload({"array.sh": ARRAY.format("")} | VARIANTS)
    assert visitor.said("subheader").startswith("3 jobs, 2 at once")
    assert variants_of(visitor)["mesh_nodes"].tolist() == [425] * 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("array.sh", ARRAY.format("{}/")),
        ("study.csv", "job_id,solver,deck\n1,nastran,{}/v1.bdf\n"),
        ("main.bdf", "SOL 101\nCEND\nBEGIN BULK\nINCLUDE '{}/v1.bdf'\nENDDATA\n"),
    ],
)
def test_a_study_cannot_have_the_server_read_a_deck(visit, tmp_path, name, text):
    for variant in VARIANTS:
        (tmp_path / variant).write_text(PLATE)
    visitor = visit("study").upload({name: text.format(tmp_path)})
    assert variants_of(visitor).reindex(columns=["mesh_nodes"])["mesh_nodes"].isna().all()


def test_one_jobs_cost_is_given_in_tokens(visit):
    visitor = visit().choose("solver", "Abaqus").type(dofs="1e5", cpus="4").open_tab("Cost")
    assert "token-hours" in visitor.said("markdown")
    assert len(visitor.page.dataframe[0].value) > 1


def test_the_savings_are_the_commands(visit, hierrun, tmp_path):
    write_table(site_history(60), history := tmp_path / "jobs.csv")
    printed = hierrun("savings", history, "--jobs", 1).out
    visitor = visit("savings").upload({"jobs.csv": history.read_bytes()}).click("Replay")
    assert visitor.page.dataframe
    assert "--" not in visitor.said("markdown")
    assert " ".join(printed.split()).startswith(visitor.page.info[0].value.replace("\\", ""))
