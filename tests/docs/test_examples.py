"""The manual's Python runs, and its solver configs load."""

import doctest
import re
import shutil
import tomllib

import pytest

from hierrun.files.export import write_table
from hierrun.jobs.solvers import load_solvers
from tests.docs.furniture import DECKS
from tests.docs.pages import PAGES, blocks
from tests.histories import site_history


def written_in(language):
    return [text for page in PAGES for named, text in blocks(page) if named == language]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>> " in page.read_text()], ids=lambda page: page.name
)
def test_the_python_sessions(page, tmp_path, monkeypatch):
    jobs = site_history(120, solvers=["nastran"]).drop(columns=["user", "wait_s", "submit_time"])
    write_table(jobs[:100], tmp_path / "jobs.csv")
    write_table(jobs[100:], tmp_path / "today.csv")
    shutil.copy(DECKS / "plate.bdf", tmp_path)
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert (failed, attempted > 0) == (0, True)


def test_other_python_is_a_recipe_for_dask_jobqueue():
    """That submits to a scheduler, so it is only compiled."""
    for text in written_in("python"):
        if not text.startswith(">>> "):
            assert "dask_jobqueue" in text, "Write the example with >>>, so that it is run."
            compile(text, "the manual", "exec")


def test_the_solver_configs(tmp_path):
    shipped, examples = load_solvers(), written_in("toml")
    assert examples
    for text in examples:
        name = re.match(r"# (\w+)\.toml", text)[1]
        (tmp_path / f"{name}.toml").write_text(text)
        config = load_solvers(tmp_path)[name]
        assert config != shipped.get(name)
        for parameter, keys in tomllib.loads(text).get("parameters", {}).items():
            if keys is False:
                assert parameter in shipped[name].parameters.keys() - config.parameters.keys()
            else:
                assert {key: getattr(config.parameters[parameter], key) for key in keys} == keys
