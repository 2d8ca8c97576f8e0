"""`watch` and `score` on a queue listing, where limits are known."""

import json
import time
from datetime import timedelta

import pytest

from tests.progress import logs
from tests.progress.logs import AS_OF, NOW, save

HOUR = 3600
NASTRAN = " MSC Nastran V2023.1 (Intel Linux)  Control File:\n"


@pytest.fixture
def queue(tmp_path):
    """Three jobs that have used 6 h of 8. They are 5% done, 95% done, and out of sight."""
    save(tmp_path / "slow", logs.abaqus_explicit(5, row_s=6 * HOUR // 5))
    save(tmp_path / "fast", logs.abaqus_explicit(95, row_s=6 * HOUR // 95))
    jobs = [(name, tmp_path / name, 6 * HOUR, 8 * HOUR) for name in ("slow", "fast", "gone")]
    return save(tmp_path, {"queue.txt": logs.listing(*jobs)})


def test_the_job_that_will_be_killed_is_told_from_the_one_that_will_not(watch, queue):
    slow, fast, gone = watch(queue)
    assert slow["remaining_s"] == pytest.approx(114 * HOUR)
    assert slow["will_be_killed"]
    assert slow["limit_time"] == "2025-03-25T20:00:00Z"
    assert slow["needs_more_s"] == pytest.approx(slow["remaining_high_s"] - 2 * HOUR, abs=60)
    hours, minutes = divmod(8 * 60 + slow["needs_more_s"] // 60, 60)
    assert slow["extend_command"].endswith(f"={hours}:{minutes:02}:00")
    assert (fast["will_be_killed"], fast["extend_command"]) == (False, None)
    assert fast["p_hit_limit"] < 0.01
    assert gone["remaining_s"] is None
    assert "Cannot read" in gone["notes"][0]


def test_the_answer_in_words_and_its_exit_status(hierrun, queue, tmp_path):
    plain, checked = (hierrun("watch", queue, *AS_OF, *more) for more in ([], ["--check"]))
    assert (plain.status, checked.status) == (0, 3)
    assert "5% done. Results Sunday at about 12:00 (" in plain.out
    assert "It will be killed at 20:00; it needs " in plain.out
    assert "scontrol update" in plain.out
    queue.write_text(logs.listing(("fast", tmp_path / "fast", 6 * HOUR, 8 * HOUR)))
    assert hierrun("watch", queue, *AS_OF, "--check").status == 0
    assert hierrun("watch", tmp_path / "slow", "--check").status == 2


def test_a_listed_job_counts_from_now(watch, tmp_path):
    save(tmp_path, logs.openfoam(40), NOW - timedelta(seconds=50))
    queue = save(tmp_path, {"queue": logs.listing(("flow", tmp_path, HOUR, 8 * HOUR))})
    assert watch(queue)[0]["remaining_s"] == pytest.approx(HOUR - 50)


def test_the_log_of_an_earlier_job_is_not_used(watch, tmp_path):
    save(tmp_path, logs.openfoam(40), NOW - timedelta(hours=2))
    queue = save(tmp_path, {"queue": logs.listing(("flow", tmp_path, HOUR, 8 * HOUR))})
    assert watch(queue)[0]["done_share"] is None


def test_jobs_that_share_a_folder_go_by_their_names(watch, tmp_path):
    save(tmp_path, logs.abaqus_explicit(40))
    save(tmp_path, {"slurm-3.out": logs.openfoam(70)["log.pimpleFoam"]})
    jobs = [(name, tmp_path, 2 * HOUR, 8 * HOUR) for name in ("other", "job", "flow")]
    watched = watch(save(tmp_path, {"queue": logs.listing(*jobs)}), "--end-time", 2)
    assert [job["done_share"] for job in watched] == [None, 0.4, 0.7]


def test_without_a_trail_the_model_answers_and_says_so(watch, tmp_path, site_bundle):
    log = save(tmp_path, {"door.log": NASTRAN})
    queue = save(tmp_path, {"queue": logs.listing(("door", tmp_path, 60, 8 * HOUR))})
    for given in ([queue], [log, "--started", logs.start(1).isoformat()]):
        assert watch(*given)[0]["remaining_s"] is None
        (job,) = watch(*given, "--model", site_bundle)
        assert (job["solver"], job["basis"]) == ("nastran", "model")
        assert 0 < job["remaining_low_s"] < job["remaining_s"] < job["remaining_high_s"]
        assert "the model's estimate" in job["notes"][-1]


def test_score_follows_the_trail_and_agrees_with_watch(hierrun, watch, queue, site_bundle):
    scored = hierrun("score", queue, "--model", site_bundle, *AS_OF, "--json")
    slow, fast, gone = rows = json.loads(scored.out)
    assert slow["time_to_finish_s"] == pytest.approx(120 * HOUR, rel=0.1)
    assert (slow["remaining_s"], slow["predicted_runtime_s"]) == (2 * HOUR, 8 * HOUR)
    assert (slow["limit_outlook"], fast["limit_outlook"]) == ("killed", "finishes")
    assert fast["p_hit_limit"] < 0.01 < 0.99 < slow["p_hit_limit"]
    assert [row["done_share"] for row in rows] == [0.05, 0.95, None]
    assert gone["error"] is None
    assert gone["remaining_s"] > 0
    watched = watch(queue, "--model", site_bundle)
    assert [job["basis"] for job in watched] == ["trail and model", "trail and model", "model"]
    assert watched[1]["remaining_s"] == pytest.approx(fast["remaining_s"])


def test_follow_shows_each_change_until_the_run_ends(hierrun, tmp_path, monkeypatch):
    log = save(tmp_path, logs.openfoam(40))
    texts = [logs.openfoam(done)["log.pimpleFoam"] for done in (40, 70, 100)]
    texts[-1] += "End\n"
    monkeypatch.setattr(time, "sleep", lambda _: save(tmp_path, {log.name: texts.pop(0)}))
    said = hierrun("watch", log, "--follow", *AS_OF).out.splitlines()[1::2]
    assert [line.partition(".")[0] for line in said] == [
        "40% done",
        "70% done",
        "The solver has finished",
    ]


@pytest.mark.parametrize("content", ["", "Dear colleague,\n"])
def test_what_is_neither_a_log_nor_a_listing_is_refused(hierrun, tmp_path, content):
    for path in (save(tmp_path, {"notes.txt": content}), tmp_path):
        refused = hierrun("watch", path)
        assert refused.status == 2
        assert "no solver's log" in refused.err
