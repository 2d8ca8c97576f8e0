from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.jobs.frames import conform
from hierrun.jobs.recognise_table import recognise_solvers
from hierrun.jobs.solvers import load_solvers
from tests.damage import damaged

SHIPPED = Path(__file__).parents[2] / "configs" / "solvers"
PAMCRASH = """label = "Pamcrash für alle"
family = "implicit"
[parameters.cells]
type = "integer"
label = "Cells"
min = 1
"""


def test_every_shipped_parameter_is_explained_and_bounded():
    solvers = load_solvers()
    assert set(solvers) == {path.stem for path in SHIPPED.glob("*.toml")}
    assert {"generic", "nastran", "abaqus", "optistruct", "radioss", "adams"} <= set(solvers)
    for config in solvers.values():
        for parameter in config.parameters.values():
            assert parameter.help
            assert not parameter.is_numeric or parameter.min < parameter.max


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_site_adds_a_solver_however_its_editor_saves(tmp_path, encoding):
    (tmp_path / "Pamcrash.TOML").write_text(PAMCRASH, encoding=encoding, newline="\r\n")
    pamcrash = load_solvers(tmp_path)["pamcrash"]
    assert pamcrash.label == "Pamcrash für alle"
    assert {"cells", "cpus", "user"} <= set(pamcrash.parameters)


def test_a_site_changes_only_what_it_names(tmp_path, monkeypatch):
    (tmp_path / "nastran.toml").write_text("[parameters]\nmodes = false\ndofs.max = 5\n")
    monkeypatch.setenv("HIERRUN_SOLVERS", str(tmp_path))
    parameters = load_solvers()["nastran"].parameters
    assert "modes" not in parameters
    assert (parameters["dofs"].max, parameters["dofs"].label) == (5, "Degrees of freedom")


def test_a_change_to_generic_reaches_every_solver(tmp_path):
    (tmp_path / "generic.toml").write_text('[parameters.gpus]\ntype = "integer"\nlabel = "GPUs"\n')
    assert all("gpus" in config.parameters for config in load_solvers(tmp_path).values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label = ", "not valid TOML"),
        (PAMCRASH + "max = 0\n", r"parameters.cells: min \(1\) is above max"),
        (PAMCRASH + "mni = 0\n", "parameters.cells.mni"),
        (PAMCRASH.replace("cells", "runtime_s"), "known only after the run"),
        (PAMCRASH.replace("cells", "name"), "name is text in the job table"),
        (PAMCRASH + "[recognise]\nname = ['(']\n", "no regular expression"),
        ("format = 2\n" + PAMCRASH, "upgrade"),
        (PAMCRASH + "max = nan\n", "parameters.cells.max.*finite"),
        (PAMCRASH + f"max = {'9' * 5000}\n", "not valid TOML"),
        (PAMCRASH + "[recognise]\nname = ['a{99999999999}']\n", "no regular expression"),
        (PAMCRASH + "[recognise]\ndeck_suffixes = ['']\n", "a suffix is empty"),
        (PAMCRASH + "[runtime]\nmin_s = 9\nmax_s = 5\n", "min_s .9. is above"),
    ],
)
def test_a_broken_config_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "pamcrash.toml").write_text(text)
    with pytest.raises(InputError, match=f"pamcrash.toml.*{message}"):
        load_solvers(tmp_path)


def test_capitals_and_no_break_spaces_are_accepted(tmp_path):
    text = PAMCRASH.replace("implicit", "Implicit").replace("integer", "INTEGER")
    (tmp_path / "pamcrash.toml").write_text(text.replace(" = ", "\u00a0=\u00a0"), encoding="utf-8")
    pamcrash = load_solvers(tmp_path)["pamcrash"]
    assert (pamcrash.family, pamcrash.parameters["cells"].type) == ("implicit", "integer")


def test_a_suffix_may_be_written_as_people_do(tmp_path):
    suffixes = "[recognise]\ndeck_suffixes = ['CAS', '*.msh', '.H5']\n"
    (tmp_path / "pamcrash.toml").write_text(PAMCRASH + suffixes, encoding="utf-8")
    assert load_solvers(tmp_path)["pamcrash"].recognise.deck_suffixes == (".cas", ".msh", ".h5")


ODD = [
    "",
    "false",
    "0",
    "-1",
    "inf",
    "1e999",
    "[]",
    "{}",
    "''",
    "'('",
    "'(?i)'",
    "1979-05-27",
    "\n",
]


@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD) | st.text(max_size=3))))
def test_a_damaged_config_is_refused_or_works(tmp_path_factory, changes):
    sound = (Path(__file__).parents[1] / "stored" / "solver-v1.toml").read_text()
    text = damaged(sound, changes[:3], r"""'[^']*'|"[^"]*"|\w+|.|\n""")
    path = tmp_path_factory.mktemp("configs") / "pamcrash.toml"
    path.write_text(text, encoding="utf-8")
    try:
        solvers = load_solvers(path.parent)
    except InputError as refusal:
        assert changes
        assert str(path) in str(refusal)  # noqa: PT017
        return
    jobs = conform(pd.DataFrame({"command": ["pamcrash 3d"], "name": ["wing"]}))
    assert len(recognise_solvers(jobs, solvers)) == 1
    assert all(each.bounds[0] <= each.bounds[1] for each in solvers["pamcrash"].parameters.values())
