import json
import shutil
from pathlib import Path

import pytest

from hierrun import samples
from hierrun.cli.options import refuse_to_overwrite
from hierrun.files.export import write_table
from tests.histories import site_history


@pytest.mark.parametrize(
    "words",
    ["eval --solver nastran --min-share nan", "predict --risk nan", "hook pbs --timeout nan"],
)
def test_nan_is_in_no_range(hierrun, words):
    run = hierrun(*words.split())
    assert (run.status, "not a finite number" in run.err) == (2, True)


def test_a_deck_after_a_history_is_not_taken_for_one(hierrun, site_bundle, tmp_path):
    deck, history = samples.HISTORY.with_name("decks") / "plate.bdf", tmp_path / "today.csv"
    write_table(site_history(5), history)
    rest = "--model", site_bundle, "--time", "2025-02-01", "--json"
    last = hierrun("predict", "--history", history, deck, *rest)
    first = hierrun("predict", deck, "--history", history, history, *rest)
    assert json.loads(last.out)["solver"] == "nastran"
    assert json.loads(last.out) == json.loads(first.out)


def test_a_history_in_an_input_folder_is_not_written_over(hierrun, site_bundle, tmp_path):
    (folder := tmp_path / "history").mkdir()
    write_table(site_history(5), folder / "jobs.csv")
    before, queue = (folder / "jobs.csv").read_bytes(), tmp_path / "queue.txt"
    queue.write_text("JOBID|USER|STATE\n1|ann|PENDING\n")
    score = "score", queue, "--model", site_bundle, "--history", folder, "--out"
    for command in (score, ("train", folder, "--out")):
        run = hierrun(*command, folder / "jobs.csv")
        assert (run.status, "also an input" in run.err) == (2, True)
    assert (folder / "jobs.csv").read_bytes() == before
    refuse_to_overwrite(Path(shutil.copy(site_bundle, folder)), [folder])
