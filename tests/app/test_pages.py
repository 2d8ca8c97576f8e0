import re
import threading
from dataclasses import replace

import pytest

from hierrun.app import training
from hierrun.app.verdict import verdict
from hierrun.app.views import score, train
from hierrun.bundle.model import SiteModel
from hierrun.files.export import table_bytes
from tests.app.visitors import AT, DECKS, LISTING, USER
from tests.histories import site_history
from tests.history.helpers import lsf_record


def test_the_queue_is_scored_as_the_command_scores_it(visit, hierrun, site_bundle, tmp_path):
    (listing := tmp_path / "queue.csv").write_text(LISTING)
    asker = "--model", site_bundle, "--user", USER, "--time", AT.isoformat()
    expected = hierrun("score", listing, *asker, "--json").out
    visitor = visit("score").upload({"queue.csv": LISTING})
    _, (scored, _) = visitor.page.session_state["scored"]
    assert table_bytes(scored, ".json").decode().strip() == expected.strip()
    assert "2 scored" in visitor.card
    assert "1 could not be scored" in visitor.card
    assert "cannot tell" not in visitor.card
    assert list(visitor.page.dataframe[0].value)[:2] == ["job_id", "p_hit_limit"]
    assert "Job 2 of the listing: " in visitor.said("warning")


def test_a_listing_of_which_nothing_is_scored_gets_no_all_clear(visit):
    listing = "job_id,state,cpus,requested_walltime_s\n1,queued,many,60\n"
    assert "Cannot tell" in visit("score").upload({"queue.csv": listing}).card


def test_the_queue_is_sorted_and_filtered(visit):
    visitor = visit("score").upload({"queue.csv": LISTING})

    def shown():
        return visitor.run().page.dataframe[0].value["job_id"].tolist()

    next(box for box in visitor.page.selectbox if box.label == "First").set_value("Longest")
    assert shown() == ["3", "1", "2"]
    next(box for box in visitor.page.text_input if box.label == "Filter").set_value("ANALYST_2 **")
    assert shown() == ["2"]


def test_a_job_at_the_end_of_its_time_is_likely_to_hit_its_limit(visit):
    listing = "job_id,state,runtime_s,requested_walltime_s,solver,dofs\n"
    listing += "1,running,35900,36000,nastran,5000\n2,running,5,36000,nastran,5000\n"
    visitor = visit("score").upload({"queue.csv": listing})
    assert "1 likely to hit their limit" in visitor.card
    visitor.page.toggle[0].set_value(True)
    assert visitor.run().page.dataframe[0].value["job_id"].tolist() == ["1"]


def test_a_listing_cannot_have_the_server_read_a_deck(visit):
    listing = f"job_id,state,solver,deck\n1,queued,nastran,{DECKS / 'plate.bdf'}\n"
    table = visit("score").upload({"queue.csv": listing}).page.dataframe[0].value
    assert "Nothing is known of the model" in table["notes"][0]


def test_a_wrong_listing_gets_a_sentence(visit):
    assert visit("score").upload({"q.txt": "hello"}).said("error").startswith("q.txt: it is no job")


def test_accuracy_stands_beside_the_users_requests(visit, site_model):
    methods = site_model.contents.about.scores.methods
    card = visit("accuracy").card
    assert f"{methods['hierrun']['accuracy']:.0%} of jobs" in card
    assert f"users' requests: {methods['user_request']['accuracy']:.0%}" in card


def test_a_visitors_model_reaches_nobody_else(visit, tmp_path):
    jobs = site_history(30)[["job_id", "runtime_s", "cpus"]]
    history = table_bytes(jobs, ".csv") + b"98,soon,1\n99,60,2000000000\n"
    trainer = visit("train").upload({"past.csv": history})
    assert "Read 31 jobs" in trainer.said("markdown")
    assert "past.csv: skipped 1 damaged record" in trainer.said("warning")
    assert "Left out 1 job with cpus outside" in trainer.said("warning")

    trainer.click("Train a model").click("Use it on the other pages")
    (tmp_path / "model").write_bytes(trainer.page.session_state["trainer"].trained.bundle)
    assert SiteModel.load(tmp_path / "model").contents.about.jobs_by_solver == {"generic": 30}
    assert "only 30 jobs" in trainer.go("estimate").card
    other = visit()
    assert "only 30 jobs" not in other.card
    assert not other.go("train").page.success


def test_too_short_a_history_gets_a_sentence(visit):
    visitor = visit("train").upload({"past.csv": "job_id,runtime_s\n1,60\n"})
    assert "Too few finished jobs" in visitor.click("Train a model").said("error")


def test_a_tables_columns_are_chosen_beside_their_values_and_outlive_the_page(visit):
    visitor = visit("train").upload({"past.csv": "Nr;Wielange\n1;5\n2;7\n"})
    assert "the table under “Columns”" in visitor.said("error")
    assert visitor.page.expander[0].proto.expanded
    assert "5, 7" in visitor.said("text")
    visitor.labelled("Wielange holds").set_value("runtime_s")
    assert "--" not in visitor.run().said("error") + visitor.said("warning")
    visitor.labelled("Unit of Wielange").set_value("min")
    assert "Read 2 jobs" in visitor.run().go("traffic").go("train").said("markdown")
    _, reading = visitor.page.session_state["train mapped"]
    assert reading.jobs["runtime_s"].tolist() == [300, 420]


def test_the_columns_open_only_for_a_strange_heading_and_one_can_be_left_out(visit):
    visitor = visit("train").upload({"past.csv": "job_id,runtime_s,cpus\n1,60,4\n"})
    assert not visitor.page.expander[0].proto.expanded
    visitor.labelled("cpus holds").set_value("-")
    _, reading = visitor.run().page.session_state["train mapped"]
    assert reading.jobs.reindex(columns=["cpus"])["cpus"].isna().all()
    strange = visit("train").upload({"past.csv": "job_id,runtime_s,Kerne2\n1,60,4\n"})
    assert strange.page.expander[0].proto.expanded


@pytest.mark.parametrize(
    "table",
    [
        "job_id,cpus\n1,4\n",
        "job_id,runtime,memory used\n1,5,7\n",
        "job_id,walltime,end_time\n1,01:00:00,2025-01-02 10:00\n",
        "job_id,runtime_s,end_time\n1,60,01/02/2025 10:00\n",
        "job_id,runtime_s,end_time,Kerne2\n1,60,01.02.2025 10:00,4\n",
        "job_id;runtime_s\n1;1,500\n",
        "job_id,runtime_s,Nodes,Elements\n1,60,5000,4000\n",
        "hello",
        lsf_record(wants="rusage[mem=4000]"),
    ],
)
def test_no_message_names_a_flag(visit, table):
    visitor = visit("train").upload({"past.csv": table})
    said = " ".join(visitor.said(kind) for kind in ("error", "warning", "markdown", "caption"))
    assert not re.search(r"--\w", said), said


def test_a_download_has_the_filter_just_typed_and_the_tables_order(visit, monkeypatch):
    offered = []
    monkeypatch.setattr(score, "_downloads", offered.append)
    visitor = visit("score").upload({"queue.csv": LISTING})
    visitor.labelled("First").set_value("Longest")
    visitor.labelled("Filter").set_value("analyst_2")
    visitor.click("Download")
    assert offered[0]["job_id"].tolist() == ["3", "2"]


def test_a_listing_and_its_filter_outlive_the_page_and_what_is_filtered_on_shows(visit):
    visitor = visit("score").upload({"queue.csv": LISTING})
    visitor.labelled("Filter").set_value("abaqus")
    table = visitor.run().go("traffic").go("score").page.dataframe[0].value
    assert table["solver"].tolist() == ["abaqus"]


def past(count):
    return {f"{count}.csv": table_bytes(site_history(count)[["job_id", "runtime_s"]], ".csv")}


def test_the_pages_use_the_latest_model_which_a_refused_file_leaves_alone(visit):
    visitor = visit("train").upload(past(30)).click("Train a model")
    visitor.click("Use it on the other pages").remove("30.csv")
    visitor.upload(past(35)).click("Train a model").upload({"wrong.txt": "hello"})
    assert visitor.page.error
    assert "from 35 finished jobs in 35.csv" in visitor.said("success")
    assert "only 35 jobs" in visitor.go("estimate").card


def test_training_goes_on_while_another_page_is_open(visit, site_model, monkeypatch):
    may_end = threading.Event()
    monkeypatch.setattr(training, "train_model", lambda *_: may_end.wait(60) and site_model)
    with monkeypatch.context() as leaving:
        leaving.setattr(train, "wait", lambda *_: train.st.stop())
        visitor = visit("train").upload(past(30)).click("Train a model").go("traffic")
    assert visitor.page.session_state["trainer"].is_busy
    may_end.set()
    assert "Your model is ready" in visitor.go("train").said("success")


@pytest.mark.parametrize(
    ("own", "last_two", "start"),
    [
        (0.8, 0.7, "hierrun beats guessing and the rules of thumb"),
        (0.71, 0.7, "hierrun is about as good as going by the user's last two jobs"),
        (0.65, 0.7, "A rule of thumb wins here: going by the user's last two jobs"),
        (0.55, 0.5, "A rule of thumb wins here: always guessing"),
    ],
)
def test_the_verdict_says_who_wins(site_model, own, last_two, start):
    methods = {"hierrun": {"accuracy": own}, "last_two": {"accuracy": last_two}}
    scores = replace(site_model.contents.about.scores, methods=methods, confusion=[[5, 1], [2, 2]])
    headline, figures = verdict(scores)
    assert headline.startswith(start)
    assert "always guessing the commonest span, 60%" in figures
