"""`hierrun plan`, as an analyst uses it."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from hierrun import samples
from hierrun.study.limits import MAX_VARIANTS
from hierrun.study.plan import cost_of_cores

DECKS = samples.HISTORY.with_name("decks")
NOW = pd.Timestamp("2025-03-01", tz="UTC")


@pytest.fixture
def ask(hierrun, site_bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return hierrun(*arguments, "--model", site_bundle, "--time", NOW.isoformat())

    return run


@pytest.fixture
def plan(ask):
    def run(*arguments):
        done = ask("plan", *arguments, "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)

    return run


def write_variants(count, **columns):
    own = {"name": [f"door_{k}" for k in range(count)], "user": "analyst_1", "solver": "abaqus"}
    table = pd.DataFrame(own | {"dofs": 200_000, "cpus": 4} | columns)
    table.to_csv("study.csv", index=False)
    return table


def write_runs(variants, seconds, state="completed"):
    start = NOW - pd.Timedelta(seconds=seconds + 10)
    end = {"end_time": NOW - pd.Timedelta(seconds=10)} if state != "running" else {}
    runs = variants.assign(submit_time=start, start_time=start, runtime_s=seconds, state=state)
    runs.assign(**end).to_csv("recent.csv", index=False)


def write_array(folder, indices, decks=0):
    for task in range(1, decks + 1):
        shutil.copy(DECKS / "beam.inp", folder / f"v{task}.inp")
    (folder / "job.sh").write_text(
        f"#!/bin/sh\n#SBATCH -J doe -n 4 -t 60 --array={indices}\n"
        "abaqus job=v$SLURM_ARRAY_TASK_ID cpus=4\n"
    )


def width(answer):
    return answer["span_high_s"] / answer["span_low_s"]


def test_one_variant_is_planned_as_it_is_predicted(ask, plan):
    write_variants(1)
    [alone] = json.loads(ask("score", "study.csv", "--json").out)
    answer = plan("study.csv")
    for end in ("", "_low", "_high"):
        assert answer[f"span{end}_s"] == pytest.approx(alone[f"time_to_finish{end}_s"], rel=0.06)
    assert answer["core_hours"] == pytest.approx(4 * answer["span_s"] / 3600)
    assert answer["token_hours"] == pytest.approx(2 * answer["core_hours"])


def test_the_range_of_many_variants_is_not_averaged_away(plan):
    write_variants(1)
    alone = plan("study.csv")
    write_variants(200)
    answer = plan("study.csv", "--at-once", 10)
    assert 19 < answer["span_s"] / alone["span_s"] < 25
    assert width(answer) > width(alone) ** 0.7
    assert answer["first_result_s"] < alone["span_s"]


def test_the_tightest_limit_sets_the_pace(plan, tmp_path):
    write_array(tmp_path, "1-12%6", decks=12)
    assert plan("job.sh")["at_once"] == plan("job.sh", "--at-once", 9)["at_once"] == 6
    by_tokens, by_count = plan("job.sh", "--tokens", 23), plan("job.sh", "--at-once", 2)
    assert by_tokens["at_once"] == 2
    assert by_tokens["span_s"] == by_count["span_s"]


def test_too_few_tokens_are_refused_with_both_numbers(ask):
    write_variants(3, cpus=[4, 16, 4])
    done = ask("plan", "study.csv", "--tokens", 12)
    assert done.status == 2
    assert "row 2 needs 16 tokens, but there are only 12" in done.err
    assert (
        "licence_tokens" in ask("plan", "study.csv", "--tokens", 9, "--set", "solver=nastran").err
    )


def test_too_large_a_study_is_refused(ask, tmp_path):
    write_array(tmp_path, f"0-{MAX_VARIANTS}")
    done = ask("plan", "job.sh")
    assert done.status == 2
    assert "at most 100,000" in done.err


def test_a_folder_has_a_row_for_each_main_deck_and_lists_the_unreadable(ask, plan, tmp_path):
    folder = tmp_path / "decks"
    shutil.copytree(DECKS, folder)
    (folder / "beam.inp").rename(folder / "all.inp")
    (folder / "top.inp").write_text("*INCLUDE, INPUT=all.inp\n")
    (folder / "broken.inp").write_text("nothing of the kind\n")
    rows = json.loads(ask("score", "decks", "--json").out)
    assert [row["job_id"] for row in rows if row["error"]] == ["broken.inp"]
    names = [row["name"] for row in rows if not row["error"]]
    assert names == ["bracket", "chain", "impact_0000", "plate", "top"]
    assert plan("decks")["jobs"] == 5
    said = ask("plan", "decks").out
    assert "This leaves out 1 variant" in said
    assert "Left out: broken.inp" in said


def test_a_task_without_its_deck_is_left_out(plan, tmp_path):
    write_array(tmp_path, "1-4", decks=3)
    answer = plan("job.sh")
    assert (answer["jobs"], [each["name"] for each in answer["left_out"]]) == (3, ["task 4"])


@pytest.mark.parametrize("still_listed", [True, False])
def test_finished_variants_sharpen_the_rest(plan, still_listed):
    variants = write_variants(60)
    before = plan("study.csv", "--at-once", 1)
    slow = round(2 * before["span_s"] / 60)
    write_runs(variants[:20], slow)
    if not still_listed:
        variants[20:].to_csv("study.csv", index=False)
    after = plan("study.csv", "--at-once", 1, "--history", "recent.csv")
    assert (after["jobs"], after["finished_jobs"]) == (40, 20 * still_listed)
    assert after["span_s"] == pytest.approx(40 * slow, rel=0.1)
    assert width(after) < width(before) ** 0.3


def test_another_user_s_runs_are_not_the_study_s(plan):
    write_runs(write_variants(6)[:3].assign(user="analyst_2"), 100)
    assert plan("study.csv", "--history", "recent.csv")["finished_jobs"] == 0


def test_variants_that_outlive_their_forecast_lengthen_the_rest(plan):
    variants = write_variants(40)
    before = plan("study.csv", "--at-once", 4)
    write_runs(variants[:4], round(before["span_s"] / 4), "running")
    after = plan("study.csv", "--at-once", 4, "--history", "recent.csv")
    assert after["running_jobs"] == 4
    assert after["span_s"] > 1.5 * before["span_s"]


def test_a_short_walltime_is_warned_of(ask):
    write_variants(10, requested_walltime_s=60)
    assert "Expect 10 jobs to outlast the requested walltime" in ask("plan", "study.csv").out


def test_under_a_pool_few_cores_are_best_for_work_that_does_not_scale(ask, plan):
    write_variants(40)
    answer = plan("study.csv", "--tokens", 40)
    assert answer["soonest_cores"] == answer["cheapest_cores"] == 1
    assert [each["cores"] for each in answer["cores"] if each["beyond_history"]] == [16]
    assert "fewer cores win" in ask("plan", "study.csv", "--tokens", 40).out


def test_one_job_s_cost_on_each_count(site_model):
    counts = cost_of_cores(site_model, {"solver": "abaqus", "dofs": 1e5, "cpus": 4}).counts
    assert [each.tokens for each in counts] == [5, 6, 8, 12, 16]
    assert (np.diff([each.core_hours for each in counts]) > 0).all()


def test_predict_on_an_array_points_to_plan(ask, tmp_path):
    write_array(tmp_path, "1-200%10")
    said = ask("predict", "job.sh").out
    assert "200 tasks. For all of them: hierrun plan job.sh" in said
    assert "results by" not in said


def test_a_job_that_needs_more_than_its_turn_gets_no_start(ask):
    reasons = ["licence", "never", "resources"]
    write_variants(3, job_id=[1, 2, 3], state="queued", submit_time=NOW, wait_reason=reasons)
    licence, never, other = json.loads(ask("score", "study.csv", "--json").out)
    assert licence["predicted_wait_s"] is never["results_by_s"] is None
    assert other["predicted_wait_s"] is not None
    assert "waits for a licence" in licence["notes"]
    assert "can never start" in never["notes"]
    assert "needs licence" in ask("score", "study.csv").out


def test_calculix_takes_none_of_abaqus_tokens(plan):
    write_variants(2, application="calculix")
    assert plan("study.csv")["token_hours"] is None
