import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "hierrun" / "samples" / "decks"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plate.bdf", ["nastran", 425, 384, "static"]),
        ("bracket.fem", ["optistruct", 153, 128, "static"]),
        ("beam.inp", ["abaqus", 336, 180, "nonlinear_static"]),
        ("impact_0000.rad", ["radioss", 153, 128, "explicit"]),
        ("chain.adm", ["adams", None, None, "dynamic"]),
    ],
)
def test_json(hierrun, name, expected):
    run = hierrun("deck", EXAMPLES / name, "--json")
    found = json.loads(run.out)
    assert list(found) == ["solver", "nodes", "elements", "analysis", "parameters", "warnings"]
    assert list(found.values())[:4] == expected
    assert (run.status, run.err) == (0, "")


def test_the_table_names_what_is_known_and_what_is_not(hierrun):
    known, unknown = hierrun("deck", EXAMPLES / "plate.bdf").out.split("Unknown")
    assert "Nastran deck" in known
    assert "2,550" in known
    assert "modes" in unknown


def test_a_missing_include_is_a_warning(hierrun, tmp_path):
    (tmp_path / "a.inp").write_text("*HEADING\n*INCLUDE, INPUT=frame.inp\n")
    run = hierrun("deck", tmp_path / "a.inp", "--json")
    assert run.status == 0
    assert "frame.inp" in run.err
    assert json.loads(run.out)["nodes"] is None


def test_the_solver_can_be_named(hierrun):
    run = hierrun("deck", EXAMPLES / "plate.bdf", "--solver", "OptiStruct", "--json")
    assert json.loads(run.out)["solver"] == "optistruct"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([EXAMPLES / "plate.bdf", "--solver", "abaqus"], "written for nastran"),
        ([EXAMPLES / "plate.bdf", "--solver", "nastrn"], "Did you mean 'nastran'"),
        ([EXAMPLES], "not a file"),
    ],
)
def test_bad_usage(hierrun, args, message):
    run = hierrun("deck", *args)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
