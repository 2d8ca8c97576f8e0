"""What an analyst reads from predict and score, for jobs on which a wrong word loses the run."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from hierrun.answers.choices import AS_GIVEN, compare_choices
from hierrun.answers.scoring import kills_in_brief
from hierrun.files.values import parse_duration

AT = datetime(2025, 3, 1, 12, tzinfo=UTC)
JOB = {"solver": "nastran", "analysis": "static", "dofs": 400_000, "cpus": 4, "user": "analyst_1"}
SCRIPT = "#!/bin/sh\n#SBATCH --ntasks=1 --cpus-per-task=4\n#SBATCH --time=2\n./solve\n"
VERSION_1 = Path(__file__).parents[1] / "stored" / "bundle-v1.hierrun"


@pytest.fixture
def predict(hierrun, site_bundle):
    def run(*arguments, model=site_bundle, **values):
        job = {name: value for name, value in (JOB | values).items() if value is not None}
        settings = [f"--set={name}={value}" for name, value in job.items()]
        return hierrun("predict", *arguments, *settings, "--model", model, "--time", AT.isoformat())

    return run


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "job.sh").write_text(SCRIPT)
    path.chmod(0o750)
    return path


def seconds(pattern, text):
    return parse_duration(re.search(rf"{pattern} ((?:[\d.]+ (?:s|min|h|d) ?)+)", text)[1])


def test_a_kill_is_the_first_sentence_and_has_no_results(predict):
    text = predict(walltime="2m").out
    assert text.startswith("It will probably be killed at its 2 min limit: it needs about")
    assert 120 < seconds("needs about", text) <= seconds("Ask for", text)
    assert "results by" not in text
    assert "rests on the deck's size" in text


def test_a_habitual_request_gets_advice_above_the_expected_time(predict):
    text = predict(walltime="24h").out
    assert seconds("(?:Expect|likely) about", text) <= seconds("Ask for", text) < 86_400
    assert "results by" in text


def test_without_a_deck_it_says_that_it_rests_on_the_request(predict):
    assert "rests on the walltime that you request" in predict(dofs=None, walltime="4h").out


def test_a_running_job_is_told_only_what_is_left(predict):
    text = predict(dofs=5000, state="running", runtime_s=10_800, walltime="100h").out
    assert re.match(r"About .* left\.\nAfter 3 h, nine in ten jobs like this need .* more", text)
    assert not re.search("Ask for|Expect|Most likely|Starts", text)


def test_a_job_just_past_its_limit_has_no_time_left(predict):
    text = predict(state="running", runtime_s=14_420, walltime="4h").out
    assert text.startswith("It will probably be killed at its 4 h limit, any moment now")


@pytest.mark.parametrize("version", [1, 2])
def test_a_finished_job_gets_no_wait_risk_or_advice(predict, site_bundle, version):
    model = VERSION_1 if version == 1 else site_bundle
    text = predict(state="completed", walltime="2m", model=model).out
    assert text.startswith("This job has ended.")
    assert not re.search("Ask for|chance|Starts|killed", text)


def test_choices_have_a_walltime_that_suffices_and_the_kill_comes_last(site_model):
    choices = compare_choices(site_model, JOB | {"walltime": 120}, at=AT)
    changed, given = choices[:-1], choices.iloc[-1]
    assert (given["change"], given["limit_outlook"]) == (AS_GIVEN, "killed")
    assert pd.isna(given["results_by_s"])
    assert {"cores", "walltime"} <= set(changed["change"])
    assert changed["results_by_s"].is_monotonic_increasing
    assert (changed["p_hit_limit"] < 0.1).all()
    assert (changed["predicted_runtime_s"] > 120).all()


def test_choices_outside_the_history_say_so_and_promise_no_speed_up(site_model, site_jobs):
    most = site_jobs["cpus"].max()
    choices = compare_choices(site_model, JOB | {"cpus": 128, "walltime": "900h"}, at=AT)
    assert choices["note"][choices["cpus"] > most].str.contains("no gain is counted").all()
    too_long = choices["requested_walltime_s"] > site_jobs["requested_walltime_s"].max()
    assert choices["note"][too_long].str.contains("may be refused").all()
    times = choices.groupby("cpus")["time_to_finish_s"].min()
    assert times[128] == pytest.approx(times[most])


def test_score_says_when_it_cannot_tell(hierrun, site_bundle, tmp_path):
    (listing := tmp_path / "queue.csv").write_text(
        "job_id,state,solver,dofs,requested_walltime_s\n"
        "1,queued,nastran,400000,\n2,completed,nastran,400000,120\n"
    )
    run = hierrun("score", listing, "--model", site_bundle)
    assert "Cannot tell whether any job will hit its limit." in run.err
    assert run.out.count("cannot tell") == 1
    listing.write_text(listing.read_text() + "3,queued,nastran,400000,120\n")
    assert hierrun("score", listing, "--model", site_bundle).out.split()[-1] == "killed"
    scored = pd.DataFrame(
        json.loads(hierrun("score", listing, "--model", site_bundle, "--json").out)
    )
    assert kills_in_brief(scored) == (1, 1)
    assert "p_finish_class" not in scored


def test_a_script_is_shown_changed_and_written_only_on_request(predict, script, tmp_path):
    shown = predict(script).out
    assert "\n-#SBATCH --time=2\n+#SBATCH --time=" in shown
    assert script.read_text() == SCRIPT
    for out in (tmp_path / "new.sh", script):
        advised = json.loads(predict(script, "--write-script", out, "--json").out)
        assert "--ntasks=1 --cpus-per-task=4" in out.read_text()
        assert out.stat().st_mode & 0o777 == 0o750
    assert advised["limit_outlook"] == "killed"
    assert json.loads(predict(script, "--json").out)["limit_outlook"] == "finishes"


def test_advice_for_other_cores_than_the_scripts_is_flagged(predict, script):
    assert "for the cores that you gave" in predict(script, cpus=8).err
    assert "that you gave" not in predict(script).err


def test_writing_a_script_loses_nothing(predict, script, site_bundle, tmp_path):
    out = tmp_path / "new.sh"
    assert "Give its file" in predict("--write-script", out).err
    assert "no advice" in predict(script, "--write-script", out, state="completed").err
    assert not out.exists()
    (model := tmp_path / "model").write_bytes(site_bundle.read_bytes())
    assert "would be lost" in predict(script, "--write-script", model, model=model).err


def test_another_solvers_parameter_is_flagged(predict):
    assert "cells is another solver's parameter" in predict(cells=1000).err
