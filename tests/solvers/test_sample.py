"""The sample history states what the readers find in the decks that were run."""

import csv
from pathlib import Path

import pytest

from hierrun.jobs.solvers import load_solvers
from hierrun.solvers import read_deck
from tools.sample.catalogue import make_case

SAMPLES = Path(__file__).parents[2] / "hierrun" / "samples"


@pytest.fixture(scope="module")
def history():
    with (SAMPLES / "history.csv").open(newline="") as file:
        return {row["job_id"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize("solver", ["nastran", "abaqus", "radioss"])
def test_history_agrees_with_the_readers(history, write, solver):
    # The Radioss rows were run as Abaqus decks, and state the parameters that both solvers have.
    # The sample was measured before the eigensolver was read, and has no column for it.
    names = load_solvers()[solver].parameters.keys() - {"eigensolver"}
    rows = [row for row in history.values() if row["solver"] == solver][::12]
    assert len(rows) > 20
    for row in rows:
        case = make_case(row["job_id"])
        assert case.fingerprint == row["fingerprint"]
        found = read_deck(write(case.files)).parameters
        written = {
            n: "" if value is None else str(value) for n, value in found.items() if n in names
        }
        assert written == {name: row.get(name, "") for name in written}, row["job_id"]


@pytest.mark.parametrize(
    "name", ["plate.bdf", "bracket.fem", "beam.inp", "impact_0000.rad", "chain.acf"]
)
def test_the_example_decks_lie_inside_the_sample(history, name):
    deck = read_deck(SAMPLES / "decks" / name)
    assert not deck.warnings
    rows = [row for row in history.values() if row["solver"] == deck.solver]
    for parameter, value in deck.parameters.items():
        seen = {row[parameter] for row in rows if row.get(parameter)}
        if seen and isinstance(value, str | bool):
            assert str(value) in seen, parameter
        elif seen and value is not None:
            assert min(map(float, seen)) <= value <= max(map(float, seen)), parameter
