"""Real decks, against counts from the solvers' own logs and from other readers."""

import csv

import pytest

from benchmarks.cycles import estimated_and_logged
from hierrun.errors import InputError
from hierrun.solvers import read_deck

# The table's labels that hierrun words otherwise.
SYNONYMS = {"modal_frequency_response": "frequency_response", "direct_transient": "transient"}


def test_every_deck_agrees_with_its_independent_reading(public_data):
    with (public_data / "decks" / "expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows
    for row in rows:
        deck = read_deck(public_data / "decks" / row["file"])
        found = deck.parameters
        assert deck.solver == row["solver"], row["file"]
        if row["nodes"]:
            counts = (int(row["nodes"]), int(row["elements"]))
            assert (found["mesh_nodes"], found["elements"]) == counts, row["file"]
        analysis = found["analysis"] or ""
        if deck.solver == "abaqus":  # The table names the procedure, with or without NLGEOM.
            analysis = analysis.replace("nonlinear_", "")
        assert analysis == SYNONYMS.get(row["analysis"], row["analysis"]), row["file"]


def test_no_log_passes_for_a_deck(public_data):
    patterns = ["*.f04", "*.out", "*.msg", "*.sta", "*.log", "abaqus/*/*.dat"]
    logs = [path for pattern in patterns for path in (public_data / "decks").rglob(pattern)]
    assert logs
    for path in logs:
        with pytest.raises(InputError, match=r"(result|binary) file"):
            read_deck(path)


def test_most_cycle_estimates_are_within_a_factor_of_three(public_data):
    runs = list(estimated_and_logged(public_data / "decks" / "radioss"))
    close = [name for name, estimate, logged in runs if 1 / 3 <= (estimate or 0) / logged <= 3]
    assert len(close) > len(runs) / 2
