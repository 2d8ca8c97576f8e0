import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hierrun.evaluation import scores as scoring
from hierrun.evaluation import wording
from hierrun.evaluation.scores import score, scores_from_json, scores_to_json
from hierrun.features.facts import Facts
from hierrun.jobs.quantities import MEMORY, RUNTIME, WAIT, Quantity
from hierrun.models.hierarchy import Hierarchy

with zipfile.ZipFile(Path(__file__).parents[1] / "pinned" / "cae-v1.hierrun") as bundle:
    MANIFEST = json.loads(bundle.read("manifest.json"))


def scored(**columns):
    """Four jobs of 100 s, each predicted exactly. `columns` are outcomes, requests or advice."""
    columns = {name: np.array(values, dtype=float) for name, values in columns.items()}
    seconds = np.full(4, 100.0)
    times = dict.fromkeys((RUNTIME.predicted, RUNTIME.low, RUNTIME.high), seconds)
    own = pd.DataFrame({"predicted_class": 1, "p_class_0": 0.2, "p_class_1": 0.8} | times | columns)
    methods = {"hierrun": own, "flat": own[["predicted_class"]]}
    jobs = Facts(4, {"runtime_s": seconds, **columns})
    return score(RUNTIME, jobs, methods, Hierarchy.from_edges([60]), risk=0.025)


def test_version_1_runtime_scores_show_every_figure():
    stored = MANIFEST["about"]["scores"]
    scores = scores_from_json(stored)
    shown = wording.scores_json(scores)
    assert shown.items() >= (stored["methods"]["hierrun"] | stored["interval"]).items()
    for name in ("tested", "edges_s", "walltime", "memory", "calibration_error"):
        assert shown[name] == pytest.approx(stored[name])
    assert shown["peers"]["last_two"] == stored["methods"]["last_two"]
    assert (scores.points, scores.confusion) == (stored["points"], stored["confusion"])


def test_version_1_wait_scores_show_every_figure():
    stored = MANIFEST["waits"]["scores"]
    scores = scores_from_json(stored)
    shown = wording.scores_json(scores)
    assert scores.quantity == WAIT
    assert shown.items() >= stored["methods"]["hierrun"].items()
    assert shown["coverage"] == stored["wait"]["coverage"]
    assert shown["total_median_width_s"] == stored["total"]["median_width_s"]


@pytest.mark.parametrize("part", ["about", "waits"])
def test_scores_come_back_as_they_were_stored(part):
    scores = scores_from_json(MANIFEST[part]["scores"])
    assert scores_from_json(json.loads(json.dumps(scores_to_json(scores)))) == scores


def test_an_undefined_figure_is_stored_as_null_and_shown_as_a_dash():
    stored = json.loads(json.dumps(scores_to_json(scored()), allow_nan=False))
    assert stored["methods"]["flat"]["mae_s"] is None
    assert wording.methods_table(scores_from_json(stored)).rows[1][-2:] == ["-", "-"]


def test_a_job_that_hit_its_limit_does_not_judge_the_walltime():
    advice = scored(
        requested_walltime_s=[100, 300, 300, np.nan],
        recommended_walltime_s=[10, 90, 150, 900],
        p_hit_limit=[0.9, 0, 0, np.nan],
    ).advice
    expected = {"risk": 0.025, "cut_short": 1 / 3, "unused_s": 50, "requests_unused_s": 400}
    expected |= {"timeouts": 1, "timeouts_warned": 1, "timeouts_raised": 0, "others_raised": 0}
    assert advice == {"walltime": pytest.approx(expected)}


def test_one_more_resource_is_scored_and_worded_like_memory(monkeypatch):
    disk = Quantity("disk", "disk", "bytes", "used_disk_bytes", "requested_disk_bytes")
    for module in (scoring, wording):
        monkeypatch.setattr(module, "ADVISED", (*scoring.ADVISED[:2], disk))
    scores = scored(
        **{each.outcome: [4, 4, 4, np.nan] for each in (MEMORY, disk)},
        **{each.request: [8, 8, 2, 8] for each in (MEMORY, disk)},
        **{each.recommended: [3, 5, 5, 1] for each in (MEMORY, disk)},
    )
    assert scores.advice["disk"] == scores.advice["memory"]
    assert list(wording.sentences(replace(scores, tested=100)))[-1] == (
        "The advised disk was too low for 33.3% of jobs, and left 75% less disk unused than the "
        "users' requests."
    )
