"""A new solver is a folder and a config, and no existing file changes."""

import json
import sys

import pandas as pd
import pytest

from hierrun import solvers as package
from hierrun.solvers import find_main_deck, registry

SOURCE = r"""
from hierrun.solvers.logs import Outcome, last, seconds
from hierrun.solvers.registry import Solver


def read_deck(source):
    words = source.main.read_text().split()
    return {"beads": words.count("bead"), "wire": words[1]}


def read_logs(logs):
    return Outcome(state="completed", runtime_s=seconds(last(r"took (\S+)", logs[".tally"])))


SOLVER = Solver(
    read_deck=read_deck,
    deck_mark="ABACUS",
    deck_endings=(".beads",),
    sure_deck_endings=(".beads",),
    case_file="frame/rods",
    read_logs=read_logs,
    log_name=r"(.+)(\.tally)",
    log_banner="Counting[ ]beads",
    log_closing="It took",
)
"""
CONFIG = """
label = "Toy"
family = "implicit"
parameters.beads = { type = "integer", label = "Beads", min = 0, max = 1000 }
parameters.wire = { type = "category", label = "Wire" }
"""
DECK = "ABACUS brass\nbead\nbead\nbead\n"
LOG = "Counting beads\nIt took 2:05\n"


@pytest.fixture(autouse=True)
def toy(write, tmp_path, monkeypatch):
    write({"source/toy/__init__.py": SOURCE, "configs/toy.toml": CONFIG})
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / "source")])
    monkeypatch.setenv("HIERRUN_SOLVERS", str(tmp_path / "configs"))
    registry.solvers.cache_clear()
    yield
    registry.solvers.cache_clear()
    sys.modules.pop("hierrun.solvers.toy", None)


def test_its_deck_is_told_from_the_others_and_read(hierrun, write):
    path = write({"upload/sum.beads": DECK, "upload/sum.tally": LOG})
    found = json.loads(hierrun("deck", path, "--json").out)
    assert (found["solver"], found["parameters"]) == ("toy", {"beads": 3, "wire": "brass"})
    assert "Toy deck" in hierrun("deck", path).out
    assert "written for toy" in hierrun("deck", path, "--solver", "abaqus").err
    assert "result file" in hierrun("deck", path.with_suffix(".tally")).err
    assert find_main_deck(path.parent) == path


def test_its_deck_may_be_a_folder(hierrun, write, tmp_path):
    write({"case/frame/rods": DECK})
    assert json.loads(hierrun("deck", tmp_path / "case", "--json").out)["parameters"]["beads"] == 3


@pytest.mark.parametrize("deck", ["sum.beads", "frame/rods"])
def test_its_run_folder_is_ingested(hierrun, write, tmp_path, deck):
    write({f"runs/a/{deck}": DECK, "runs/a/sum.tally": LOG, "runs/b/never.beads": DECK})
    run = hierrun("ingest", tmp_path / "runs", "--out", tmp_path / "jobs.csv")
    jobs = pd.read_csv(tmp_path / "jobs.csv")[["solver", "state", "runtime_s", "beads", "wire"]]
    assert jobs.to_numpy().tolist() == [["toy", "completed", 125, 3, "brass"]]
    assert "never.beads" in run.out + run.err
